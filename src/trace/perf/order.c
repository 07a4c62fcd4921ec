/*
 * Puts a perf.data's records in order of time. perf writes one CPU's buffer after another, and
 * marks the end of each round of them. What is older than the newest record of one round can no
 * longer be overtaken once the next has ended. Records are not sorted one by one: they stay where
 * they are, and the runs in which their times ascend are merged.
 */
#include <zstd.h>

#include "trace/perf/perf.h"

enum {
    MAX_INFLATED = 1 << 30,     /* from one record */
    MISC_FILTERED_OUT = 1 << 15 /* samples that are called lost, but that a filter has refused */
};

/* Records that have been decompressed. */
struct block {
    struct strbuf bytes;
    uint32_t users;
};

struct run {
    const char *next, *last; /* records that become events; others may lie between */
    struct perf_source *source;
    struct block *block; /* NULL if they are in the file */
    size_t offset;       /* in the file, of the first or of its block */
};

struct perf_stream {
    struct stream stream;
    struct perf_file file;
    struct perf_decoder decoder;
    time_heap runs;
    uint64_t run_count;
    bool moved_on; /* the top run is past the last event that was given */

    struct run *open; /* the run that the next record may join */
    int64_t open_ns;  /* the time of its last */
    int64_t newest_ns, newest_of_last_round_ns, safe_ns;
    bool ended;
    size_t released, start_of_last_round;
    /* The kernel marks a loss once there is room again. perf reads the totals when it stops. */
    uint64_t marked_losses, total_losses;

    ZSTD_DStream *zstd;
    struct strbuf partial; /* the start of a record that the next compressed one will finish */
};

static bool damaged(struct perf_stream *s, size_t offset, const char *what)
{
    input_damaged(s->file.input, offset, &s->file.trace->damage, "%s", what);
    return false;
}

static void drop_block(struct block *block)
{
    if (block && --block->users == 0) {
        strbuf_free(&block->bytes);
        free(block);
    }
}

static bool queue(struct perf_stream *s, const char *record, struct block *block, size_t offset)
{
    struct perf_source *source = perf_source_of(&s->file, record);
    if (!source)
        return damaged(s, offset, "a record is too short, or of an event that the header lacks");
    int64_t time_ns = perf_time_of(source, record);
    if (!s->open || time_ns < s->open_ns || s->open->block != block) {
        s->open = xcalloc(1, sizeof(struct run));
        *s->open = (struct run){record, record, source, block, offset};
        heap_add(&s->runs, (struct heap_item){time_ns, s->run_count++, s->open});
        if (block)
            block->users++;
    }
    s->open->last = record;
    s->open_ns = time_ns;
    s->newest_ns = time_ns > s->newest_ns ? time_ns : s->newest_ns;
    return true;
}

static void count_losses(struct perf_stream *s, const char *record)
{
    struct cursor body = {record + sizeof(struct perf_event_header), record + record_size(record),
                          false};
    if (record_type(record) == PERF_RECORD_LOST && cursor_take(&body, 8))
        s->marked_losses += cursor_number(&body, 8);
    else if (record_type(record) == PERF_RECORD_LOST_SAMPLES &&
             !(record_misc(record) & MISC_FILTERED_OUT))
        s->total_losses += cursor_number(&body, 8);
}

static bool mark_other_losses(struct perf_stream *s)
{
    if (s->total_losses <= s->marked_losses)
        return false;
    trace_mark_loss(s->file.trace, s->file.facts, &s->decoder.loss, &s->stream.event,
                    s->total_losses - s->marked_losses, 0, 0);
    s->stream.event.cpu = UNKNOWN_ID;
    s->marked_losses = s->total_losses;
    return true;
}

static bool has_record(const struct cursor *cursor)
{
    size_t left = cursor->end - cursor->next;
    return left >= sizeof(struct perf_event_header) &&
           record_size(cursor->next) >= sizeof(struct perf_event_header) &&
           record_size(cursor->next) <= left;
}

static const char *take_record(struct cursor *cursor)
{
    const char *record = cursor->next;
    cursor->next += record_size(record);
    return record;
}

static bool inflate(struct perf_stream *s, ZSTD_inBuffer packed, struct strbuf *out)
{
    s->zstd = s->zstd ? s->zstd : ZSTD_createDStream();
    for (bool more = true; more;) {
        size_t room = ZSTD_DStreamOutSize() + out->length;
        ZSTD_outBuffer to = {strbuf_room(out, room), room, 0};
        if (ZSTD_isError(ZSTD_decompressStream(s->zstd, &to, &packed)) ||
            out->length > MAX_INFLATED)
            return false;
        out->length += to.pos;
        more = packed.pos < packed.size || to.pos == room;
    }
    return true;
}

