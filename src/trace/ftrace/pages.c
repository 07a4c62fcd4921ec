/*
 * The events of one CPU in a trace.dat: pages of the kernel's ring buffer.
 *
 *     page:   time | commit: the bytes in use, and flags for lost events | entries...
 *     entry:  5 bits of type or length, 27 of time since the last | data
 */
#include "trace/ftrace/tracedat.h"

enum {
    TYPE_PADDING = 29,
    TYPE_TIME_EXTEND = 30,
    TYPE_TIME_STAMP = 31,
    DELTA_BITS = 27,
    COMMIT_MASK = (1 << 27) - 1,
    COMMON_SIZE = 8, /* type, flags, preempt count, pid */
};

#define MISSED_EVENTS (1U << 31)
#define MISSED_STORED (1U << 30)
#define STAMP_MASK ((UINT64_C(1) << 59) - 1)

struct cpu_stream {
    struct stream stream;
    struct tracedat *file;
    struct cpu_data data;
    struct cursor rest; /* of this CPU's part of the file, as far as the file goes */
    bool cut;           /* the file does not go to the end of that part */
    size_t released;
    uint64_t chunks_left;
    struct strbuf chunk;
    struct cursor pages, entries;
    uint64_t clock;
    struct value tid;
    struct loss_mark loss;
};

static bool damaged(struct cpu_stream *s, const char *what)
{
    const struct input *input = s->file->input;
    const char *place = s->cut               ? input->bytes + input->size
                        : s->data.compressed ? s->rest.next
                                             : s->entries.next;
    input_damaged(input, place - input->bytes, &s->file->trace->damage, "CPU %u's %s", s->data.cpu,
                  s->cut ? "events are cut short" : what);
    return false;
}

static int64_t time_ns(const struct cpu_stream *s)
{
    const struct tracedat *file = s->file;
    uint64_t ns = s->clock;
    if (file->tsc_multiplier)
        ns = (unsigned __int128)s->clock * file->tsc_multiplier >> file->tsc_shift;
    return (int64_t)(ns + file->offset_ns);
}

static bool more_pages(struct cpu_stream *s)
{
    while (s->pages.next == s->pages.end && s->chunks_left) {
        s->chunks_left--;
        if (!tracedat_inflate(s->file, &s->rest, &s->chunk))
            return damaged(s, "pages cannot be decompressed");
        s->pages = (struct cursor){s->chunk.data, s->chunk.data + s->chunk.length, false};
    }
    const char *place = s->data.compressed ? s->rest.next : s->pages.next;
    input_release(s->file->input, &s->released, place - s->file->input->bytes);
    return s->pages.next < s->pages.end || (s->cut && damaged(s, ""));
}

/* Makes the event a mark, if events were lost before the page. */
static bool open_page(struct cpu_stream *s)
{
    size_t size = s->pages.end - s->pages.next;
    size = size < s->data.page_size ? size : s->data.page_size;
    struct cursor page = {s->pages.next, s->pages.next + size, false};
    s->pages.next += size;
    int64_t last_ns = s->clock ? time_ns(s) : 0;
    s->clock = cursor_number(&page, 8);
    uint64_t commit = cursor_number(&page, s->file->formats.commit_size);
    s->entries = page;
    if (cursor_take(&page, commit & COMMIT_MASK))
        s->entries.end = page.next;
    else if (size == s->data.page_size || !s->cut)
        return damaged(s, "page says that it holds more than it can");
    if (commit & MISSED_EVENTS) {
        uint64_t count =
            commit & MISSED_STORED ? cursor_number(&page, s->file->formats.commit_size) : 0;
        trace_mark_loss(s->file->trace, s->file->facts, &s->loss, &s->stream.event, count, 0,
                        last_ns);
    }
    return true;
}

static const struct event_class *class_of(struct tracedat *file, uint32_t id)
{
    static const struct member CONTEXT[] = {{"tid", .type = &signed_type}};
    while (file->classes.count <= id)
        vec_push(&file->trace->arena, &file->classes, NULL);
    struct event_class model = {.trace = file->facts, .context = CONTEXT, .context_count = 1};
    if (!file->classes.items[id] && formats_describe(&file->formats, id, &model))
        file->classes.items[id] = trace_add_class(file->trace, model);
    return file->classes.items[id];
}

