/* Heap allocation that cannot fail: running out of memory ends the process with a message. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* `alignment` is a power of two. */
static inline size_t align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}