static bool queue_compressed(struct perf_stream *s, struct cursor body, uint32_t type,
                             size_t offset)
{
    if (type == RECORD_COMPRESSED2)
        body = cursor_block(&body, 8);
    struct block *block = xcalloc(1, sizeof(*block));
    *block = (struct block){s->partial, 1};
    s->partial = (struct strbuf){0};
    bool fine = (!body.failed &&
                 inflate(s, (ZSTD_inBuffer){body.next, body.end - body.next, 0}, &block->bytes)) ||
                damaged(s, offset, "a record cannot be decompressed");
    const char *bytes = strbuf_text(&block->bytes);
    struct cursor records = {bytes, bytes + block->bytes.length, false};
    while (fine && has_record(&records)) {
        const char *record = take_record(&records);
        count_losses(s, record);
        fine = !perf_is_event(record_type(record)) || queue(s, record, block, offset);
    }
    strbuf_add(&s->partial, records.next, records.end - records.next);
    drop_block(block);
    return fine;
}

/* Queues the records of one round. Returns false if there are no more rounds. */
static bool read_round(struct perf_stream *s)
{
    struct cursor *data = &s->file.data;
    const char *start = s->file.input->bytes;
    s->open = NULL;
    while (has_record(data)) {
        const char *record = take_record(data);
        uint32_t type = record_type(record);
        struct cursor body = {record + sizeof(struct perf_event_header), data->next, false};
        if (type != PERF_RECORD_SAMPLE)
            count_losses(s, record);
        if (type == PERF_RECORD_SAMPLE || perf_is_event(type)) {
            if (!queue(s, record, NULL, record - start))
                return false;
        } else if (type == RECORD_FINISHED_ROUND) {
            return true;
        } else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
            if (!queue_compressed(s, body, type, record - start))
                return false;
        } else if (type >= RECORD_ATTR) {
            s->open = NULL; /* bytes that are no record may follow */
            perf_read_header_record(&s->file, body, type, data);
            if (data->failed)
                break;
        }
    }
    if (data->failed || data->next != data->end || s->partial.length)
        return damaged(s, data->next - start, "a record is cut short or makes no sense");
    return s->file.cut && damaged(s, s->file.input->size, "the file ends early");
}

static void next_round(struct perf_stream *s)
{
    input_release(s->file.input, &s->released, s->start_of_last_round);
    s->start_of_last_round = s->file.data.next - s->file.input->bytes;
    s->ended = !read_round(s);
    s->safe_ns = s->ended ? INT64_MAX : s->newest_of_last_round_ns;
    s->newest_of_last_round_ns = s->newest_ns;
}

static void end_top_run(struct perf_stream *s)
{
    struct run *run = s->runs.items[0].sequence;
    heap_remove_top(&s->runs);
    drop_block(run->block);
    free(run);
}

static bool damaged_in(struct perf_stream *s, const struct run *run, const char *what)
{
    return damaged(s, run->block ? run->offset : (size_t)(run->next - s->file.input->bytes), what);
}

static bool move_on(struct perf_stream *s)
{
    struct run *run = s->runs.items[0].sequence;
    if (run->next == run->last) {
        end_top_run(s);
        return true;
    }
    do
        run->next += record_size(run->next);
    while (record_type(run->next) != PERF_RECORD_SAMPLE && !perf_is_event(record_type(run->next)));
    run->source = perf_source_of(&s->file, run->next);
    /* It had one when it was queued, but a header's record may have come since. */
    if (!run->source)
        return damaged_in(s, run, "a record does not fit the events that were declared after it");
    heap_retime_top(&s->runs, perf_time_of(run->source, run->next));
    return true;
}

static bool advance(struct stream *stream)
{
    struct perf_stream *s = (struct perf_stream *)stream;
    if (!s->moved_on && !move_on(s))
        return false;
    while (!s->ended && (!s->runs.count || s->runs.items[0].time > s->safe_ns))
        next_round(s);
    s->moved_on = !s->runs.count;
    if (!s->runs.count)
        return mark_other_losses(s);
    const struct run *run = s->runs.items[0].sequence;
    stream->event.time_ns = s->runs.items[0].time;
    return perf_decode(&s->file, &s->decoder, run->source, run->next, &stream->event) ||
           damaged_in(s, run, "a record is shorter than its fields");
}

static void declare(struct stream *stream)
{
    struct perf_file *file = &((struct perf_stream *)stream)->file;
    vec_each(source, &file->sources)
        perf_class_of(file, *source);
}

static void close_stream(struct stream *stream)
{
    struct perf_stream *s = (struct perf_stream *)stream;
    while (s->runs.count)
        end_top_run(s);
    vec_free(&s->runs);
    strbuf_free(&s->partial);
    ZSTD_freeDStream(s->zstd);
}

int perf_open(struct trace *trace, struct input *input, struct error *error)
{
    struct perf_stream *s = arena_new(&trace->arena, struct perf_stream);
    s->stream = (struct stream){advance, close_stream, {0}, declare};
    s->file.trace = s->file.formats.trace = trace;
    s->file.input = input;
    s->file.facts = trace_new_facts(trace, input->path, "perf.data");
    s->moved_on = true;
    trace_add_stream(trace, &s->stream);
    return perf_read_header(&s->file, error);
}
