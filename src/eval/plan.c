#include "eval/plan.h"

/* Gives room to the locals of one kind, from word `start` on. Returns the word after them. */
static size_t give_room(struct operand *locals, size_t count, enum ir_kind kind, size_t start)
{
    for (size_t i = 0; i < count; i++) {
        if (locals[i].kind == kind) {
            locals[i].offset = start * sizeof(int64_t);
            start += align_up(locals[i].size, sizeof(int64_t)) / sizeof(int64_t);
        }
    }
    return start;
}

static void lay_out_frame(struct arena *arena, struct plan *plan)
{
    size_t count = plan->function->locals.count;
    struct operand *locals = arena_array(arena, struct operand, count);
    for (size_t i = 0; i < count; i++) {
        struct ir_type type = plan->function->locals.items[i];
        locals[i] = (struct operand){.word = 1 + i, .size = type.size, .kind = type.kind};
        if (type.kind == IR_BYTES)
            locals[i].constant = type.size;
    }
    plan->zeroed_words = give_room(locals, count, IR_BYTES, 1 + count);
    plan->frame_words = give_room(locals, count, IR_STRING, plan->zeroed_words);
    plan->locals = locals;
}

static struct operand resolve(const struct plan *plan, struct ir_value value)
{
    switch (value.form) {
    case IR_CONST:
        return (struct operand){.constant = value.constant, .kind = IR_INT};
    case IR_TEXT:
        return (struct operand){
            .constant = (int64_t)strlen(value.text), .text = value.text, .kind = IR_STRING};
    case IR_LOCAL:
        return plan->locals[value.local];
    default:
        return (struct operand){.kind = IR_VOID};
    }
}

static struct step plan_step(struct arena *arena, struct plan *plan, const struct ir_insn *insn)
{
    struct operand *args = arena_array(arena, struct operand, insn->arg_count);
    for (uint32_t i = 0; i < insn->arg_count; i++)
        args[i] = resolve(plan, insn->args[i]);
    if (plan->most_args < insn->arg_count)
        plan->most_args = insn->arg_count;
    struct step step = {
        .op = insn->op,
        .dst = resolve(plan, insn->dst),
        .a = resolve(plan, insn->a),
        .b = resolve(plan, insn->b),
        .args = args,
        .insn = insn,
    };
    if (insn->op == IR_BRANCH || insn->op == IR_TEST) {
        for (int outcome = 0; outcome < 3; outcome++)
            step.outcomes |= ir_holds(insn->cond, outcome, 1) << outcome;
        step.is_unsigned = insn->cond >= IR_ULT;
    }
    if (insn->op == IR_CALL || insn->op == IR_ASK || insn->op == IR_EMIT)
        step.callee = insn->op == IR_CALL ? insn->function : insn->action->function;
    if (step.callee)
        step.op = IR_CALL;
    const struct ir_var *var = insn->var;
    step.has_number_key = var && var->key_count == 1 && insn->arg_count == 1 &&
                          var->keys[0].kind == IR_INT && var->keys[0].meaning == IR_ITSELF;
    if (insn->op == IR_WALK)
        step.cursor = plan->cursor_count++;
    return step;
}

struct plan *plan_new(struct arena *arena, struct agg_store *store,
                      const struct ir_function *function)
{
    struct plan *plan = arena_new(arena, struct plan);
    plan->function = function;
    lay_out_frame(arena, plan);

    struct step *steps = arena_array(arena, struct step, function->insns.count);
    size_t *step_at_label = xcalloc(function->last_label + 1, sizeof(*step_at_label));
    size_t count = 0;
    vec_each(insn, &function->insns) {
        if (insn->op == IR_LABEL)
            step_at_label[insn->target] = count;
        else if (insn->op != IR_NOP)
            steps[count++] = plan_step(arena, plan, insn);
    }
    for (struct step *step = steps; step < steps + count; step++) {
        if (step->insn->target)
            step->target = &steps[step_at_label[step->insn->target]];
        if (step->insn->var)
            step->table = agg_table_of(store, step->insn->var);
    }
    free(step_at_label);
    plan->steps = steps;
    return plan;
}
