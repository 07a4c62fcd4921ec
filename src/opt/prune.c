/* Removes what cannot run and what is never used, and straightens jumps. */
#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

enum {
    MAX_ROUNDS = 8,
    MAX_HOPS = 16
};

static bool drop_nops(struct ir_function *function)
{
    size_t kept = 0;
    vec_each(insn, &function->insns)
        if (insn->op != IR_NOP)
            function->insns.items[kept++] = *insn;
    bool changed = kept != function->insns.count;
    function->insns.count = kept;
    return changed;
}

/* The first instruction that does something, from a position on. */
static uint32_t next_work(const struct ir_function *function, uint32_t position)
{
    while (position + 1 < function->insns.count &&
           (function->insns.items[position].op == IR_LABEL ||
            function->insns.items[position].op == IR_NOP))
        position++;
    return position;
}

static void straighten(struct ir_function *function, const uint32_t *label_at, uint32_t position)
{
    struct ir_insn *insns = function->insns.items;
    struct ir_insn *insn = &insns[position];
    uint32_t landing = next_work(function, label_at[insn->target]);
    for (int hops = 0; insns[landing].op == IR_JUMP && hops < MAX_HOPS; hops++) {
        insn->target = insns[landing].target;
        landing = next_work(function, label_at[insn->target]);
    }
    if (insn->op != IR_JUMP && insn->op != IR_BRANCH)
        return;
    if (label_at[insn->target] > position && landing == next_work(function, position + 1)) {
        *insn = (struct ir_insn){IR_NOP};
    } else if (insn->op == IR_BRANCH && insn[1].op == IR_JUMP &&
               label_at[insn->target] > position && landing == next_work(function, position + 2)) {
        insn->cond = ir_cond_negate(insn->cond);
        insn->target = insn[1].target;
        insn[1] = (struct ir_insn){IR_NOP};
    }
}

static void drop_unreachable(struct ir_function *function, const uint32_t *label_at)
{
    struct ir_insn *insns = function->insns.items;
    bool *reached = xcalloc(function->insns.count, sizeof(bool));
    bool *wanted = xcalloc(function->last_label + 1, sizeof(bool));
    VEC(uint32_t) pending = {0};
    vec_push(NULL, &pending, 0);
    while (pending.count) {
        for (uint32_t i = pending.items[--pending.count]; !reached[i]; i++) {
            reached[i] = true;
            if (ir_jumps(&insns[i])) {
                wanted[insns[i].target] = true;
                vec_push(NULL, &pending, label_at[insns[i].target]);
            }
            if (ir_op_is(insns[i].op, IR_ENDS))
                break;
        }
    }
    for (uint32_t i = 0; i < function->insns.count; i++)
        if (!reached[i] || (insns[i].op == IR_LABEL && !wanted[insns[i].target]))
            insns[i] = (struct ir_insn){IR_NOP};
    vec_free(&pending);
    free(wanted);
    free(reached);
}

bool prune_jumps(struct ir_function *function)
{
    uint32_t *label_at = label_positions(function);
    for (uint32_t i = 0; i < function->insns.count; i++)
        if (ir_jumps(&function->insns.items[i]))
            straighten(function, label_at, i);
    drop_unreachable(function, label_at);
    free(label_at);
    return drop_nops(function);
}

bool prune_values(struct ir_function *function)
{
    struct liveness liveness;
    liveness_compute(&liveness, function);
    for (size_t i = function->insns.count; i-- > 0;) {
        struct ir_insn *insn = &function->insns.items[i];
        if (ir_op_is(insn->op, IR_PURE) && insn->dst.form == IR_LOCAL &&
            !set_has(liveness.live, insn->dst.local))
            *insn = (struct ir_insn){IR_NOP};
        liveness_step(&liveness, insn);
    }
    liveness_free(&liveness);
    return drop_nops(function);
}

/* Closes the gaps among locals and labels, by whose numbers the cost of liveness grows. */
static void renumber(struct ir_function *function)
{
    size_t count = function->locals.count;
    uint32_t *new_local = xcalloc(count, sizeof(uint32_t));
    uint32_t *new_label = xcalloc(function->last_label + 1, sizeof(uint32_t));
    struct ir_value *operand;
    function->last_label = 0;
    vec_each(insn, &function->insns) {
        if (insn->op == IR_LABEL)
            new_label[insn->target] = ++function->last_label;
        if (insn->dst.form == IR_LOCAL)
            new_local[insn->dst.local] = 1;
        ir_each_use(operand, insn)
            if (operand->form == IR_LOCAL)
                new_local[operand->local] = 1;
    }
    function->locals.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (new_local[i] || i < function->param_count) {
            new_local[i] = function->locals.count++;
            function->locals.items[new_local[i]] = function->locals.items[i];
        }
    }
    vec_each(insn, &function->insns) {
        insn->target = new_label[insn->target];
        if (insn->dst.form == IR_LOCAL)
            insn->dst.local = new_local[insn->dst.local];
        ir_each_use(operand, insn)
            if (operand->form == IR_LOCAL)
                operand->local = new_local[operand->local];
    }
    free(new_local);
    free(new_label);
}

void simplify(struct ir_function *function)
{
    bool changed = true;
    prune_jumps(function);
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = propagate_values(function);
        changed |= prune_jumps(function);
        renumber(function);
        changed |= prune_values(function);
    }
}
