/* Tells the sites of user probes what their handlers read, so that they can move or be refused. */
#include "opt/passes.h"
#include "probe/user_move.h"

static struct user_needs needs_of(const struct handler *handler)
{
    struct user_needs needs = {.probes = &handler->probes};
    vec_each(insn, &handler->function->insns) {
        if (insn->op != IR_CONTEXT)
            continue;
        if (insn->context == IR_CTX_ARG)
            needs.values |= user_value_bit(insn->number);
        needs.exact |= insn->context == IR_CTX_REGISTER || insn->context == IR_CTX_USER_STACK;
    }
    return needs;
}

static int check_readable(const struct handler *handler, uint64_t values, struct error *error)
{
    vec_each(probe, &handler->probes)
        vec_each(site, &(*probe)->sites->list)
            for (uint32_t i = 0; site->flaw && i < site->value_count; i++)
                if (values & user_value_bit(i) && site->values[i].form == LOCATION_UNKNOWN)
                    return error_at(error, handler->function->span, NULL, "%s", site->flaw);
    return 0;
}

/* One instruction may both start and end a function, and the kernel runs its last handler first. */
static void put_returns_first(struct plan *plan)
{
    struct handler *entry = plan->handlers.items;
    vec_each(handler, &plan->handlers) {
        while (entry < handler && entry->hook != HOOK_UPROBE)
            entry++;
        if (handler->hook == HOOK_URETPROBE) {
            struct handler displaced = *entry;
            *entry = *handler;
            *handler = displaced;
        }
    }
}

int place_user_sites(struct plan *plan, struct error *error)
{
    VEC(struct user_needs) all = {0};
    put_returns_first(plan);
    vec_each(handler, &plan->handlers) {
        if (!hook_is_user(handler->hook))
            continue;
        vec_push(plan->program->arena, &all, needs_of(handler));
        if (check_readable(handler, vec_last(&all).values, error) < 0)
            return -1;
    }
    if (all.count)
        user_sites_move(plan->catalogue, all.items, all.count);
    return 0;
}
