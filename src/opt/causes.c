#include "opt/causes.h"

#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

bool cause_is_firm(const struct ir_insn *cause)
{
    return cause && !(cause->op == IR_ASK && cause->action->in_kernel);
}

static const struct ir_insn *firmer(const struct ir_insn *a, const struct ir_insn *b)
{
    return a && (cause_is_firm(a) || !cause_is_firm(b)) ? a : b;
}

bool is_host_global(const struct plan *plan, const struct ir_var *var)
{
    vec_each(other, &plan->host_globals)
        if (*other == var)
            return true;
    return false;
}

static bool has_effect(const struct ir_insn *insn)
{
    return insn->op == IR_EMIT || insn->op == IR_STOP || insn->op == IR_FIRE ||
           (insn->var && ir_op_is(insn->op, IR_WRITES_VAR));
}

const struct ir_insn *cause_of_work(const struct causes *c, size_t index)
{
    const struct ir_insn *insn = &c->function->insns.items[index];
    const struct ir_insn *cause =
        insn->op == IR_ASK || is_host_global(c->plan, insn->var) ? insn : NULL;
    const struct ir_value *operand;
    ir_each_use(operand, insn)
        if (operand->form == IR_LOCAL)
            cause = firmer(cause, c->of_local[operand->local]);
    return has_effect(insn) || c->steers_host[index] ? firmer(cause, c->of_guard[index]) : cause;
}

const struct ir_insn *cause_of_insn(const struct causes *c, size_t index)
{
    struct ir_value dst = c->function->insns.items[index].dst;
    return firmer(cause_of_work(c, index), dst.form == IR_LOCAL ? c->of_local[dst.local] : NULL);
}

/* These return whether they changed anything. */
static bool blame(struct causes *c, struct ir_value local, const struct ir_insn *cause)
{
    if (local.form != IR_LOCAL ||
        firmer(c->of_local[local.local], cause) == c->of_local[local.local])
        return false;
    c->of_local[local.local] = cause;
    return true;
}

static bool spread(struct causes *c)
{
    bool changed = false;
    for (size_t i = 0; i < c->function->insns.count; i++)
        changed |= blame(c, c->function->insns.items[i].dst, cause_of_work(c, i));
    return changed;
}

/* What is computed between a jump and its label, and used after that, depends on the jump. */
static void guard(struct causes *c, const struct liveness *liveness, size_t jump,
                  const struct ir_insn *cause)
{
    ir_label label = c->function->insns.items[jump].target;
    c->steers_host[jump] = c->steers_host[liveness->position[label]] = true;
    for (size_t i = jump + 1; i <= liveness->position[label]; i++) {
        struct ir_value dst = c->function->insns.items[i].dst;
        c->of_guard[i] = cause;
        if (dst.form == IR_LOCAL && set_has(liveness_at(liveness, label), dst.local))
            blame(c, dst, cause);
    }
}

/* The kernel must come by each label at which the host stops ignoring it. */
static bool passes_host_label(const struct causes *c, size_t jump, size_t label)
{
    for (size_t i = (jump < label ? jump : label) + 1; i < (jump < label ? label : jump); i++)
        if (c->steers_host[i] && c->function->insns.items[i].op == IR_LABEL)
            return true;
    return label < jump && (!c->of_guard[label] || c->steers_host[label]);
}

/* A jump that the host cannot take is marked too, and is refused later. */
static bool add_guards(struct causes *c, const struct liveness *liveness)
{
    bool changed = false;
    for (size_t i = 0; i < c->function->insns.count; i++) {
        const struct ir_insn *insn = &c->function->insns.items[i], *cause = cause_of_work(c, i);
        /* The host says for itself that a variable is full. */
        if (!ir_jumps(insn) || c->steers_host[i] || has_effect(insn) || insn->op == IR_ASK)
            continue;
        size_t label = liveness->position[insn->target];
        if (!cause_is_firm(cause) && !(c->of_guard[i] && passes_host_label(c, i, label)))
            continue;
        if (label > i)
            guard(c, liveness, i, cause_is_firm(cause) ? cause : c->of_guard[i]);
        c->steers_host[i] = changed = true;
    }
    return changed;
}

static void start(struct causes *c, const struct plan *plan, const struct ir_function *function)
{
    size_t count = function->insns.count;
    *c = (struct causes){plan, function, xcalloc(function->locals.count, sizeof(void *)),
                         xcalloc(count, sizeof(void *)), xcalloc(count, sizeof(bool))};
    while (spread(c)) {
    }
}

static bool has_firm_branch(const struct causes *c)
{
    for (size_t i = 0; i < c->function->insns.count; i++)
        if (c->function->insns.items[i].op == IR_BRANCH && cause_is_firm(cause_of_work(c, i)))
            return true;
    return false;
}

static void funnel_returns(struct ir_program *program, struct ir_function *function)
{
    struct ir_builder b = {program, function, function->span};
    ir_label end = ir_label_new(&b);
    vec_each(insn, &function->insns)
        if (insn->op == IR_RETURN || insn->op == IR_FAIL)
            *insn = (struct ir_insn){.op = IR_JUMP, .target = end, .span = insn->span};
    ir_place(&b, end);
    ir_return(&b, IR_NO_VALUE);
}

void causes_find(struct causes *c, const struct plan *plan, struct ir_function *function)
{
    start(c, plan, function);
    if (!has_firm_branch(c))
        return;
    causes_free(c);
    funnel_returns(plan->program, function);
    start(c, plan, function);
    struct liveness liveness;
    liveness_compute(&liveness, function);
    while (spread(c) || add_guards(c, &liveness)) {
    }
    liveness_free(&liveness);
}

void causes_free(struct causes *c)
{
    free(c->of_local);
    free(c->of_guard);
    free(c->steers_host);
}

static bool is_read_in_kernel(const struct plan *plan, const struct ir_var *var)
{
    plan_each_in_kernel(handler, plan)
        vec_each(insn, &handler->function->insns)
            if (insn->var == var && ir_op_is(insn->op, IR_READS_VAR))
                return true;
    return false;
}

static bool has_firm_cause(const struct plan *plan, const struct ir_function *function)
{
    vec_each(insn, &function->insns)
        if ((insn->op == IR_ASK && cause_is_firm(insn)) || is_host_global(plan, insn->var))
            return true;
    return false;
}

static void add_host_globals(struct plan *plan, struct ir_function *function)
{
    struct causes c;
    causes_find(&c, plan, function);
    for (size_t i = 0; i < function->insns.count; i++) {
        const struct ir_insn *insn = &function->insns.items[i];
        if (insn->var && insn->var->scope == IR_GLOBAL && has_effect(insn) &&
            cause_is_firm(cause_of_work(&c, i)) && !is_host_global(plan, insn->var) &&
            is_read_in_kernel(plan, insn->var))
            vec_push(plan->program->arena, &plan->host_globals, insn->var);
    }
    causes_free(&c);
}

void find_host_globals(struct plan *plan)
{
    for (size_t known = SIZE_MAX; known != plan->host_globals.count;) {
        known = plan->host_globals.count;
        plan_each_in_kernel(handler, plan)
            if (has_firm_cause(plan, handler->function))
                add_host_globals(plan, handler->function);
    }
}
