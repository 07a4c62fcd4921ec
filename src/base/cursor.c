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

const char *cursor_string(struct cursor *cursor)
{
    const char *text = cursor_take(cursor, strnlen(cursor->next, cursor->end - cursor->next) + 1);
    return text ? text : "";
}

struct cursor cursor_block(struct cursor *cursor, uint32_t size)
{
    uint64_t length = cursor_number(cursor, size);
    const char *bytes = cursor_take(cursor, length);
    return bytes ? (struct cursor){bytes, bytes + length, false}
                 : (struct cursor){cursor->next, cursor->next, true};
}
