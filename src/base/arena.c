#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/strbuf.h"

enum {
    CHUNK_BYTES = 64 * 1024
};

struct arena_chunk {
    struct arena_chunk *next;
    max_align_t bytes[];
};

static char *add_chunk(struct arena *arena, size_t size)
{
    struct arena_chunk *chunk = xcalloc(1, sizeof(*chunk) + size);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return (char *)chunk->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = align_up(size ? size : 1, alignof(max_align_t));
    if (size > CHUNK_BYTES / 4)
        return add_chunk(arena, size);
    if (size > arena->left) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct strbuf text = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&text, format, args);
    va_end(args);
    char *copy = arena_strndup(arena, text.data, text.length);
    strbuf_free(&text);
    return copy;
}

void arena_abandon(void *memory, size_t size)
{
    size_t page = getpagesize();
    size_t before = -(uintptr_t)memory % page;
    if (size >= CHUNK_BYTES + page)
        madvise((char *)memory + before, (size - before) / page * page, MADV_DONTNEED);
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    *arena = (struct arena){0};
}
