#include "base/cursor.h"

const char *cursor_take(struct cursor *cursor, uint64_t size)
{
    cursor->failed |= size > (uint64_t)(cursor->end - cursor->next);
    if (cursor->failed)
        return NULL;
    cursor->next += size;
    return cursor->next - size;
}

uint64_t cursor_number(struct cursor *cursor, uint32_t size)
{
    const char *bytes = cursor_take(cursor, size);
    return bytes ? integer_at(bytes, size, false) : 0;
}

uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_number(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                          : value;
    }
    return value;
}

const char *cursor_string(struct cursor *cursor)
{
    const char *text = cursor_take(cursor, strnlen(cursor->next, cursor->end - cursor->next) + 1);
    return text ? text : "";
}

struct cursor cursor_part(struct cursor *cursor, uint64_t length)
{
    const char *bytes = cursor_take(cursor, length);
    return bytes ? (struct cursor){bytes, bytes + length, false}
                 : (struct cursor){cursor->next, cursor->next, true};
}

struct cursor cursor_block(struct cursor *cursor, uint32_t size)
{
    return cursor_part(cursor, cursor_number(cursor, size));
}
