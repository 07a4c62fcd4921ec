#include "live/merge.h"

struct merge_cursor {
    const char *next, *end;
    uint32_t cpu;
};

static uint64_t time_at(const struct merge *merge, size_t index)
{
    return *(const uint64_t *)merge->heap[index].next;
}

/* A cursor gives way only to one that is strictly earlier, so a firing is never split. */
static void sift_down(struct merge *merge, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < merge->count; parent = child) {
        child += child + 1 < merge->count && time_at(merge, child + 1) < time_at(merge, child);
        if (time_at(merge, parent) <= time_at(merge, child))
            return;
        struct merge_cursor later = merge->heap[parent];
        merge->heap[parent] = merge->heap[child];
        merge->heap[child] = later;
    }
}

void merge_begin(struct merge *merge, const struct batch *batch)
{
    *merge = (struct merge){xcalloc(batch->runs.count, sizeof(struct merge_cursor)), 0};
    vec_each(run, &batch->runs)
        merge->heap[merge->count++] = (struct merge_cursor){
            run->records.data, run->records.data + run->records.length, run->cpu};
    for (size_t i = merge->count / 2; i-- > 0;)
        sift_down(merge, i);
}

const struct entry *merge_next(struct merge *merge, uint32_t *cpu)
{
    if (!merge->count) {
        free(merge->heap);
        return NULL;
    }
    struct merge_cursor *first = &merge->heap[0];
    const struct entry *entry = (const struct entry *)(first->next + 8);
    *cpu = first->cpu;
    first->next += 8 + entry->size;
    if (first->next == first->end)
        *first = merge->heap[--merge->count];
    sift_down(merge, 0);
    return entry;
}
