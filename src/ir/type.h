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

/* What a value stands for, in the terms of sym/stack.h, where that matters outside the script. */
enum ir_meaning {
    IR_ITSELF,
    IR_A_STACK,    /* bytes, of which only those in use leave the kernel */
    IR_A_FUNCTION, /* a place; as keys, all those of one function are the same */
    IR_A_MODULE,   /* the same for a module */
};

struct ir_type {
    enum ir_kind kind;
    uint32_t size;
    bool is_signed;
    uint8_t meaning; /* enum ir_meaning */
};

enum {
    IR_COMM_SIZE = 16,
    IR_MAX_STRING_SIZE = 32768,
    IR_MAX_BYTES_SIZE = 65536,
};

#define IR_I64 ((struct ir_type){IR_INT, 8, true, IR_ITSELF})
#define IR_U64 ((struct ir_type){IR_INT, 8, false, IR_ITSELF})
#define IR_U8 ((struct ir_type){IR_INT, 1, false, IR_ITSELF})
#define IR_U32 ((struct ir_type){IR_INT, 4, false, IR_ITSELF})
#define IR_INT_OF(size, is_signed) ((struct ir_type){IR_INT, (size), (is_signed), IR_ITSELF})
#define IR_STRING_OF(size) ((struct ir_type){IR_STRING, (size), false, IR_ITSELF})
#define IR_BYTES_OF(size) ((struct ir_type){IR_BYTES, (size), false, IR_ITSELF})
#define IR_STACK_OF(size) ((struct ir_type){IR_BYTES, (size), false, IR_A_STACK})
#define IR_NO_TYPE ((struct ir_type){IR_VOID, 0, false, IR_ITSELF})

/* A value on the host. Its type is known from elsewhere. A string's bytes are followed by a NUL. */
struct datum {
    int64_t number;
    const char *bytes;
    uint32_t length;
};
