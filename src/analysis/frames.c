#include "analysis/frames.h"

#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/hooks.h"

enum {
    MAX_FRAME_FIELDS = 7
};

struct frame_binding {
    bool is_bound;
    void (*learn)(struct frame_reader *reader, const struct event *event,
                  const struct value *fields);
    int fields[MAX_FRAME_FIELDS];
    int kernel, user; /* sonde's fields, or -1 */
    int chain;        /* perf's, in the context, or -1 */
};

struct mapped_file {
    const char *path, *build_id, *trace_path;
    uint64_t inode;
    uint32_t number; /* in its places; 0 until it has been checked */
    bool is_here;    /* this machine has the same file at that path */
};

/* A process's mappings, the newest first. A child starts with its parent's list. */
struct mapped_code {
    uint64_t start, size, offset;
    struct mapped_file *file;
    const struct mapped_code *older;
};

static const char *kept_text(struct frame_reader *reader, struct value value)
{
    return value.type->kind == FIELD_TEXT && value.count
               ? arena_strndup(&reader->arena, value.bytes, value.count)
               : NULL;
}

static struct symbolizer *symbolizer_of(struct frame_reader *reader)
{
    return reader->symbolizer ? reader->symbolizer
                              : (reader->symbolizer = symbolizer_new(reader->kallsyms));
}

static uint64_t number_in(struct value value, uint64_t otherwise)
{
    return value.type->kind == FIELD_INTEGER ? (uint64_t)value.number : otherwise;
}

static void on_file(struct frame_reader *reader, const struct event *event,
                    const struct value *fields)
{
    uint32_t file = place_file(number_in(fields[0], 0));
    (void)event;
    *dict_place(&reader->arena, &reader->paths, &file, sizeof(file)) =
        (void *)kept_text(reader, fields[1]);
}

static void on_place(struct frame_reader *reader, const struct event *event,
                     const struct value *fields)
{
    enum {
        PLACE,
        MODULE,
        FUNCTION,
        OFFSET,
        SIZE,
        ADDRESS
    };
    uint64_t place = number_in(fields[PLACE], 0);
    uint32_t file = place_file(place);
    const char *module = kept_text(reader, fields[MODULE]),
               *path = dict_find(&reader->paths, &file, sizeof(file));
    (void)event;
    symbolizer_teach(symbolizer_of(reader), place,
                     (struct place_name){
                         module, path ? path : module, kept_text(reader, fields[FUNCTION]),
                         number_in(fields[OFFSET], 0), number_in(fields[SIZE], 0),
                         .address = number_in(fields[ADDRESS],
                                              file == PLACE_KERNEL ? place : place_offset(place))});
}

static const struct mapped_code **mappings_of(struct frame_reader *reader, int64_t pid)
{
    return (const struct mapped_code **)dict_place(&reader->arena, &reader->processes, &pid,
                                                   sizeof(pid));
}

static struct mapped_file *file_of(struct frame_reader *reader, const struct event *event,
                                   struct value path, struct value build_id, uint64_t inode)
{
    struct strbuf key = {0};
    strbuf_printf(&key, "%llu:", (unsigned long long)inode);
    for (uint64_t i = 0; build_id.type->kind == FIELD_ARRAY && i < build_id.count; i++)
        strbuf_printf(&key, "%02x", (unsigned)value_item(build_id, i).number);
    size_t id_end = key.length;
    strbuf_add(&key, path.bytes, path.count);
    void **known = dict_place(&reader->arena, &reader->files, key.data, key.length);
    if (!*known) {
        struct mapped_file *file = *known = arena_new(&reader->arena, struct mapped_file);
        *file =
            (struct mapped_file){kept_text(reader, path),
                                 strchr(arena_strndup(&reader->arena, key.data, id_end), ':') + 1,
                                 event->class->trace->path, .inode = inode};
    }
    strbuf_free(&key);
    return *known;
}

