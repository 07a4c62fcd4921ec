/* Memory that dies together. A zeroed `struct arena` is an empty one. */
#pragma once

#include <stddef.h>

#include "base/alloc.h"

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
/* Copies exactly `length` bytes and adds a NUL. */
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says that an allocation will not be touched again. Its whole pages go back to the system. */
void arena_abandon(void *memory, size_t size);
void arena_free(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
