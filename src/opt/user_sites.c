/* Tells the sites of user probes what their handlers read, so that they can move or be refused. */
#include "opt/passes.h"
#include "probe/user_move.h"

static void note_needs(const struct handler *handler)
{
    uint64_t values = 0;
    bool registers = false;
    vec_each(insn, &handler->function->insns) {
        if (insn->op != IR_CONTEXT)
            continue;
        values |= insn->context == IR_CTX_ARG ? user_value_bit(insn->number) : 0;
        registers |= insn->context == IR_CTX_REGISTER || insn->context == IR_CTX_USER_STACK;
    }
    vec_each(probe, &handler->probes) {
        (*probe)->sites->needed_values = values;
        (*probe)->sites->needs_registers = registers;
    }
}

/* Why a value that the handler reads cannot be had, if that is a reason to refuse; or NULL. */
static const char *flaw_of(const struct user_sites *sites)
{
    vec_each(site, &sites->list)
        for (uint32_t i = 0; site->flaw && i < site->value_count; i++)
            if (sites->needed_values & user_value_bit(i) &&
                site->values[i].form == LOCATION_UNKNOWN)
                return site->flaw;
    return NULL;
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
    probe_list all = {0};
    put_returns_first(plan);
    vec_each(handler, &plan->handlers) {
        if (!hook_is_user(handler->hook))
            continue;
        note_needs(handler);
        vec_each(probe, &handler->probes) {
            const char *flaw = flaw_of((*probe)->sites);
            if (flaw)
                return error_at(error, handler->function->span, NULL, "%s", flaw);
            vec_push(plan->program->arena, &all, *probe);
        }
    }
    user_sites_move(plan->catalogue, &all);
    return 0;
}
