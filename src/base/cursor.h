/* A way through bytes that cannot run off their end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline int64_t integer_at(const char *bytes, uint32_t size, bool is_signed)
{
    union {
        int64_t s64;
        int32_t s32;
        uint32_t u32;
        int16_t s16;
        uint16_t u16;
    } word;
    switch (size) {
    case 8:
        return memcpy(&word, bytes, 8), word.s64;
    case 4:
        return memcpy(&word, bytes, 4), is_signed ? word.s32 : (int64_t)word.u32;
    case 2:
        return memcpy(&word, bytes, 2), is_signed ? word.s16 : (int64_t)word.u16;
    default:
        return is_signed ? (int64_t)(int8_t)*bytes : (int64_t)(uint8_t)*bytes;
    }
}

/* Little-endian. Once a read has failed, all give zeros. */
struct cursor {
    const char *next, *end;
    bool failed;
};

/* Returns NULL if there are not so many bytes. */
const char *cursor_take(struct cursor *cursor, uint64_t size);
uint64_t cursor_number(struct cursor *cursor, uint32_t size);
/* DWARF's LEB128. */
uint64_t cursor_leb(struct cursor *cursor, bool is_signed);
/* Up to a NUL. */
const char *cursor_string(struct cursor *cursor);
struct cursor cursor_part(struct cursor *cursor, uint64_t length);
/* Takes a length of `size` bytes, and that many bytes after it. */
struct cursor cursor_block(struct cursor *cursor, uint32_t size);
