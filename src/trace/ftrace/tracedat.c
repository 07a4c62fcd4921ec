/* The headers of a trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe them. */
#include "trace/ftrace/tracedat.h"

#include <zlib.h>
#include <zstd.h>

enum option {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPUSTAT = 2,
    OPTION_BUFFER = 3,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_TSC2NSEC = 14,
    OPTION_HEADER_INFO = 16,
    OPTION_FTRACE_EVENTS = 17,
    OPTION_EVENT_FORMATS = 18,
    OPTION_BUFFER_TEXT = 22,
};

enum {
    TAG_SIZE = 10,
    MAX_INFLATED = 256 << 20,
    MAX_SECTIONS = 4096,
    SECTION_COMPRESSED = 1
};

struct opener {
    struct tracedat *file;
    struct error *error;
    int version;
    uint32_t page_size, cpu_count;
};

bool tracedat_inflate(const struct tracedat *file, struct cursor *cursor, struct strbuf *out)
{
    uint64_t packed_size = cursor_number(cursor, 4);
    uLongf size = cursor_number(cursor, 4);
    const char *packed = cursor_take(cursor, packed_size);
    out->length = 0;
    if (!packed || size > MAX_INFLATED)
        return false;
    char *room = strbuf_room(out, size);
    if (file->compression == COMPRESSION_ZSTD
            ? ZSTD_decompress(room, size, packed, packed_size) != size
            : uncompress((Bytef *)room, &size, (const Bytef *)packed, packed_size) != Z_OK)
        return false;
    out->length = size;
    return true;
}

static struct cursor rest_from(const struct opener *o, uint64_t offset)
{
    return cursor_at(o->file->input, offset, o->file->input->size - offset);
}

static int damaged_at(struct opener *o, uint64_t offset)
{
    const struct input *input = o->file->input;
    return input_damaged(input, offset < input->size ? offset : input->size, o->error,
                         "its headers are cut short or make no sense");
}

static int refuse_text(struct opener *o)
{
    return error_set(o->error, "%s holds the text of a latency tracer, which sonde cannot read",
                     o->file->input->path);
}

/* Takes a section's header. Returns whether the section is compressed. */
static bool section_header(struct cursor *cursor)
{
    cursor_number(cursor, 2);
    bool compressed = cursor_number(cursor, 2) & SECTION_COMPRESSED;
    cursor_number(cursor, 4);
    return compressed;
}

static struct cursor section_at(struct opener *o, uint64_t offset)
{
    struct cursor cursor = rest_from(o, offset);
    bool compressed = section_header(&cursor);
    struct cursor body = cursor_block(&cursor, 8);
    if (!compressed)
        return body;
    struct strbuf inflated = {0};
    bool whole = tracedat_inflate(o->file, &body, &inflated);
    const char *copy = arena_copy(&o->file->trace->arena, inflated.data, inflated.length);
    body = (struct cursor){copy, copy + inflated.length, !whole};
    strbuf_free(&inflated);
    return body;
}

static void read_section(struct opener *o, uint64_t offset,
                         void (*read)(struct formats *, struct cursor *))
{
    struct cursor section = section_at(o, offset);
    read(&o->file->formats, &section);
    if (section.failed)
        damaged_at(o, offset);
}

static void read_cpus_v6(struct opener *o, struct cursor *cursor)
{
    for (uint32_t cpu = 0; cpu < o->cpu_count && !cursor->failed; cpu++) {
        uint64_t offset = cursor_number(cursor, 8);
        tracedat_add_cpu(
            o->file, (struct cpu_data){cpu, o->page_size, offset, cursor_number(cursor, 8), false});
    }
}

static void read_buffer(struct opener *o, struct cursor *option)
{
    uint64_t offset = cursor_number(option, 8);
    struct cursor section = rest_from(o, offset);
    if (o->version == 6) {
        cursor_take(&section, TAG_SIZE);
        read_cpus_v6(o, &section);
    } else {
        bool compressed = section_header(&section);
        cursor_string(option);
        cursor_string(option);
        uint32_t page_size = cursor_number(option, 4);
        for (uint64_t left = cursor_number(option, 4); left && !option->failed; left--) {
            struct cpu_data data = {cursor_number(option, 4), page_size, .compressed = compressed};
            data.offset = cursor_number(option, 8);
            data.size = cursor_number(option, 8);
            tracedat_add_cpu(o->file, data);
        }
    }
    if (section.failed || option->failed)
        damaged_at(o, offset);
}

static uint64_t statistic(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    return found ? strtoull(found + strlen(name), NULL, 10) : 0;
}

static void read_statistics(struct tracedat *file, const char *text)
{
    uint32_t cpu = statistic(text, "CPU:");
    uint64_t **count =
        (uint64_t **)dict_place(&file->trace->arena, &file->dropped, &cpu, sizeof(cpu));
    *count = *count ? *count : arena_new(&file->trace->arena, uint64_t);
    **count += statistic(text, "dropped events:") + statistic(text, "commit overrun:");
}

