/*
 * Places in code, and stacks of them, as the kernel's handlers and the host both hold them.
 *
 * A place is one word, and means the same in every process, even once the process is gone. Its top
 * 16 bits say what the rest is:
 *
 *     0            a user address with no file behind it
 *     1 and up     an offset in the file of that number
 *     0xffff       the rest of a kernel address, which is so its own place
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PLACE_FILE_SHIFT = 48,
    PLACE_MAX_FILE = 16383,
    PLACE_TICKET = 0xfffd, /* stands for frames that the host unwinds from a copy of the stack */
    PLACE_MARK = 0xfffe,
    PLACE_KERNEL = 0xffff,
};

/* In a file: a return address. What counts is the call before it, which may end its function. */
#define PLACE_AFTER_CALL (UINT64_C(1) << 47)
/* As the last frame: there were more. */
#define PLACE_INCOMPLETE ((uint64_t)PLACE_MARK << PLACE_FILE_SHIFT)

static inline uint32_t place_file(uint64_t place)
{
    return place >> PLACE_FILE_SHIFT;
}

static inline uint64_t place_offset(uint64_t place)
{
    return place & (PLACE_AFTER_CALL - 1);
}

static inline uint64_t place_in(uint32_t file, uint64_t offset)
{
    return (uint64_t)file << PLACE_FILE_SHIFT | offset;
}

enum stack_flag {
    STACK_WITH_ADDRESSES = 1 << 0, /* after each place comes the address that it had */
    STACK_MARKS_LIMIT = 1 << 1,    /* it is incomplete if it has more frames than its limit */
};

/* A stack is this word, then its frames, innermost first, then zeros. All zeros is an empty one. */
struct stack_header {
    uint32_t size; /* of the frames, in bytes */
    uint32_t flags;
};

enum {
    STACK_MAX_FRAMES = 1024,
    /* A kernel stack is taken with the handler and its callers on top, and has room for them, or
     * for a mark. */
    STACK_HANDLER_FRAMES = 8,
};

static inline uint32_t stack_frame_words(uint32_t flags)
{
    return flags & STACK_WITH_ADDRESSES ? 2 : 1;
}

static inline uint32_t kernel_stack_size(uint32_t limit)
{
    return 8 * (1 + limit + STACK_HANDLER_FRAMES);
}

/* With room for a mark after the last frame. */
static inline uint32_t user_stack_size(uint32_t limit, uint32_t flags)
{
    return 8 * (1 + (limit + 1) * stack_frame_words(flags));
}

/* The limit that either size is for. */
static inline uint32_t stack_limit_of(bool is_user, uint32_t size, uint32_t flags)
{
    return is_user ? (size - user_stack_size(0, flags)) / 8 / stack_frame_words(flags)
                   : (size - kernel_stack_size(0)) / 8;
}
