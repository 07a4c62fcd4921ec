/* The records of a batch, from all CPUs, in order of time. */
#pragma once

#include "base/heap.h"
#include "live/pump.h"

struct merge {
    time_heap heap;
    struct merge_cursor *cursors;
};

void merge_begin(struct merge *merge, const struct batch *batch);
/* NULL at the end, when it has freed its memory. The records of one firing come together. */
const struct entry *merge_next(struct merge *merge, uint32_t *cpu);

static inline uint64_t merge_time_of(const struct entry *record)
{
    return ((const uint64_t *)record)[-1];
}