static bool take_event(struct cpu_stream *s, uint64_t size)
{
    struct event *event = &s->stream.event;
    event->raw = size >= COMMON_SIZE ? cursor_take(&s->entries, size) : NULL;
    if (!event->raw)
        return damaged(s, "event does not fit its page");
    uint32_t id = integer_at(event->raw, 2, false);
    event->class = id < s->file->classes.count ? s->file->classes.items[id] : NULL;
    if (!event->class && !(event->class = class_of(s->file, id)))
        return damaged(s, "event is of a type that the file does not describe");
    event->raw_size = size;
    event->fields = NULL;
    s->tid.number = event->tid = (int32_t)integer_at(event->raw + 4, 4, true);
    return true;
}

static bool read_entry(struct cpu_stream *s)
{
    uint32_t header = cursor_number(&s->entries, 4);
    uint32_t type = header & 31;
    uint64_t delta = header >> 5;
    if (type == TYPE_PADDING && !delta) {
        s->entries.next = s->entries.end;
        return true;
    }
    uint64_t word = type == 0 || type >= TYPE_PADDING ? cursor_number(&s->entries, 4) : 0;
    if (type == TYPE_TIME_STAMP)
        s->clock = (s->clock & ~STAMP_MASK) | word << DELTA_BITS | delta;
    else
        s->clock += type == TYPE_TIME_EXTEND ? (word << DELTA_BITS) + delta : delta;
    if (type == TYPE_PADDING)
        cursor_take(&s->entries, word - 4);
    if (s->entries.failed)
        return damaged(s, "entry does not fit its page");
    return type >= TYPE_PADDING || take_event(s, type ? 4UL * type : align_up(word - 4, 4));
}

/* The file does not say when these were lost, so they are marked after the CPU's last event. */
static bool mark_dropped(struct cpu_stream *s)
{
    uint64_t *count = dict_find(&s->file->dropped, &s->data.cpu, sizeof(s->data.cpu));
    if (!count || !*count || s->file->trace->damage.set)
        return false;
    trace_mark_loss(s->file->trace, s->file->facts, &s->loss, &s->stream.event, *count, 0, 0);
    *count = 0;
    return true;
}

static bool advance(struct stream *stream)
{
    struct cpu_stream *s = (struct cpu_stream *)stream;
    for (stream->event.class = NULL; !stream->event.class;) {
        if (s->entries.next < s->entries.end ? !read_entry(s) : !more_pages(s) || !open_page(s))
            return mark_dropped(s);
    }
    stream->event.time_ns = time_ns(s);
    return true;
}

static void declare(struct stream *stream)
{
    /* trace-cmd's `record` describes the events that it enabled, and its `extract` all there are.
     */
    enum {
        FEWEST_IN_A_KERNEL = 800
    };
    struct tracedat *file = ((struct cpu_stream *)stream)->file;
    size_t count = 0;
    for (uint32_t id = 0; id < file->formats.by_id.count; id++)
        count += class_of(file, id) != NULL;
    file->facts->lists_unrecorded = count >= FEWEST_IN_A_KERNEL;
}

static void close_stream(struct stream *stream)
{
    strbuf_free(&((struct cpu_stream *)stream)->chunk);
}

void tracedat_add_cpu(struct tracedat *file, struct cpu_data data)
{
    const struct input *input = file->input;
    if (!data.size)
        return;
    struct cpu_stream *s = arena_new(&file->trace->arena, struct cpu_stream);
    uint64_t start = data.offset < input->size ? data.offset : input->size;
    *s = (struct cpu_stream){{advance,
                              close_stream,
                              {.cpu = (int32_t)data.cpu, .pid = UNKNOWN_ID, .context = &s->tid},
                              declare},
                             file,
                             data,
                             .cut = data.size > input->size - start,
                             .released = start,
                             .tid = {&signed_type}};
    /* The size of compressed data leaves out its count of chunks. */
    s->rest = cursor_at(input, start, s->cut || data.compressed ? input->size - start : data.size);
    if (data.compressed)
        s->chunks_left = cursor_number(&s->rest, 4);
    else
        s->pages = s->rest;
    trace_add_stream(file->trace, &s->stream);
}
