/*
 * A function, made ready to run: labels are pointers, and locals are places in a frame.
 *
 *   frame:   0 | a word for each local | the locals of bytes | the locals of strings
 *
 * A local's word is its value, or the length of its string. All but the last part starts as zeros.
 */
#pragma once

#include "agg/store.h"

/*
 * An integer, or the length of a string or bytes, is frame[word] + constant. Word 0 is always 0, so
 * fetching takes no test of what form the operand has.
 */
struct operand {
    int64_t constant;
    const char *text; /* a constant string; otherwise it is in the frame, `offset` bytes in */
    uint32_t word, offset;
    uint32_t size;
    enum ir_kind kind; /* IR_VOID if the instruction has no such operand */
};

struct step {
    enum ir_op op;
    uint8_t outcomes; /* of a comparison that holds: bit 0 for less, 1 for equal, 2 for greater */
    bool is_unsigned;
    bool has_number_key; /* see agg_find_number */
    const struct step *target;
    struct operand dst, a, b;
    const struct operand *args;
    const struct ir_function *callee; /* of a CALL, which an ASK may have become */
    const struct ir_insn *insn;
    struct agg_table *table; /* of `var` */
    uint32_t cursor;         /* WALK: which of the function's cursors is its own */
};

struct plan {
    const struct ir_function *function;
    const struct step *steps;
    const struct operand *locals;
    size_t frame_words, zeroed_words;
    uint32_t cursor_count;
    uint32_t most_args; /* of any one step */
};

struct plan *plan_new(struct arena *arena, struct agg_store *store,
                      const struct ir_function *function);

static inline int64_t operand_number(const int64_t *frame, const struct operand *operand)
{
    return frame[operand->word] + operand->constant;
}

static inline char *operand_room(int64_t *frame, const struct operand *operand)
{
    return (char *)frame + operand->offset;
}

static inline struct datum operand_datum(int64_t *frame, const struct operand *operand)
{
    int64_t number = operand_number(frame, operand);
    if (operand->kind <= IR_INT)
        return (struct datum){.number = number};
    /* The room of a string that was never assigned holds no NUL. */
    const char *bytes = !number ? "" : operand->text ? operand->text : operand_room(frame, operand);
    return (struct datum){.bytes = bytes, .length = number};
}