static void on_mapping(struct frame_reader *reader, const struct event *event,
                       const struct value *fields)
{
    enum {
        PID,
        START,
        SIZE,
        OFFSET,
        INODE,
        BUILD_ID,
        PATH
    };
    if (fields[PATH].type->kind != FIELD_TEXT || !fields[PATH].count)
        return;
    struct mapped_code *code = arena_new(&reader->arena, struct mapped_code);
    struct mapped_file *file =
        file_of(reader, event, fields[PATH], fields[BUILD_ID], fields[INODE].number);
    const struct mapped_code **list = mappings_of(reader, fields[PID].number);
    *code = (struct mapped_code){fields[START].number, fields[SIZE].number, fields[OFFSET].number,
                                 file, *list};
    *list = code;
    if (strncmp(file->path, "[kernel.kallsyms]", strlen("[kernel.kallsyms]")) == 0) {
        reader->kernel_start = code->start;
        reader->kernel_end = code->start + code->size;
    }
}

static void on_fork(struct frame_reader *reader, const struct event *event,
                    const struct value *fields)
{
    (void)event;
    const struct mapped_code *inherited = *mappings_of(reader, fields[1].number);
    *mappings_of(reader, fields[0].number) = inherited;
}

static struct frame_binding bind(const struct event_class *class)
{
    static const struct {
        const char *name;
        void (*learn)(struct frame_reader *, const struct event *, const struct value *);
        const char *fields[MAX_FRAME_FIELDS];
    } LESSONS[] = {
        {"sonde_place", on_place, {"place", "module", "function", "offset", "size", "address"}},
        {"sonde_mapping", on_file, {"base", "path"}},
        {"mmap", on_mapping, {"pid", "start", "size", "offset", "inode", "build_id", "path"}},
        {"fork", on_fork, {"pid", "parent_pid"}},
    };
    struct frame_binding binding = {
        true, .kernel = field_by_names(class, "callstack_kernel"),
        .user = field_by_names(class, "callstack_user"),
        .chain = member_index(class->context, class->context_count, "callchain")};
    for (size_t i = 0; i < COUNT_OF(LESSONS); i++) {
        if (strcmp(class->name, LESSONS[i].name) != 0 ||
            (!strstr(class->name, "sonde_") && class->role != EVENT_ASIDE))
            continue;
        binding.learn = LESSONS[i].learn;
        for (int j = 0; j < MAX_FRAME_FIELDS; j++)
            binding.fields[j] = field_by_names(class, LESSONS[i].fields[j]);
    }
    return binding;
}

static void take_words(struct frame_reader *reader, struct value stack)
{
    for (uint64_t i = 0; stack.type->kind == FIELD_ARRAY && i < stack.count && i < MAX_STACK_DEPTH;
         i++)
        vec_push(&reader->arena, &reader->words, value_item(stack, i).number);
}

bool frames_take(struct frame_reader *reader, const struct event *event, uint64_t *hash)
{
    while (reader->bindings.count <= event->class->index)
        vec_push(&reader->arena, &reader->bindings, (struct frame_binding){0});
    struct frame_binding *binding = &reader->bindings.items[event->class->index];
    if (!binding->is_bound)
        *binding = bind(event->class);
    if (binding->learn) {
        struct value fields[MAX_FRAME_FIELDS];
        for (int i = 0; i < MAX_FRAME_FIELDS; i++)
            fields[i] = event_field_or_none(event, binding->fields[i]);
        binding->learn(reader, event, fields);
    }
    reader->has_places = binding->user != NO_FIELD || binding->kernel != NO_FIELD;
    if (!reader->has_places && binding->chain < 0)
        return false;
    reader->words.count = 0;
    reader->mapped = reader->has_places ? NULL : *mappings_of(reader, event->pid);
    take_words(reader, reader->has_places ? event_field_or_none(event, binding->kernel)
                                          : event->context[binding->chain]);
    take_words(reader, event_field_or_none(event, binding->user));
    *hash = hash_bytes(reader->words.items, reader->words.count * sizeof(uint64_t)) ^
            (uintptr_t)reader->mapped;
    return true;
}

static bool has_symbol_at(const struct kallsyms *kallsyms, const char *name, uint64_t address)
{
    const struct kernel_symbol *symbol = kallsyms_find(kallsyms, name);
    return symbol && address && symbol->address == address;
}

