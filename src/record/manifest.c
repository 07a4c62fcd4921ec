#include "record/manifest.h"

#include <bpf/btf.h>

#include "sym/stack.h"

const enum probe_hook manifest_hooks[] = {HOOK_DERIVED,   HOOK_FENTRY, HOOK_FEXIT,    HOOK_KPROBE,
                                          HOOK_KRETPROBE, HOOK_UPROBE, HOOK_URETPROBE};

/* A tracepoint's subsystem is not known to everyone. */
const char *manifest_label(struct manifest *m, const struct probe *probe)
{
    if (catalogue_is_recorded(m->catalogue) && catalogue_is_of_machine(m->catalogue, probe))
        return probe->symbol;
    const char *known = dict_find(&m->labels, &probe->id, sizeof(probe->id));
    if (known)
        return known;
    char *label = arena_printf(m->arena, "%s:%s:%s:%s", probe->provider,
                               probe->hook == HOOK_TRACEPOINT ? "" : probe->module, probe->function,
                               probe->name);
    for (char *c = label; *c; c++)
        *c = *c < ' ' || *c > '~' ? '?' : *c;
    if (dict_get(&m->taken, label))
        label = arena_printf(m->arena, "%s#%u", label, probe->id);
    dict_set(m->arena, &m->taken, label, label);
    return *dict_place(m->arena, &m->labels, &probe->id, sizeof(probe->id)) = label;
}

bool context_is_in_every_event(enum ir_context context)
{
    return !ir_context_is(context, IR_OF_EVENT) || context == IR_CTX_PID || context == IR_CTX_TID ||
           context == IR_CTX_COMM || context == IR_CTX_THREAD;
}

bool needs_recording(const struct needs *needs)
{
    vec_each(need, &needs->all)
        if (need_is_read(*need) || need_is_context(*need, IR_CTX_TASK))
            return true;
    return false;
}

const char *manifest_need(struct arena *arena, const struct need *need)
{
    const struct ir_insn *insn = need->insn;
    bool is_user = need_is_context(need, IR_CTX_USER_STACK);
    if (insn->op == IR_GET || (insn->op == IR_CONTEXT && context_is_in_every_event(insn->context)))
        return NULL;
    if (!is_user && !need_is_context(need, IR_CTX_KERNEL_STACK))
        return need_name(arena, need);
    uint32_t limit = stack_limit_of(is_user, need->type.size, insn->number);
    return arena_printf(arena, "%s[%u]%s", need_name(arena, need),
                        limit > USUAL_FRAMES ? limit : USUAL_FRAMES,
                        insn->number & STACK_WITH_ADDRESSES ? " with addresses" : "");
}

void manifest_free(struct manifest *m)
{
    vec_each(btf, &m->types)
        btf__free(*btf);
}
