/* What a perf.data says about its events: in its header and features, or in pipe mode in records.
 */
#include "trace/perf/perf.h"

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16,
    FEATURE_WORDS = 4
};
enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_ARCH = 6,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIR_FORMAT = 24,
    FEATURE_CLOCK_DATA = 29,
};

static uint32_t place_if(uint64_t present, uint32_t *end)
{
    *end += present ? 8 : 0;
    return present ? *end - 8 : 0;
}

static void find_places(struct perf_source *source)
{
    uint64_t has = source->attr.sample_type;
    struct places *p = &source->sample;
    p->end = sizeof(struct perf_event_header);
    uint32_t identifier = place_if(has & PERF_SAMPLE_IDENTIFIER, &p->end);
    p->ip = place_if(has & PERF_SAMPLE_IP, &p->end);
    p->tid = place_if(has & PERF_SAMPLE_TID, &p->end);
    p->time = place_if(has & PERF_SAMPLE_TIME, &p->end);
    p->address = place_if(has & PERF_SAMPLE_ADDR, &p->end);
    p->id = place_if(has & PERF_SAMPLE_ID, &p->end);
    p->id = identifier ? identifier : p->id;
    place_if(has & PERF_SAMPLE_STREAM_ID, &p->end);
    p->cpu = place_if(has & PERF_SAMPLE_CPU, &p->end);
    p->period = place_if(has & PERF_SAMPLE_PERIOD, &p->end);

    /* These count from a word before the trailer, so that none is 0. */
    has = source->attr.sample_id_all ? has : 0;
    p = &source->trailer;
    p->end = 8;
    p->tid = place_if(has & PERF_SAMPLE_TID, &p->end);
    p->time = place_if(has & PERF_SAMPLE_TIME, &p->end);
    p->id = place_if(has & PERF_SAMPLE_ID, &p->end);
    place_if(has & PERF_SAMPLE_STREAM_ID, &p->end);
    p->cpu = place_if(has & PERF_SAMPLE_CPU, &p->end);
    identifier = place_if(has & PERF_SAMPLE_IDENTIFIER, &p->end);
    p->id = identifier ? identifier : p->id;
}

static void add_source(struct perf_file *file, const char *attr, size_t size, struct cursor ids)
{
    struct arena *arena = &file->trace->arena;
    struct perf_source *source = arena_new(arena, struct perf_source);
    memcpy(&source->attr, attr, size < sizeof(source->attr) ? size : sizeof(source->attr));
    find_places(source);
    vec_push(arena, &file->sources, source);
    for (const char *id; (id = cursor_take(&ids, 8));)
        *dict_place(arena, &file->by_id, id, 8) = source;
}

static void read_tracing_data(struct perf_file *file, struct cursor data)
{
    formats_read_start(&data);
    formats_read_headers(&file->formats, &data);
    formats_read_ftrace(&file->formats, &data);
    formats_read_events(&file->formats, &data);
    if (data.failed && data.next < file->input->bytes + file->input->size)
        input_damaged(file->input, data.next - file->input->bytes, &file->trace->damage,
                      "the layouts of its events make no sense");
}

static const char *padded_string(struct cursor *cursor)
{
    struct cursor block = cursor_block(cursor, 4);
    return cursor_string(&block);
}

static void read_names(struct perf_file *file, struct cursor data)
{
    uint64_t count = cursor_number(&data, 4);
    uint64_t attr_size = cursor_number(&data, 4);
    for (uint64_t i = 0; i < count && i < file->sources.count && !data.failed; i++) {
        cursor_take(&data, attr_size);
        uint64_t id_count = cursor_number(&data, 4);
        file->sources.items[i]->name = padded_string(&data);
        cursor_take(&data, 8 * id_count);
    }
}

