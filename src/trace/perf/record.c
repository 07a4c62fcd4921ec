/* From the kernel's records to events. */
#include "base/clock.h"
#include "trace/perf/perf.h"

enum {
    CONTEXT_PID,
    CONTEXT_TID,
    CONTEXT_CALLCHAIN
};

static const struct member CONTEXT[] = {{"pid", .type = &signed_type},
                                        {"tid", .type = &signed_type},
                                        {"callchain", .type = &addresses_type}};
static const struct member COUNTER_FIELDS[] = {{"ip", .type = &address_type},
                                               {"period", .type = &unsigned_type},
                                               {"addr", .type = &address_type}};
static const struct field_type BYTE = {FIELD_INTEGER, .bits = 8};
static const struct field_type BYTES = {FIELD_ARRAY, .packed = true, .element = &BYTE};
static const struct member RAW_FIELDS[] = {{"raw", &BYTES, .placement = RAW_REST}};
static const struct member NAME_FIELDS[] = {
    {"pid", .type = &signed_type}, {"tid", .type = &signed_type}, {"comm", .type = &text_type}};
static const struct member FORK_FIELDS[] = {{"pid", .type = &signed_type},
                                            {"tid", .type = &signed_type},
                                            {"parent_tid", .type = &signed_type},
                                            {"parent_pid", .type = &signed_type}};
static const struct member MAP_FIELDS[] = {
    {"pid", .type = &signed_type},     {"start", .type = &address_type},
    {"size", .type = &unsigned_type},  {"offset", .type = &unsigned_type},
    {"inode", .type = &unsigned_type}, {"build_id", .type = &BYTES},
    {"path", .type = &text_type}};

static bool is_sample(const char *record)
{
    return record_type(record) == PERF_RECORD_SAMPLE;
}

/* What a record's places count from; NULL if it is too short for them. */
static const char *origin_of(const struct perf_source *source, const char *record)
{
    const struct places *places = is_sample(record) ? &source->sample : &source->trailer;
    if (record_size(record) < places->end)
        return NULL;
    return is_sample(record) ? record : record + record_size(record) - places->end;
}

static int64_t word_at(const char *origin, uint32_t place, uint32_t size, int64_t otherwise)
{
    return place ? integer_at(origin + place, size, true) : otherwise;
}

/* perf sees to it that all sources have their id in the same place. */
struct perf_source *perf_source_of(struct perf_file *file, const char *record)
{
    struct perf_source *source = file->sources.count ? file->sources.items[0] : NULL;
    const char *origin = source && file->sources.count > 1 ? record : NULL;
    uint64_t id = 0;
    if (origin && is_sample(record) && source->sample.id &&
        source->sample.id + 8 <= record_size(record))
        id = word_at(record, source->sample.id, 8, 0);
    else if (origin && (origin = origin_of(source, record)) && !is_sample(record))
        id = word_at(origin, source->trailer.id, 8, 0);
    if (id) {
        __typeof__(&file->recent[0]) recent = &file->recent[id % COUNT_OF(file->recent)];
        if (recent->id != id)
            *recent = (__typeof__(*recent)){id, dict_find(&file->by_id, &id, sizeof(id))};
        source = recent->source;
    }
    return source && origin_of(source, record) ? source : NULL;
}

bool perf_is_event(uint32_t type)
{
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
           type == PERF_RECORD_LOST || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}

int64_t perf_time_of(const struct perf_source *source, const char *record)
{
    return word_at(origin_of(source, record),
                   is_sample(record) ? source->sample.time : source->trailer.time, 8, 0);
}

/* Cycles, sampled at a rate, are perf's default for a profile. */
static uint64_t interval_of(const struct perf_event_attr *attr)
{
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
    bool is_cycles =
        attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
    if (attr->freq)
        return attr->sample_freq && (is_clock || is_cycles) ? NS_PER_SECOND / attr->sample_freq : 0;
    return is_clock ? attr->sample_period : 0;
}

static const struct event_class *make_class(struct perf_file *file,
                                            const struct perf_source *source)
{
    struct arena *arena = &file->trace->arena;
    const struct perf_event_attr *attr = &source->attr;
    struct event_class class = {.facility = "perf",
                                source->name,
                                file->facts,
                                CONTEXT,
                                .context_count = attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 3 : 2};
    bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
    if (!class.name)
        class.name =
            arena_printf(arena, "%s_%llu", is_tracepoint ? "tracepoint" : "counter", attr->config);
    if (!is_tracepoint) {
        class.interval_ns = interval_of(attr);
        class.fields = COUNTER_FIELDS;
        class.field_count = source->sample.address ? 3 : 2;
    } else if (!formats_describe(&file->formats, attr->config, &class)) {
        /* The formats are at the end of the file, so one that is cut has none. */
        class.fields = RAW_FIELDS;
        class.field_count = 1;
    }
    return trace_add_class(file->trace, class);
}

