/*
 * What one CPU or thread did, from moment to moment, in a few bytes for each span. A lane that must
 * shrink gets a coarser grain: neighbours that together fit in it become one span, which keeps the
 * time of each activity and what its longest piece was. So totals stay exact, and so do long spans.
 *
 * A span is a byte with its activity and the flags below, and then varints:
 *
 *     [cause] [subject] length                                            a plain span
 *     [cause] [subject] longest pieces activities time-of-each-of-those   a merged one
 *
 * A missing cause is 0, and a missing subject is that of the span before. report/page/lane.js
 * reads the same.
 */
#pragma once

#include "analysis/system.h"
#include "base/strbuf.h"

enum {
    SPAN_ACTIVITY = 0x0f,
    SPAN_HAS_CAUSE = 0x10,
    SPAN_HAS_SUBJECT = 0x20,
    SPAN_IS_MERGED = 0x40,
};

/* The two numbers mean what the lane's owner wants them to. */
struct span_label {
    enum activity activity;
    uint32_t cause, subject;
};

struct lane_span {
    struct span_label label; /* of its longest piece */
    int64_t ns, longest_ns;
    uint64_t pieces;
    int64_t time_ns[ACTIVITY_COUNT];
};

/* A zeroed one is empty. */
struct lane {
    struct strbuf bytes;
    struct lane_span last; /* not in `bytes`, as it may still grow */
    uint32_t subject;      /* of the last span in `bytes` */
    int64_t grain_ns;
    uint64_t pieces;
};

struct lane_reader {
    const char *next, *end;
    uint32_t subject;
};

static inline struct lane_span plain_span(struct span_label label, int64_t ns)
{
    struct lane_span span = {label, ns, ns, .pieces = 1};
    span.time_ns[label.activity] = ns;
    return span;
}

void lane_add(struct lane *lane, const struct lane_span *span);
/* Doubles the grain. */
void lane_coarsen(struct lane *lane);
/* Puts the last span in `bytes` too. */
void lane_close(struct lane *lane);

/* Closes the lane. */
struct lane_reader lane_read(struct lane *lane);
bool lane_next(struct lane_reader *reader, struct lane_span *span);
