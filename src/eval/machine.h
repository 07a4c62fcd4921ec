/* The evaluator's state, and the steps that eval.c leaves to memory.c and variables.c. */
#pragma once

#include "eval/eval.h"
#include "eval/plan.h"

/* The rows that a WALK chose. It holds their table until it ends, so none is freed under it. */
struct cursor {
    struct agg_table *table; /* NULL unless it is open */
    VEC(struct agg_row *) rows;
    size_t passed; /* the last of these is under it */
};

struct activation {
    const struct plan *plan;
    size_t frame;   /* its first word in the stack */
    size_t cursors; /* its first cursor */
    const struct step *call;
};

struct eval {
    struct host *host;
    struct arena arena;
    VEC(const struct plan *) plans; /* by the id of their function */

    int64_t *stack;
    size_t stack_words;
    VEC(struct activation) activations;
    VEC(struct cursor) cursors;
    VEC(struct datum) args;                /* room for those of any one step */
    VEC(struct agg_table *) firing_tables; /* of the IR_FIRING variables */
    bool failed;                           /* the run has ended with an error */
};

/* The string, cut and counted if it does not fit in `size`. */
static inline struct datum eval_fit(struct eval *eval, struct datum string, uint32_t size)
{
    if (string.length >= size) {
        string.length = size - 1;
        eval->host->losses[IR_LOSS_CUT]++;
    }
    return string;
}

void eval_put_bytes(struct eval *eval, int64_t *frame, const struct operand *dst,
                    struct datum value);

/* dst = value, of any kind. A zeroed datum is 0, "" or zeros. */
static inline void eval_put(struct eval *eval, int64_t *frame, const struct operand *dst,
                            struct datum value)
{
    if (dst->kind == IR_INT)
        frame[dst->word] = value.number;
    else if (dst->kind != IR_VOID)
        eval_put_bytes(eval, frame, dst, value);
}

/* Each of these carries out one step, and returns whether to take its jump. */
typedef bool step_runner(struct eval *eval, int64_t *frame, const struct step *step);
step_runner eval_pick, eval_join, eval_slice, eval_load, eval_store, eval_copy, eval_read_into,
    eval_read, eval_context, eval_locate;
step_runner eval_get, eval_has, eval_set, eval_increase, eval_sample, eval_delete, eval_extract,
    eval_walk, eval_next, eval_key;

void cursor_close(struct cursor *cursor);
