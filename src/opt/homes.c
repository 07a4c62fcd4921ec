/* Finds the cheapest home for each global that keeps its meaning, and the locks that this takes. */
#include "opt/passes.h"
#include "opt/reach.h"
#include "opt/rewrite.h"
#include "opt/sets.h"

enum {
    MAX_TERMS = 6 /* how deep in a sum to look */
};

/* `x = x + n` reads x, but what it does to x is to add. */
static bool adds_to_itself(const struct ir_insn **definitions, const struct ir_insn *set,
                           struct ir_value value, int depth)
{
    const struct ir_insn *old = depth < MAX_TERMS ? origin_of(definitions, value) : NULL;
    if (old && (old->op == IR_ADD || old->op == IR_SUB))
        return adds_to_itself(definitions, set, old->a, depth + 1) ||
               (old->op == IR_ADD && adds_to_itself(definitions, set, old->b, depth + 1));
    if (!depth || !old || old->op != IR_GET || old->var != set->var)
        return false;
    for (uint32_t i = 0; i < set->arg_count; i++)
        if (!ir_same_value(old->args[i], set->args[i]))
            return false;
    return true;
}

static unsigned use_by(const struct ir_insn **definitions, const struct ir_insn *insn)
{
    switch (insn->op) {
    case IR_SET:
        return adds_to_itself(definitions, insn, insn->a, 0) ? USE_ADD : USE_STORE;
    case IR_STORE:
        return USE_READ | USE_STORE; /* the rest of the value stays as it was */
    case IR_INCREASE:
        return USE_ADD;
    case IR_SAMPLE:
        return USE_SAMPLE;
    case IR_DELETE:
        return USE_DELETE;
    default:
        return USE_READ;
    }
}

static void survey(struct plan *plan, const struct ir_function *function)
{
    const struct ir_insn **definitions = sole_definitions(function);
    vec_each(insn, &function->insns)
        if (insn->var)
            plan->uses.items[insn->var->id] |= use_by(definitions, insn);
    free(definitions);
}

static enum ir_home home_for(unsigned use)
{
    if (!use)
        return IR_HOME_HOST;
    return use == USE_ADD || use == USE_STORE || use == USE_SAMPLE ? IR_HOME_DELTAS
                                                                   : IR_HOME_SHARED;
}

/* Only the host learns that a variable which travels as deltas is full, so it must act on that. */
static void drop_needless_jumps(struct plan *plan, struct ir_function *function)
{
    vec_each(insn, &function->insns) {
        if (!insn->var || !insn->target || !ir_op_is(insn->op, IR_WRITES_VAR))
            continue;
        if (insn->var->home == IR_HOME_DELTAS)
            plan->uses.items[insn->var->id] |= USE_MUST_FIT;
        if (insn->var->home == IR_HOME_DELTAS || !insn->var->key_count)
            insn->target = 0;
    }
    simplify(function);
}

/* A deferred change would come too late for a handler that reads the variable back. */
static int check_deferred_writes(const struct ir_function *function, struct error *error)
{
    vec_each(emit, &function->insns) {
        if (emit->op != IR_EMIT || !emit->action->function)
            continue;
        vec_each(insn, &emit->action->function->insns) {
            if (insn->var && insn->var->home == IR_HOME_SHARED && ir_op_is(insn->op, IR_WRITES_VAR))
                return error_at(error, insn->span, NULL,
                                "this is known only outside the kernel, so it cannot be put in %s, "
                                "which is read in the kernel",
                                insn->var->name);
        }
    }
    return 0;
}

int choose_homes(struct plan *plan, struct error *error)
{
    struct ir_program *program = plan->program;
    plan->stray_threads =
        ir_var_new(program, (struct ir_var){.name = "threads", .scope = IR_THREAD});
    while (plan->uses.count < program->vars.count)
        vec_push(program->arena, &plan->uses, 0);
    plan_each_in_kernel(handler, plan)
        survey(plan, handler->function);
    vec_each(var, &program->vars)
        if ((*var)->scope == IR_GLOBAL && (*var)->home != IR_HOME_SHARED)
            (*var)->home = home_for(plan_use_of(plan, *var));
    plan_each_in_kernel(handler, plan) {
        drop_needless_jumps(plan, handler->function);
        if (check_deferred_writes(handler->function, error) < 0)
            return -1;
    }
    return 0;
}

bool plan_guards(const struct plan *plan, const struct ir_var *var)
{
    return var->scope == IR_GLOBAL && var->home == IR_HOME_SHARED &&
           ((var->atomic && (plan_use_of(plan, var) & USE_WRITE)) ||
            (plan_use_of(plan, var) & USE_ROSTER));
}

/*
 * Variables that any handler uses together share a lock. A handler then takes at most one, so there
 * is no order to get wrong, and handlers that have nothing in common never wait for each other.
 */
void assign_locks(struct plan *plan)
{
    size_t count = plan->program->vars.count;
    uint32_t *leaders = xcalloc(count, sizeof(uint32_t));
    uint32_t *locks = xcalloc(count, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = i;
    plan_each_in_kernel(handler, plan) {
        vec_each(insn, &handler->function->insns) {
            if (!insn->var || !plan_guards(plan, insn->var))
                continue;
            if (handler->lock)
                leaders[leader_of(leaders, insn->var->id)] = leader_of(leaders, handler->lock - 1);
            handler->lock = insn->var->id + 1;
        }
    }
    plan_each_in_kernel(handler, plan) {
        if (!handler->lock)
            continue;
        uint32_t *lock = &locks[leader_of(leaders, handler->lock - 1)];
        handler->lock = *lock = *lock ? *lock : ++plan->lock_count;
    }
    free(leaders);
    free(locks);
}
