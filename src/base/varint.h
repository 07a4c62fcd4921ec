/* Numbers in as few bytes as they need: seven bits in each, the lowest first, as LEB128 has it. */
#pragma once

#include <stdint.h>

#include "base/strbuf.h"

enum {
    VARINT_MOST_BYTES = 10
};

static inline void varint_add(struct strbuf *out, uint64_t number)
{
    char *start = strbuf_room(out, VARINT_MOST_BYTES);
    char *next = start;
    for (; number >= 0x80; number >>= 7)
        *next++ = (char)(number | 0x80);
    *next++ = (char)number;
    out->length += next - start;
}

/* For bytes that varint_add wrote: nothing is checked. */
static inline uint64_t varint_take(const char **next)
{
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}
