/* A growing run of bytes on the heap. A zeroed `struct strbuf` is an empty one. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

struct strbuf {
    char *data; /* NUL-terminated only by strbuf_text */
    size_t length, capacity;
};

void strbuf_grow(struct strbuf *buf, size_t extra);

/* Room for `extra` bytes and a NUL at the end. The caller adds what it wrote to `length`. */
static inline char *strbuf_room(struct strbuf *buf, size_t extra)
{
    if (buf->capacity - buf->length <= extra)
        strbuf_grow(buf, extra);
    return buf->data + buf->length;
}

static inline void strbuf_add(struct strbuf *buf, const void *bytes, size_t length)
{
    if (length)
        memcpy(strbuf_room(buf, length), bytes, length);
    buf->length += length;
}

static inline void strbuf_putc(struct strbuf *buf, char c)
{
    *strbuf_room(buf, 1) = c;
    buf->length++;
}

void strbuf_puts(struct strbuf *buf, const char *text);
void strbuf_repeat(struct strbuf *buf, char c, size_t count);
void strbuf_printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* The contents as a C string, valid until the next change. */
const char *strbuf_text(struct strbuf *buf);
void strbuf_free(struct strbuf *buf);
