#include "base/heap.h"

void heap_add(time_heap *heap, struct heap_item item)
{
    vec_push(NULL, heap, item);
    for (size_t i = heap->count - 1; i && heap_before(&item, &heap->items[(i - 1) / 2]);
         i = (i - 1) / 2) {
        heap->items[i] = heap->items[(i - 1) / 2];
        heap->items[(i - 1) / 2] = item;
    }
}

void heap_remove_top(time_heap *heap)
{
    heap->items[0] = heap->items[--heap->count];
    heap_retime_top(heap, heap->items[0].time);
}