/* The kernel has the same symbols as perf's had if it starts and ends at the same addresses. */
static bool kernel_fits(struct frame_reader *reader)
{
    struct kallsyms *kallsyms = reader->kallsyms;
    if (reader->kernel == KERNEL_UNCHECKED) {
        kallsyms_read(kallsyms, &(struct error){0});
        bool fits = (has_symbol_at(kallsyms, "_text", reader->kernel_start) ||
                     has_symbol_at(kallsyms, "_stext", reader->kernel_start)) &&
                    (has_symbol_at(kallsyms, "_etext", reader->kernel_end) ||
                     has_symbol_at(kallsyms, "_edata", reader->kernel_end));
        reader->kernel = fits ? KERNEL_FITS : KERNEL_DIFFERS;
        reader->lacked_kernel = !fits;
    }
    return reader->kernel == KERNEL_FITS;
}

/* With no build id to go by, it must have the same inode and be older than the trace. */
static void check_file(struct frame_reader *reader, struct mapped_file *file, uint32_t number)
{
    struct file_sighting sighting = {getpid(), .path = file->path};
    struct file_identity identity;
    struct stat trace;
    file->number = number;
    if (number > PLACE_MAX_FILE || *file->path != '/' || !file_identity_at(sighting, &identity) ||
        !identity.size)
        return;
    if (!*file->build_id &&
        (identity.inode != (uint32_t)file->inode || stat(file->trace_path, &trace) < 0 ||
         identity.seconds > (uint64_t)trace.st_mtime))
        return;
    symbolizer_add_file(symbolizer_of(reader), number, identity, sighting);
    const char *build_id = symbolizer_file(reader->symbolizer, number)->build_id;
    if (!*file->build_id || (build_id && strcmp(build_id, file->build_id) == 0))
        file->is_here = true;
}

static struct named_frame name_kernel_address(struct frame_reader *reader, uint64_t address,
                                              bool is_return)
{
    struct place_name name = kernel_fits(reader)
                                 ? symbolizer_name(symbolizer_of(reader), address - is_return)
                                 : (struct place_name){"kernel", .address = address};
    return (struct named_frame){name, true, address, address};
}

static struct named_frame name_address(struct frame_reader *reader, uint64_t address,
                                       bool is_return)
{
    if (place_file(address) == PLACE_KERNEL)
        return name_kernel_address(reader, address, is_return);
    const struct mapped_code *code = reader->mapped;
    while (code && address - code->start >= code->size)
        code = code->older;
    struct mapped_file *file = code ? code->file : NULL;
    if (file && !file->number)
        check_file(reader, file, ++reader->checked_files);
    if (!file || file->number > PLACE_MAX_FILE)
        return (struct named_frame){{.address = address}, false, place_offset(address), address};
    uint64_t offset = place_offset(address - code->start + code->offset);
    uint64_t place = place_in(file->number, offset | (is_return ? PLACE_AFTER_CALL : 0));
    if (!file->is_here)
        symbolizer_teach(symbolizer_of(reader), place,
                         (struct place_name){basename(file->path), file->path, .address = offset});
    return (struct named_frame){symbolizer_name(reader->symbolizer, place), false, place, address};
}

uint64_t frames_locate(struct frame_reader *reader, int32_t pid, uint64_t address)
{
    reader->mapped = *mappings_of(reader, pid);
    return name_address(reader, address, false).place;
}

static struct named_frame name_place(struct frame_reader *reader, uint64_t place)
{
    struct place_name name = place == PLACE_INCOMPLETE
                                 ? (struct place_name){.function = INCOMPLETE_NAME}
                                 : symbolizer_name(symbolizer_of(reader), place);
    return (struct named_frame){name, place_file(place) == PLACE_KERNEL, place, 0};
}

/* perf puts a mark before the kernel's frames, and one before the user's. */
const named_frames *frames_named(struct frame_reader *reader)
{
    bool is_return = false;
    reader->frames.count = 0;
    vec_each(word, &reader->words) {
        bool is_mark = !reader->has_places && *word >= (uint64_t)PERF_CONTEXT_MAX;
        if (!is_mark)
            vec_push(&reader->arena, &reader->frames,
                     reader->has_places ? name_place(reader, *word)
                                        : name_address(reader, *word, is_return));
        is_return = !is_mark;
    }
    return &reader->frames;
}

void frames_free(struct frame_reader *reader)
{
    if (reader->symbolizer && !reader->borrows_symbolizer)
        symbolizer_free(reader->symbolizer);
    arena_free(&reader->arena);
}
