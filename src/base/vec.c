#include "base/vec.h"

#include <string.h>

void *vec_grow(struct arena *arena, void *items, size_t *capacity, size_t item_size)
{
    size_t old_capacity = *capacity;
    /* Most lists of large items have only one. */
    *capacity = old_capacity ? old_capacity * 2 : item_size < 64 ? 4 : 1;
    if (!arena)
        return xrealloc(items, *capacity, item_size);
    void *grown = arena_alloc(arena, *capacity * item_size);
    return old_capacity ? memcpy(grown, items, old_capacity * item_size) : grown;
}
