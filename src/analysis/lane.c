#include "analysis/lane.h"

#include "base/varint.h"

enum {
    FINEST_GRAIN_NS = 500
};

static void add_mixture(struct strbuf *out, const struct lane_span *span)
{
    unsigned activities = 0;
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        activities |= (span->time_ns[i] != 0) << i;
    varint_add(out, span->pieces);
    varint_add(out, activities);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        if (span->time_ns[i])
            varint_add(out, span->time_ns[i]);
}

void lane_close(struct lane *lane)
{
    const struct lane_span *span = &lane->last;
    struct span_label label = span->label;
    if (!span->pieces)
        return;
    strbuf_putc(&lane->bytes, (char)(label.activity | (label.cause ? SPAN_HAS_CAUSE : 0) |
                                     (label.subject != lane->subject ? SPAN_HAS_SUBJECT : 0) |
                                     (span->pieces > 1 ? SPAN_IS_MERGED : 0)));
    if (label.cause)
        varint_add(&lane->bytes, label.cause);
    if (label.subject != lane->subject)
        varint_add(&lane->bytes, label.subject);
    varint_add(&lane->bytes, span->longest_ns);
    if (span->pieces > 1)
        add_mixture(&lane->bytes, span);
    lane->subject = label.subject;
    lane->last.pieces = 0;
}

/* An event that changes nothing cuts a stretch in two. */
static bool goes_on(const struct lane_span *last, const struct lane_span *span)
{
    return last->pieces == 1 && span->pieces == 1 &&
           memcmp(&last->label, &span->label, sizeof(span->label)) == 0;
}

static void merge(struct lane_span *into, const struct lane_span *span)
{
    if (span->longest_ns > into->longest_ns) {
        into->longest_ns = span->longest_ns;
        into->label = span->label;
    }
    into->ns += span->ns;
    into->pieces += span->pieces;
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        into->time_ns[i] += span->time_ns[i];
}

void lane_add(struct lane *lane, const struct lane_span *span)
{
    struct lane_span *last = &lane->last;
    if (goes_on(last, span)) {
        last->time_ns[span->label.activity] = last->longest_ns = last->ns += span->ns;
        return;
    }
    lane->pieces += span->pieces;
    if (last->pieces && last->ns <= lane->grain_ns - span->ns) {
        merge(last, span);
    } else {
        lane_close(lane);
        *last = *span;
    }
}

void lane_coarsen(struct lane *lane)
{
    int64_t grain_ns = lane->grain_ns;
    struct lane coarse = {.grain_ns = !grain_ns                  ? FINEST_GRAIN_NS
                                      : grain_ns > INT64_MAX / 2 ? INT64_MAX
                                                                 : 2 * grain_ns};
    struct lane_reader reader = lane_read(lane);
    for (struct lane_span span; lane_next(&reader, &span);)
        lane_add(&coarse, &span);
    strbuf_free(&lane->bytes);
    *lane = coarse;
}

struct lane_reader lane_read(struct lane *lane)
{
    lane_close(lane);
    const char *start = strbuf_text(&lane->bytes);
    return (struct lane_reader){start, start + lane->bytes.length, 0};
}

bool lane_next(struct lane_reader *reader, struct lane_span *span)
{
    if (reader->next == reader->end)
        return false;
    const char **next = &reader->next;
    int head = (uint8_t) * (*next)++;
    uint32_t cause = head & SPAN_HAS_CAUSE ? varint_take(next) : 0;
    if (head & SPAN_HAS_SUBJECT)
        reader->subject = varint_take(next);
    *span = plain_span((struct span_label){head & SPAN_ACTIVITY, cause, reader->subject},
                       (int64_t)varint_take(next));
    if (!(head & SPAN_IS_MERGED))
        return true;
    span->ns = 0;
    span->pieces = varint_take(next);
    uint64_t activities = varint_take(next);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        span->ns += span->time_ns[i] = activities >> i & 1 ? (int64_t)varint_take(next) : 0;
    return true;
}
