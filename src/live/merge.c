#include "live/merge.h"

struct merge_cursor {
    const char *next, *end;
    uint32_t cpu;
};

void merge_begin(struct merge *merge, const struct batch *batch)
{
    *merge = (struct merge){.cursors = xcalloc(batch->runs.count, sizeof(struct merge_cursor))};
    for (size_t i = 0; i < batch->runs.count; i++) {
        const struct run *run = &batch->runs.items[i];
        if (!run->records.length)
            continue;
        merge->cursors[i] = (struct merge_cursor){
            run->records.data, run->records.data + run->records.length, run->cpu};
        heap_add(&merge->heap,
                 (struct heap_item){*(const int64_t *)run->records.data, i, &merge->cursors[i]});
    }
}

const struct entry *merge_next(struct merge *merge, uint32_t *cpu)
{
    if (!merge->heap.count) {
        vec_free(&merge->heap);
        free(merge->cursors);
        return NULL;
    }
    struct merge_cursor *first = merge->heap.items[0].sequence;
    const struct entry *entry = (const struct entry *)(first->next + 8);
    *cpu = first->cpu;
    first->next += 8 + entry->size;
    if (first->next == first->end)
        heap_remove_top(&merge->heap);
    else
        heap_retime_top(&merge->heap, *(const int64_t *)first->next);
    return entry;
}
