/* Instruction selection: from a handler of the plan to the low-level IR. */
#pragma once

#include "ebpf/kernel_facts.h"
#include "ebpf/runtime.h"
#include "ebpf/slots.h"

/* What all the handlers of a plan have in common. */
struct target_code {
    const struct plan *plan;
    struct layout *layout;
    struct kernel_facts facts;
    struct runtime_limits limits; /* these grow as handlers are selected */
    struct dict tables;           /* where each struct ir_table is among the constants */
    uint32_t glue, glue_count;    /* the same for the list of stack.c; 0 until it is needed */
};

struct handler_layout {
    const struct handler *handler;
    struct slots slots;
    const struct site **sites; /* for each instruction that starts an entry */
};

static inline bool takes_user_stack(const struct ir_insn *insn)
{
    return insn->op == IR_CONTEXT && insn->context == IR_CTX_USER_STACK;
}

/* `loop` is left empty if the handler has none. */
void select_handler(struct target_code *target, const struct handler_layout *handler,
                    struct lir *main, struct lir *loop);