/* A version, a clock, and one moment as a date and by that clock. */
static void read_date(struct perf_file *file, struct cursor data)
{
    cursor_number(&data, 8);
    uint64_t date_ns = cursor_number(&data, 8);
    file->facts->epoch_ns = (int64_t)(cursor_number(&data, 8) - date_ns);
    file->facts->has_date = !data.failed;
}

static void read_feature(struct perf_file *file, uint64_t feature, struct cursor data)
{
    if (feature == FEATURE_TRACING_DATA)
        read_tracing_data(file, data);
    else if (feature == FEATURE_ARCH)
        file->facts->machine = padded_string(&data);
    else if (feature == FEATURE_EVENT_DESC)
        read_names(file, data);
    else if (feature == FEATURE_CLOCK_DATA)
        read_date(file, data);
}

void perf_read_header_record(struct perf_file *file, struct cursor record, uint32_t type,
                             struct cursor *rest)
{
    if (type == RECORD_ATTR) {
        struct cursor start = record;
        cursor_number(&start, 4);
        uint64_t size = cursor_number(&start, 4);
        const char *attr = cursor_take(&record, size);
        if (attr)
            add_source(file, attr, size, record);
    } else if (type == RECORD_FEATURE) {
        uint64_t feature = cursor_number(&record, 8);
        read_feature(file, feature, record);
    } else if (type == RECORD_TRACING_DATA) {
        uint64_t size = cursor_number(&record, 4);
        const char *data = cursor_take(rest, size);
        if (data)
            read_tracing_data(file, (struct cursor){data, data + size, false});
    } else if (type == RECORD_AUXTRACE) {
        cursor_take(rest, cursor_number(&record, 8));
    }
}

static struct cursor section(const struct perf_file *file, struct cursor *cursor)
{
    uint64_t offset = cursor_number(cursor, 8);
    return cursor_at(file->input, offset, cursor_number(cursor, 8));
}

/* They follow the data. Returns false if the file ends before they do. */
static bool read_features(struct perf_file *file, const char *flags)
{
    const struct input *input = file->input;
    struct cursor table = {file->data.end, input->bytes + input->size, false};
    bool whole = true;
    for (uint32_t feature = 0; feature < 64 * FEATURE_WORDS; feature++) {
        if (flags[feature / 8] >> (feature % 8) & 1) {
            struct cursor data = section(file, &table);
            whole &= !table.failed && !data.failed;
            read_feature(file, feature, data);
        }
    }
    return whole;
}

int perf_read_header(struct perf_file *file, struct error *error)
{
    const struct input *input = file->input;
    struct cursor header = cursor_at(input, 0, input->size);
    cursor_take(&header, 8);
    if (cursor_number(&header, 8) == PIPE_HEADER_SIZE) {
        file->data = header;
        return 0;
    }
    uint64_t attr_size = cursor_number(&header, 8);
    struct cursor attrs = section(file, &header);
    uint64_t data_offset = cursor_number(&header, 8);
    uint64_t data_size = cursor_number(&header, 8);
    cursor_take(&header, SECTION_SIZE);
    const char *flags = cursor_take(&header, 8UL * FEATURE_WORDS);
    for (const char *attr;
         attr_size > SECTION_SIZE && (attr = cursor_take(&attrs, attr_size - SECTION_SIZE));)
        add_source(file, attr, attr_size - SECTION_SIZE, section(file, &attrs));
    if (!flags || !file->sources.count || data_offset > input->size)
        return input_damaged(input, input->size, error,
                             "its header is cut short or makes no sense");
    if (flags[FEATURE_DIR_FORMAT / 8] >> (FEATURE_DIR_FORMAT % 8) & 1)
        return error_set(error, "%s was recorded with --threads, which sonde cannot read",
                         input->path);

    /* The size stays 0 if perf is killed. */
    file->cut = !data_size || data_size > input->size - data_offset;
    file->data = cursor_at(input, data_offset, file->cut ? input->size - data_offset : data_size);
    file->cut = file->cut || !read_features(file, flags);
    return 0;
}
