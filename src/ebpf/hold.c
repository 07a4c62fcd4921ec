#include "ebpf/hold.h"

#include "base/clock.h"
#include "ebpf/runtime.h"

#define PATIENCE_NS (2 * NS_PER_SECOND)

enum {
    MAX_ROUNDS = 1 << 23, /* the most that bpf_loop allows */
    HANDED_TICKET = 0,
    HANDED_DEADLINE = 8,
    HANDED_ADDRESS = 16,
};

static struct operand served(struct lir *l)
{
    return lir_load(l, CONTROL_FIELD(loads_served));
}

static void build_main(struct lir *l, const struct layout *layout)
{
    struct operand context;
    lir_params(l, &context, 1);
    lir_atomic_add(l, CONTROL_FIELD(loads), imm(1));
    struct operand ticket = lir_load(l, CONTROL_FIELD(loads));
    runtime_ring_bell(l);
    lir_store(l, on_stack(STACK_HANDOVER + HANDED_TICKET), ticket);
    lir_store(l, on_stack(STACK_HANDOVER + HANDED_DEADLINE),
              lir_add(l, lir_helper(l, ktime_get_ns, NO_OPERAND), PATIENCE_NS));
    lir_store(l, on_stack(STACK_HANDOVER + HANDED_ADDRESS), lir_load(l, at(context, 8L * REGS_SP)));
    lir_helper(l, loop, imm(MAX_ROUNDS), lir_callback(l, FUNCTION_LOOP),
               lir_pointer(l, on_stack(STACK_HANDOVER)), imm(0));
    lir_return_if(l, served(l), IR_UGE, ticket, imm(0));
    runtime_count_loss(l, layout, IR_LOSS_LIBRARY);
    lir_return(l, imm(0));
}

/* A program cannot ask to sleep. But this way of reading memory offers the CPU to others. */
static void build_round(struct lir *l)
{
    struct operand params[2];
    lir_params(l, params, 2);
    struct operand now = lir_helper(l, ktime_get_ns, NO_OPERAND);
    lir_return_if(l, now, IR_UGE, lir_load(l, at(params[1], HANDED_DEADLINE)), imm(1));
    lir_return_if(l, served(l), IR_UGE, lir_load(l, at(params[1], HANDED_TICKET)), imm(1));
    struct operand task = lir_helper(l, get_current_task_btf, NO_OPERAND);
    lir_helper(l, copy_from_user_task, lir_pointer(l, on_stack(STACK_WORD)), imm(1),
               lir_load(l, at(params[1], HANDED_ADDRESS)), task, imm(0));
    lir_return(l, imm(0));
}

void hold_build(struct lir *main, struct lir *loop, const struct layout *layout)
{
    build_main(main, layout);
    build_round(loop);
}
