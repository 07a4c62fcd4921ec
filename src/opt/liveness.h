/*
 * Which locals hold a value that may yet be read. Only the sets at labels are kept: to know the set
 * anywhere else, go backwards through the function with liveness_step.
 */
#pragma once

#include "ir/ir.h"

struct liveness {
    size_t words;       /* in a set */
    uint64_t *at_label; /* a set for each label */
    uint64_t *live;     /* the working set; at first, what is live on entry */
    uint32_t *position; /* of each label among the instructions */
};

void liveness_compute(struct liveness *liveness, const struct ir_function *function);
void liveness_free(struct liveness *liveness);
/* Takes the working set from what is live after the instruction to what is live before it. */
void liveness_step(struct liveness *liveness, const struct ir_insn *insn);

static inline const uint64_t *liveness_at(const struct liveness *liveness, ir_label label)
{
    return liveness->at_label + label * liveness->words;
}

static inline bool set_has(const uint64_t *set, uint32_t local)
{
    return set[local / 64] >> (local % 64) & 1;
}

/* The first member that is not below `from`, or UINT32_MAX. */
uint32_t set_next(const uint64_t *set, size_t words, uint32_t from);

#define set_each(local, set, words)                                       \
    for (uint32_t local = set_next(set, words, 0); (local) != UINT32_MAX; \
         (local) = set_next(set, words, (local) + 1))

/* The position of each label among the instructions, on the heap. */
uint32_t *label_positions(const struct ir_function *function);
