/* Nothing in the kernel reads a delta, so one may sink past other work to join its neighbour. */
#include "opt/passes.h"

enum {
    MAX_DISTANCE = 64
}; /* instructions */

static bool is_plain_delta(const struct ir_insn *insn)
{
    return insn->var && insn->var->home == IR_HOME_DELTAS && insn->op != IR_SET &&
           insn->var->stats.scale == IR_SCALE_NONE;
}

bool deltas_share_keys(const struct ir_insn *a, const struct ir_insn *b)
{
    if (!is_plain_delta(a) || !is_plain_delta(b) || a->arg_count != b->arg_count)
        return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (!ir_same_value(a->args[i], b->args[i]) ||
            (a->via ? a->via[i] : NULL) != (b->via ? b->via[i] : NULL))
            return false;
    return true;
}

static bool can_pass(const struct ir_insn *delta, const struct ir_insn *other)
{
    if (other->target || ir_op_is(other->op, IR_ENDS) || other->var == delta->var)
        return false;
    const struct ir_value *operand;
    ir_each_use(operand, delta)
        if (operand->form == IR_LOCAL && ir_same_value(*operand, other->dst))
            return false;
    return true;
}

void gather_deltas(struct ir_function *function)
{
    struct ir_insn *insns = function->insns.items;
    for (size_t from = function->insns.count; from-- > 0;) {
        struct ir_insn delta = insns[from];
        for (size_t to = from + 1; is_plain_delta(&delta) && to - from < MAX_DISTANCE; to++) {
            if (deltas_share_keys(&delta, &insns[to])) {
                memmove(&insns[from], &insns[from + 1], (to - 1 - from) * sizeof(delta));
                insns[to - 1] = delta;
                break;
            }
            if (!can_pass(&delta, &insns[to]))
                break;
        }
    }
}
