/*
 * What a handler asks of the world: the contexts that it fetches, and the memory that it reads,
 * each read by the way that leads to it. A recording has to hold these, and a replay looks for them
 * before it starts. The handler must be flat. Order is ignored, so the list may say too much.
 */
#pragma once

#include "ir/ir.h"

enum need_use {
    NEED_KEPT = 1 << 0,  /* it is stored, is a key, or is compared or subtracted */
    NEED_SHOWN = 1 << 1, /* it is printed, aggregated or computed with */
};

/* A value that comes from a need: that, plus `offset`, plus something more if it `is_indexed`. */
struct lead {
    struct need *need;
    int64_t offset;
    bool is_indexed;
};

struct need {
    const struct ir_insn *insn; /* a CONTEXT, LOCATE, READ, READ_INTO, or the GET of an integer */
    struct ir_type type;        /* of what it gives; a size of 0 is not known */
    struct lead address;        /* of a read. With no need, it is a constant or cannot be told */
    unsigned uses;              /* enum need_use */
};

/* A lead that is put in a variable, from where other handlers may take it. */
struct need_store {
    const struct ir_var *var;
    struct lead lead;
};

struct needs {
    VEC(struct need *) all;
    VEC(struct need_store) stores;
};

struct needs needs_of(struct arena *arena, const struct ir_function *function);

static inline bool need_is_read(const struct need *need)
{
    return need->insn->op == IR_READ || need->insn->op == IR_READ_INTO;
}

static inline bool need_is_context(const struct need *need, enum ir_context context)
{
    return need->insn->op == IR_CONTEXT && need->insn->context == context;
}

/* A name that stays the same from one sonde to the next, as in "user text at arg0". */
const char *need_name(struct arena *arena, const struct need *need);
/* The same for a context: "arg0", "uid". */
const char *context_name(struct arena *arena, enum ir_context context, uint32_t number);
