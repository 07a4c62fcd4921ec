/* Writes the fields of Protocol Buffers messages. */
#pragma once

#include "base/varint.h"

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

static inline void proto_number(struct strbuf *out, uint32_t field, int64_t number)
{
    varint_add(out, field << 3 | WIRE_VARINT);
    varint_add(out, number);
}

/* Starts a message or a string. Returns what proto_close needs. */
static inline size_t proto_open(struct strbuf *out, uint32_t field)
{
    varint_add(out, field << 3 | WIRE_BYTES);
    strbuf_putc(out, 0);
    return out->length;
}

/* One byte was left for the length, which most often is enough. */
static inline void proto_close(struct strbuf *out, size_t start)
{
    size_t length = out->length - start;
    if (length < 0x80) {
        out->data[start - 1] = (char)length;
        return;
    }
    struct strbuf prefix = {0};
    varint_add(&prefix, length);
    strbuf_repeat(out, 0, prefix.length - 1);
    memmove(out->data + start - 1 + prefix.length, out->data + start, length);
    memcpy(out->data + start - 1, prefix.data, prefix.length);
    strbuf_free(&prefix);
}