const struct event_class *perf_class_of(struct perf_file *file, struct perf_source *source)
{
    if (!source->class)
        source->class = make_class(file, source);
    return source->class;
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_number(cursor, 8) : 1;
    uint64_t times = __builtin_popcountll(
        format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    uint64_t each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    cursor_take(cursor, 8 * (times + (uint32_t)count * each));
}

static bool decode_sample(struct perf_file *file, struct perf_decoder *decoder,
                          struct perf_source *source, const char *record, struct event *event)
{
    const struct places *places = &source->sample;
    uint64_t has = source->attr.sample_type;
    struct cursor rest = {record + places->end, record + record_size(record), false};
    event->class = perf_class_of(file, source);
    decoder->context[CONTEXT_PID] = (struct value){&signed_type, {event->pid}, 0};
    decoder->context[CONTEXT_TID] = (struct value){&signed_type, {event->tid}, 0};
    if (has & PERF_SAMPLE_READ)
        skip_counts(&rest, source->attr.read_format);
    if (has & PERF_SAMPLE_CALLCHAIN) {
        uint32_t count = cursor_number(&rest, 8);
        decoder->context[CONTEXT_CALLCHAIN] =
            (struct value){&addresses_type, {.bytes = cursor_take(&rest, 8UL * count)}, count};
    }
    if (source->attr.type == PERF_TYPE_TRACEPOINT) {
        event->fields = NULL;
        event->raw = rest.next + 4;
        event->raw_size = has & PERF_SAMPLE_RAW && rest.end - rest.next >= 4
                              ? integer_at(rest.next, 4, false)
                              : 0;
        return !rest.failed && (!event->raw_size || event->raw_size <= rest.end - event->raw);
    }
    int64_t period = word_at(record, places->period, 8, (int64_t)source->attr.sample_period);
    decoder->fields[0] = (struct value){&address_type, {word_at(record, places->ip, 8, 0)}, 0};
    decoder->fields[1] = (struct value){&unsigned_type, {period}, 0};
    decoder->fields[2] = (struct value){&address_type, {word_at(record, places->address, 8, 0)}, 0};
    return !rest.failed;
}

static const struct event_class *aside(struct perf_file *file, const struct event_class **known,
                                       const char *name, const struct member *fields,
                                       uint32_t count)
{
    if (!*known)
        *known = trace_add_class(file->trace, (struct event_class){.role = EVENT_ASIDE,
                                                                   "perf",
                                                                   name,
                                                                   file->facts,
                                                                   .fields = fields,
                                                                   .field_count = count});
    return *known;
}

static struct value id_from(struct cursor *body)
{
    return (struct value){&signed_type, {(int32_t)cursor_number(body, 4)}, 0};
}

/* The newer record tells the file by its inode, or by its build id. */
static void decode_mapping(const char *record, struct cursor *body, struct value *fields)
{
    enum {
        ID_ROOM = 20,
        INODE_AT = 8,
        IDENTITY_SIZE = 32
    };
    fields[0] = id_from(body);
    id_from(body);
    for (int i = 1; i <= 3; i++)
        fields[i] = (struct value){MAP_FIELDS[i].type, {(int64_t)cursor_number(body, 8)}, 0};
    fields[4] = fields[5] = NO_VALUE;
    const char *id =
        record_type(record) == PERF_RECORD_MMAP2 ? cursor_take(body, IDENTITY_SIZE) : NULL;
    const char *path = cursor_string(body);
    fields[6] = (struct value){&text_type, {.bytes = path}, strlen(path)};
    if (!id || body->failed)
        return;
    if (record_misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID)
        fields[5] =
            (struct value){&BYTES, {.bytes = id + 4}, (uint8_t)*id < ID_ROOM ? *id : ID_ROOM};
    else
        fields[4] = (struct value){&unsigned_type, {integer_at(id + INODE_AT, 8, false)}, 0};
}

static bool decode_other(struct perf_file *file, struct perf_decoder *decoder, const char *record,
                         struct event *event)
{
    struct cursor body = {record + sizeof(struct perf_event_header), record + record_size(record),
                          false};
    struct value *fields = decoder->fields;
    if (record_type(record) == PERF_RECORD_LOST) {
        cursor_number(&body, 8);
        trace_mark_loss(file->trace, file->facts, &decoder->loss, event, cursor_number(&body, 8), 0,
                        0);
    } else if (record_type(record) == PERF_RECORD_COMM) {
        event->class =
            aside(file, &decoder->name_class, "comm", NAME_FIELDS, COUNT_OF(NAME_FIELDS));
        fields[0] = id_from(&body);
        fields[1] = id_from(&body);
        const char *comm = cursor_string(&body);
        fields[2] = (struct value){&text_type, {.bytes = comm}, strlen(comm)};
    } else if (record_type(record) != PERF_RECORD_FORK) {
        event->class = aside(file, &decoder->map_class, "mmap", MAP_FIELDS, COUNT_OF(MAP_FIELDS));
        decode_mapping(record, &body, fields);
    } else {
        event->class =
            aside(file, &decoder->fork_class, "fork", FORK_FIELDS, COUNT_OF(FORK_FIELDS));
        fields[0] = id_from(&body);
        fields[3] = id_from(&body);
        fields[1] = id_from(&body);
        fields[2] = id_from(&body);
    }
    return !body.failed;
}

bool perf_decode(struct perf_file *file, struct perf_decoder *decoder, struct perf_source *source,
                 const char *record, struct event *event)
{
    const struct places *places = is_sample(record) ? &source->sample : &source->trailer;
    const char *origin = origin_of(source, record);
    event->pid = (int32_t)word_at(origin, places->tid, 4, UNKNOWN_ID);
    event->tid = (int32_t)word_at(origin + 4, places->tid, 4, UNKNOWN_ID);
    event->cpu = (int32_t)word_at(origin, places->cpu, 4, UNKNOWN_ID);
    event->context = decoder->context;
    event->fields = decoder->fields;
    return is_sample(record) ? decode_sample(file, decoder, source, record, event)
                             : decode_other(file, decoder, record, event);
}
