#include <sys/stat.h>

#include "trace/reader.h"

static const struct {
    const char *magic;
    int (*open)(struct trace *trace, struct input *input, struct error *error);
} FILE_FORMATS[] = {
    {"PERFILE2", perf_open},
    {"\027\010\104tracing", tracedat_open},
};

struct input *trace_add_input(struct trace *trace, const char *path, struct error *error)
{
    struct input *input = arena_new(&trace->arena, struct input);
    if (input_open(input, arena_strdup(&trace->arena, path), error) < 0)
        return NULL;
    vec_push(&trace->arena, &trace->inputs, input);
    return input;
}

void trace_add_stream(struct trace *trace, struct stream *stream)
{
    vec_push(&trace->arena, &trace->streams, stream);
}

struct trace_facts *trace_new_facts(struct trace *trace, const char *path, const char *format)
{
    struct trace_facts *facts = arena_new(&trace->arena, struct trace_facts);
    *facts = (struct trace_facts){arena_strdup(&trace->arena, path), .format = format};
    return facts;
}

struct event_class *trace_add_class(struct trace *trace, struct event_class model)
{
    model.index = trace->classes.count;
    struct event_class *class = arena_copy(&trace->arena, &model, sizeof(model));
    vec_push(&trace->arena, &trace->classes, class);
    return class;
}

void trace_mark_loss(struct trace *trace, const struct trace_facts *facts, struct loss_mark *mark,
                     struct event *event, uint64_t events, uint64_t packets, int64_t since_ns)
{
    static const struct member FIELDS[LOSS_FIELDS] = {
        [LOSS_EVENTS] = {"events", .type = &unsigned_type},
        [LOSS_PACKETS] = {"packets", .type = &unsigned_type},
        [LOSS_SINCE] = {"since_ns", .type = &signed_type},
    };
    if (!mark->class)
        mark->class = trace_add_class(trace, (struct event_class){.role = EVENT_LOSS,
                                                                  "trace",
                                                                  "lost",
                                                                  facts,
                                                                  .fields = FIELDS,
                                                                  .field_count = LOSS_FIELDS});
    mark->fields[LOSS_EVENTS] =
        (struct value){events ? &unsigned_type : &absent_type, {(int64_t)events}, 0};
    mark->fields[LOSS_PACKETS] =
        (struct value){packets ? &unsigned_type : &absent_type, {(int64_t)packets}, 0};
    mark->fields[LOSS_SINCE] =
        (struct value){since_ns ? &signed_type : &absent_type, {since_ns}, 0};
    event->class = mark->class;
    event->fields = mark->fields;
    event->pid = event->tid = UNKNOWN_ID;
}

static bool starts_with(const struct input *input, const char *magic)
{
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}

static int refuse(const struct input *input, struct error *error)
{
    static const struct {
        const char *magic, *program;
    } PACKERS[] = {
        {"\037\213", "gzip"}, {"\3757zXZ", "xz"}, {"\050\265\057\375", "zstd"}, {"BZh", "bzip2"}};
    for (size_t i = 0; i < COUNT_OF(PACKERS); i++) {
        if (starts_with(input, PACKERS[i].magic)) {
            error_set(error, "%s is compressed with %s", input->path, PACKERS[i].program);
            return error_hint(error, "unpack it first, or pipe it from %s -dc and name it as -",
                              PACKERS[i].program);
        }
    }
    if (starts_with(input, "2ELIFREP"))
        return error_set(error, "%s was recorded on a big-endian machine, which sonde cannot read",
                         input->path);
    error_set(error, input->size ? "%s is not a perf.data or a trace.dat" : "%s is empty",
              input->path);
    return error_hint(error, "for a CTF trace, name its folder");
}

static int open_one(struct trace *trace, const char *path, struct error *error)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        /* perf record --threads writes a folder, whose header is in the first of these. */
        const char *header = arena_printf(&trace->arena, "%s/data", path);
        if (stat(arena_printf(&trace->arena, "%s.0", header), &file) < 0 || stat(header, &file) < 0)
            return ctf_open(trace, path, error);
        path = header;
    }
    struct input *input = trace_add_input(trace, path, error);
    if (!input)
        return -1;
    for (size_t i = 0; i < COUNT_OF(FILE_FORMATS); i++)
        if (starts_with(input, FILE_FORMATS[i].magic))
            return FILE_FORMATS[i].open(trace, input, error);
    return refuse(input, error);
}

struct trace *trace_open(char *const *paths, size_t count, struct error *error)
{
    struct trace *trace = xcalloc(1, sizeof(*trace));
    for (size_t i = 0; i < count; i++) {
        if (open_one(trace, paths[i], error) < 0) {
            trace_close(trace);
            return NULL;
        }
    }
    return trace;
}

void trace_close(struct trace *trace)
{
    vec_each(stream, &trace->streams)
        if ((*stream)->close)
            (*stream)->close(*stream);
    vec_each(input, &trace->inputs)
        input_close(*input);
    vec_free(&trace->heap);
    arena_free(&trace->arena);
    free(trace);
}

static void start(struct trace *trace)
{
    trace->started = true;
    for (size_t i = 0; i < trace->streams.count; i++) {
        struct stream *stream = trace->streams.items[i];
        if (stream->advance(stream))
            heap_add(&trace->heap, (struct heap_item){stream->event.time_ns, i, stream});
    }
}

/* The stream on top moves on only now, as its last event had to stay whole. */
static void move_on(struct trace *trace)
{
    struct stream *stream = trace->heap.items[0].sequence;
    if (stream->advance(stream))
        heap_retime_top(&trace->heap, stream->event.time_ns);
    else
        heap_remove_top(&trace->heap);
}

/* perf's pipe mode has its classes among the first records. */
const class_list *trace_classes(struct trace *trace)
{
    if (!trace->started)
        start(trace);
    vec_each(stream, &trace->streams)
        (*stream)->declare(*stream);
    return &trace->classes;
}

const struct event *trace_next(struct trace *trace)
{
    if (!trace->started)
        start(trace);
    else if (trace->has_given && trace->heap.count)
        move_on(trace);
    trace->has_given = true;
    for (; trace->heap.count; move_on(trace)) {
        const struct stream *stream = trace->heap.items[0].sequence;
        if (stream->event.class)
            return &stream->event;
    }
    return NULL;
}

const struct error *trace_damage(const struct trace *trace)
{
    return &trace->damage;
}

double trace_progress(const struct trace *trace)
{
    size_t read = 0;
    size_t size = 1;
    vec_each(input, &trace->inputs) {
        read += (*input)->released;
        size += (*input)->size;
    }
    return (double)read / (double)size;
}
