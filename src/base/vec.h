/*
 * Growing arrays. A zeroed VEC is an empty one. It grows in an arena and dies with it, or, given a
 * NULL arena, on the heap, from where vec_free releases it. Growing moves the items.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/arena.h"

#define VEC(type)                \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

void *vec_grow(struct arena *arena, void *items, size_t *capacity, size_t item_size);

/* The item is evaluated after the array has grown, so it must not itself push to this array. */
#define vec_push(arena, vec, ...)                                          \
    do {                                                                   \
        if ((vec)->count == (vec)->capacity)                               \
            (vec)->items = vec_grow(arena, (vec)->items, &(vec)->capacity, \
                                    sizeof(__typeof__(*(vec)->items)));    \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                        \
        (vec)->count++;                                                    \
    } while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Declares `item` as a pointer to each item in turn. */
#define vec_each(item, vec)                              \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         (vec)->count && item < (vec)->items + (vec)->count; item++)
