/* What the IR computes with: its types, and its values as the host holds them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ir_kind {
    IR_VOID,
    IR_INT, /* always held in 64 bits; `size` and `is_signed` say how to load, sort and show it */
    IR_STRING, /* up to `size` - 1 bytes, none of them NUL */
    IR_BYTES,  /* exactly `size` bytes: a struct, a stack, scratch memory */
    IR_STATS,  /* a summary of samples; only a variable can have this type */
};

struct ir_type {
    enum ir_kind kind;
    uint32_t size;
    bool is_signed;
};

enum {
    IR_COMM_SIZE = 16,
    IR_MAX_STRING_SIZE = 32768,
    IR_MAX_BYTES_SIZE = 65536,
};

#define IR_I64 ((struct ir_type){IR_INT, 8, true})
#define IR_U64 ((struct ir_type){IR_INT, 8, false})
#define IR_U8 ((struct ir_type){IR_INT, 1, false})
#define IR_INT_OF(size, is_signed) ((struct ir_type){IR_INT, (size), (is_signed)})
#define IR_STRING_OF(size) ((struct ir_type){IR_STRING, (size), false})
#define IR_BYTES_OF(size) ((struct ir_type){IR_BYTES, (size), false})
#define IR_NO_TYPE ((struct ir_type){IR_VOID, 0, false})

/* A value on the host. Its type is known from elsewhere. A string's bytes are followed by a NUL. */
struct datum {
    int64_t number;
    const char *bytes;
    uint32_t length;
};
