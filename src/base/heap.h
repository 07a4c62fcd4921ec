/* Merges sequences that are each in order of time: a heap of them, with the earliest on top. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct heap_item {
    int64_t time;
    uint64_t rank; /* the lower goes first among equal times */
    void *sequence;
};

typedef VEC(struct heap_item) time_heap; /* on the heap */

void heap_add(time_heap *heap, struct heap_item item);
void heap_remove_top(time_heap *heap);

static inline bool heap_before(const struct heap_item *a, const struct heap_item *b)
{
    return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

/* The top sequence has moved on to a new time. */
static inline void heap_retime_top(time_heap *heap, int64_t time)
{
    struct heap_item *items = heap->items;
    items[0].time = time;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < heap->count; parent = child) {
        child += child + 1 < heap->count && heap_before(&items[child + 1], &items[child]);
        if (!heap_before(&items[child], &items[parent]))
            return;
        struct heap_item later = items[parent];
        items[parent] = items[child];
        items[child] = later;
    }
}
