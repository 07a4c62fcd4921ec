/* The bytes of a trace's file. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

struct input {
    const char *path;
    const char *bytes;
    size_t size;
    size_t released; /* how much has been let go of, as a measure of progress */
};

/* Maps the file. "-" or a pipe is first copied to a temporary file. */
int input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

void input_release_range(struct input *input, size_t *from, size_t to);

/* Lets go of the pages before `offset`, so that a long file does not stay in memory. */
static inline void input_release(struct input *input, size_t *released_to, size_t offset)
{
    if (offset > *released_to + (1 << 20))
        input_release_range(input, released_to, offset);
}

/* Sets the error for damage at an offset. Returns -1. */
int input_damaged(const struct input *input, size_t offset, struct error *error, const char *format,
                  ...) PRINTF_LIKE(4, 5);

/* Fails at once if the range is not inside the input. */
struct cursor cursor_at(const struct input *input, uint64_t offset, uint64_t size);
