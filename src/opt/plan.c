#include "opt/plan.h"

#include "ir/verify.h"
#include "opt/passes.h"
#include "opt/reach.h"
#include "opt/rewrite.h"

/* A program with one probe need not ask which fired. */
static void settle_probe(struct handler *handler)
{
    vec_each(insn, &handler->function->insns)
        if (insn->op == IR_CONTEXT && insn->context == IR_CTX_PROBE && handler->probes.count == 1)
            insn_to_move(insn, ir_const(handler->probes.items[0]->id));
}

static void tidy(struct ir_program *program, struct handler *handler)
{
    settle_probe(handler);
    localise_variables(program, handler->function);
    simplify(handler->function);
    initialise_locals(program, handler->function);
    simplify(handler->function);
}

static int prepare_for_kernel(struct plan *plan, struct error *error)
{
    for (bool has_calls = true; has_calls && !error->set;) {
        has_calls = false;
        if (flatten_handlers(plan, error) < 0)
            return -1;
        plan_each_in_kernel(handler, plan) {
            tidy(plan->program, handler);
        }
        find_host_globals(plan);
        plan_each_in_kernel(handler, plan)
            has_calls |= defer_host_work(plan, handler->function, error) > 0;
    }
    if (error->set)
        return -1;
    defer_other_writes(plan);
    return 0;
}

/* For each variable, how the host's handlers and the actions of the kernel's touch it. */
static uint8_t *find_host_touches(const struct plan *plan)
{
    uint8_t *touches = xcalloc(plan->program->vars.count, 1);
    vec_each(handler, &plan->handlers) {
        if (!handler->in_kernel) {
            reach_touch_function(plan->program, handler->function, touches);
            continue;
        }
        vec_each(insn, &handler->function->insns)
            if (insn->op == IR_EMIT)
                reach_touch_action(plan->program, insn->action, touches);
    }
    return touches;
}

static int place_variables(struct plan *plan, struct error *error)
{
    size_t count = plan->program->vars.count;
    uint8_t *host_touches = find_host_touches(plan);
    promote_thread_arrays(plan, host_touches);
    int status = choose_homes(plan, error);
    if (status == 0) {
        add_services(plan, host_touches, count);
        roster_arrays(plan);
        assign_locks(plan);
    }
    free(host_touches);
    return status;
}

int plan_make(struct plan *plan, struct ir_program *program, struct catalogue *catalogue,
              struct error *error)
{
    *plan = (struct plan){.program = program, .catalogue = catalogue};
    if (ir_verify(program, error) < 0)
        return -1;
    fuse_clauses(plan);
    if (!plan_needs_kernel(plan))
        return 0;
    if (prepare_for_kernel(plan, error) < 0 || place_variables(plan, error) < 0)
        return -1;
    plan_each_in_kernel(handler, plan) {
        prune_jumps(handler->function);
        fit_strings(program, handler->function);
        pick_on_host(program, handler->function);
        gather_deltas(handler->function);
    }
    return place_user_sites(plan, error);
}

/* The host's handlers are flattened only to be looked at: as they run, they may recurse deeply. */
int plan_replay(struct plan *plan, struct ir_program *program, struct catalogue *catalogue,
                struct error *error)
{
    *plan = (struct plan){.program = program, .catalogue = catalogue, .is_replay = true};
    if (ir_verify(program, error) < 0)
        return -1;
    fuse_clauses(plan);
    vec_each(handler, &plan->handlers)
        if (handler->probes.items[0]->trigger)
            return error_at(error, handler->function->span, NULL,
                            "this probe waits for input, which a trace cannot hold");
    struct plan copies = {program, .handlers = plan->handlers};
    copies.handlers.items = arena_copy(program->arena, plan->handlers.items,
                                       plan->handlers.count * sizeof(struct handler));
    vec_each(copy, &copies.handlers)
        copy->in_kernel = true;
    flatten_handlers(&copies, &(struct error){0});
    for (size_t i = 0; i < plan->handlers.count; i++) {
        struct handler *handler = &plan->handlers.items[i], *copy = &copies.handlers.items[i];
        tidy(program, copy);
        handler->flat = copy->function;
        if (handler->in_kernel)
            handler->function = handler->flat;
    }
    return 0;
}

void plan_promote_arrays(struct plan *plan)
{
    uint8_t *host_touches = find_host_touches(plan);
    promote_thread_arrays(plan, host_touches);
    free(host_touches);
}

struct ir_function *plan_specialise(const struct plan *plan, const struct handler *handler,
                                    const struct probe *probe)
{
    struct handler own = {.probes = {&probe, 1, 1},
                          .function = function_copy(plan->program, handler->flat)};
    settle_probe(&own);
    simplify(own.function);
    return own.function;
}

bool plan_needs_kernel(const struct plan *plan)
{
    vec_each(handler, &plan->handlers)
        if (handler->in_kernel)
            return true;
    return false;
}

unsigned plan_use_of(const struct plan *plan, const struct ir_var *var)
{
    return var->id < plan->uses.count ? plan->uses.items[var->id] : 0;
}
