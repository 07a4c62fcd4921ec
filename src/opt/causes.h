/*
 * Finds what in a kernel handler has to be left to the host. Its *cause* is an ASK, or a use of a
 * global whose elements only the host has. A cause is *firm* unless the kernel could do it too.
 *
 * The kernel cannot follow a branch on a firm value. It goes straight on, and the code that the
 * branch may skip is *guarded*: there the kernel only computes, and each effect is sent to the
 * host, which knows whether to ignore it.
 */
#pragma once

#include "opt/plan.h"

struct causes {
    const struct plan *plan;
    const struct ir_function *function;
    const struct ir_insn **of_local; /* NULL for one that the kernel has */
    /* For each instruction: */
    const struct ir_insn **of_guard; /* NULL unless it is guarded */
    bool *steers_host;               /* a jump that the host takes, or a label that one goes to */
};

/* It may give the function one way out in place of several. */
void causes_find(struct causes *c, const struct plan *plan, struct ir_function *function);
void causes_free(struct causes *c);
/* Why an instruction of the function cannot be done wholly in the kernel, or NULL. */
const struct ir_insn *cause_of_insn(const struct causes *c, size_t index);
/* The same, but for where its result goes. */
const struct ir_insn *cause_of_work(const struct causes *c, size_t index);
bool cause_is_firm(const struct ir_insn *cause);
bool is_host_global(const struct plan *plan, const struct ir_var *var);