static void read_option(struct opener *o, enum option id, struct cursor option)
{
    struct tracedat *file = o->file;
    if (id == OPTION_DATE || id == OPTION_OFFSET) {
        uint64_t offset = strtoll(cursor_string(&option), NULL, 0);
        file->offset_ns = (int64_t)(file->offset_ns + offset * (id == OPTION_DATE ? 1000 : 1));
        file->facts->boot_ns = file->offset_ns;
        file->facts->has_date |= id == OPTION_DATE;
    } else if (id == OPTION_CPUSTAT) {
        read_statistics(file, cursor_string(&option));
    } else if (id == OPTION_UNAME) {
        const char *last_word = strrchr(cursor_string(&option), ' ');
        file->facts->machine = last_word ? last_word + 1 : NULL;
    } else if (id == OPTION_TSC2NSEC) {
        file->tsc_multiplier = cursor_number(&option, 4);
        file->tsc_shift = cursor_number(&option, 4) % 64;
    } else if (id == OPTION_BUFFER) {
        read_buffer(o, &option);
    } else if (id == OPTION_BUFFER_TEXT) {
        refuse_text(o);
    } else if (id >= OPTION_HEADER_INFO && id <= OPTION_EVENT_FORMATS) {
        read_section(o, cursor_number(&option, 8),
                     id == OPTION_HEADER_INFO     ? formats_read_headers
                     : id == OPTION_FTRACE_EVENTS ? formats_read_ftrace
                                                  : formats_read_events);
    }
}

static void read_options(struct opener *o, struct cursor *cursor)
{
    for (enum option id; (id = cursor_number(cursor, 2)) != OPTION_DONE;)
        read_option(o, id, cursor_block(cursor, 4));
}

static bool has_tag(struct cursor *cursor, const char *tag)
{
    if (cursor->end - cursor->next < TAG_SIZE || memcmp(cursor->next, tag, TAG_SIZE) != 0)
        return false;
    return cursor_take(cursor, TAG_SIZE);
}

static void read_v6(struct opener *o, struct cursor *cursor)
{
    formats_read_headers(&o->file->formats, cursor);
    formats_read_ftrace(&o->file->formats, cursor);
    formats_read_events(&o->file->formats, cursor);
    cursor_block(cursor, 4); /* symbols */
    cursor_block(cursor, 4); /* printk formats */
    cursor_block(cursor, 8); /* names of threads */
    o->cpu_count = cursor_number(cursor, 4);
    if (has_tag(cursor, "options  "))
        read_options(o, cursor);
    if (has_tag(cursor, "latency  "))
        refuse_text(o);
    cursor->failed |= !has_tag(cursor, "flyrecord");
    read_cpus_v6(o, cursor);
}

static void read_v7(struct opener *o, struct cursor *cursor)
{
    const char *compression = cursor_string(cursor);
    cursor_string(cursor);
    uint64_t offset = cursor_number(cursor, 8);
    if (strcmp(compression, "zstd") == 0)
        o->file->compression = COMPRESSION_ZSTD;
    else if (strcmp(compression, "zlib") == 0)
        o->file->compression = COMPRESSION_ZLIB;
    else if (strcmp(compression, "none") != 0 && !cursor->failed)
        error_set(o->error, "%s is compressed with %s, which sonde cannot read",
                  o->file->input->path, compression);
    cursor->failed |= !offset;
    for (int sections = 0; offset && !o->error->set; sections++) {
        struct cursor options = section_at(o, offset);
        read_options(o, &options);
        struct cursor done = cursor_block(&options, 4);
        if (done.failed || sections == MAX_SECTIONS)
            damaged_at(o, offset);
        offset = cursor_number(&done, 8);
    }
}

int tracedat_open(struct trace *trace, struct input *input, struct error *error)
{
    struct tracedat *file = arena_new(&trace->arena, struct tracedat);
    *file = (struct tracedat){trace, input, trace_new_facts(trace, input->path, "trace.dat"),
                              .formats = {trace, .commit_size = 8}};
    struct cursor cursor = cursor_at(input, 0, input->size);
    struct tracing_header header = formats_read_start(&cursor);
    struct opener o = {file, error, (int)strtol(header.version, NULL, 10),
                       .page_size = header.page_size};
    if (header.big_endian)
        return error_set(error, "%s was recorded on a big-endian machine, which sonde cannot read",
                         input->path);
    if (o.version != 6 && o.version != 7 && !cursor.failed)
        return error_set(error, "%s is a trace.dat of version %s; sonde reads 6 and 7", input->path,
                         header.version);
    (o.version == 6 ? read_v6 : read_v7)(&o, &cursor);
    if (cursor.failed)
        damaged_at(&o, cursor.next - input->bytes);
    return error->set ? -1 : 0;
}
