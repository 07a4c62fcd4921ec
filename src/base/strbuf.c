#include "base/strbuf.h"

#include <stdio.h>
#include <stdlib.h>

void strbuf_grow(struct strbuf *buf, size_t extra)
{
    buf->capacity = (buf->length + extra + 32) * 2;
    buf->data = xrealloc(buf->data, buf->capacity, 1);
}

void strbuf_puts(struct strbuf *buf, const char *text)
{
    strbuf_add(buf, text, strlen(text));
}

void strbuf_repeat(struct strbuf *buf, char c, size_t count)
{
    memset(strbuf_room(buf, count), c, count);
    buf->length += count;
}

void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    char *end = strbuf_room(buf, 0);
    size_t room = buf->capacity - buf->length;
    int length = vsnprintf(end, room, format, args);
    if (length > 0 && (size_t)length >= room)
        vsnprintf(strbuf_room(buf, length), (size_t)length + 1, format, again);
    va_end(again);
    buf->length += length > 0 ? length : 0;
}

void strbuf_printf(struct strbuf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strbuf_vprintf(buf, format, args);
    va_end(args);
}

const char *strbuf_text(struct strbuf *buf)
{
    *strbuf_room(buf, 0) = '\0';
    return buf->data;
}

void strbuf_free(struct strbuf *buf)
{
    free(buf->data);
    *buf = (struct strbuf){0};
}
