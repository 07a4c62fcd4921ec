/* The probes that -e names, each with its arguments, as the event "provider:function_name". */
#include "probe/search.h"
#include "probe/user.h"
#include "record/fields.h"

enum {
    UNTYPED_ARGS = 6
};

static const char *with_target(struct recorder *r, const char *pattern)
{
    const char *place = strstr(pattern, "$target");
    if (place && !r->options->target)
        error_set(r->error, "'%s' has $target, but there is no command and no -p", pattern);
    if (!place || !r->options->target)
        return pattern;
    return arena_printf(r->arena, "%.*s%d%s", (int)(place - pattern), pattern,
                        target_pid(r->options->target), place + strlen("$target"));
}

static const char *event_name(struct recorder *r, const struct probe *probe)
{
    int length = (int)strlen(probe->provider);
    while (probe->sites && length && strchr("0123456789", probe->provider[length - 1]))
        length--;
    bool has_function = probe->function[0] && !(probe->sites && probe->sites->mark);
    return arena_printf(r->arena, "%.*s:%s%s%s", length, probe->provider,
                        has_function ? probe->function : "", has_function ? "_" : "", probe->name);
}

static void add_probe(struct recorder *r, const struct probe *probe)
{
    const struct probe_signature *signature = catalogue_signature(r->catalogue, probe);
    enum ir_space space = probe->sites || probe->hook == HOOK_SYSCALL_ENTRY ? IR_USER : IR_KERNEL;
    bool is_return = signature->result.location.place != AT_NOWHERE;
    struct clause c = clause_begin(r, probe->name);
    field_list fields = {0};
    clause_require_followed(&c);
    if (is_return)
        vec_push(r->arena, &fields,
                 typed_field(&c,
                             (struct typed){ir_context(&c.b, IR_CTX_RESULT, 0),
                                            signature->result.type, false},
                             "ret", space));
    for (uint32_t i = 0; !is_return && i < signature->arg_count && i < MAX_FIELDS; i++) {
        const struct probe_arg *arg = &signature->args[i];
        if (!arg->type.btf && i >= UNTYPED_ARGS && !(probe->sites && probe->sites->mark))
            break;
        struct typed typed = {ir_context(&c.b, IR_CTX_ARG, i), arg->type, false};
        vec_push(
            r->arena, &fields,
            typed_field(&c, typed,
                        arg->name && *arg->name ? arg->name : arena_printf(r->arena, "arg%u", i),
                        space));
    }
    clause_emit(&c, plain_action(r, event_name(r, probe), fields, r->options->with_stacks),
                r->options->with_stacks);
    clause_end(&c, &probe, 1);
    /* The kernel would keep a site to the one process, and its children are to be followed too. */
    if (probe->sites)
        vec_each(site, &probe->sites->list)
            site->pid = 0;
}

void add_named_probes(struct recorder *r, const char *pattern)
{
    probe_list found = {0};
    if (catalogue_search(r->arena, r->catalogue, with_target(r, pattern), &found, r->error) < 0)
        return;
    vec_each(probe, &found) {
        enum probe_hook hook = (*probe)->hook;
        if (hook == HOOK_NEVER || hook == HOOK_BEGIN || hook == HOOK_END || hook == HOOK_DERIVED)
            error_set(r->error, "%s:::%s is for scripts, and cannot be recorded",
                      (*probe)->provider, (*probe)->name);
        else if (recorder_is_new(r, &(*probe)->id, sizeof((*probe)->id)))
            add_probe(r, *probe);
    }
}

const struct probe *probe_named(struct recorder *r, const char *pattern)
{
    probe_list found = {0};
    if (r->error->set || catalogue_search(r->arena, r->catalogue, pattern, &found, r->error) < 0)
        return NULL;
    return found.items[0];
}
