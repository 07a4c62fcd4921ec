/*
 * `syscall::open*:entry { copyinstr(arg0) }` is how a script from elsewhere reads the path. Here
 * that also matches openat, which has a folder's descriptor first. A descriptor is never an
 * address, so if a script reads one as such, and never the path after it, then it knows nothing of
 * descriptors: its clauses get the arguments of that call from the path on.
 */
#include "lang/d/check/tree.h"
#include "lang/d/foreign.h"
#include "probe/syscall_table.h"

static bool takes_folder_first(const char *call)
{
    const struct syscall_row *row = syscall_row_named(call);
    struct syscall_parameter parameters[SYSCALL_MAX_PARAMETERS];
    return row && syscall_parameters(row, parameters) > 1 && ends_with(parameters[0].name, "dfd") &&
           ends_with(parameters[1].type, "char *");
}

static struct d_path_call *find_call(struct d_compiler *c, const char *name)
{
    vec_each(call, &c->path_calls)
        if (strcmp(call->name, name) == 0)
            return call;
    return NULL;
}

void d_see_user_address(struct d_compiler *c, const struct d_clause *clause, unsigned may)
{
    may &= D_MAY_BE_ARG0 | D_MAY_BE_ARG1;
    if (!may || !clause || c->has_settled_paths)
        return;
    vec_each(each, &clause->probes) {
        const struct probe *probe = *each;
        if (strcmp(probe->provider, "syscall") != 0 || !takes_folder_first(probe->function))
            continue;
        if (!find_call(c, probe->function))
            vec_push(c->arena, &c->path_calls, (struct d_path_call){.name = probe->function});
        /* A script that spells out the call knows its arguments. */
        find_call(c, probe->function)->read_at |=
            d_clause_spells(clause, probe->function) ? D_MAY_BE_ARG1 : may;
    }
}

bool d_settle_paths(struct d_compiler *c)
{
    if (c->has_settled_paths)
        return false;
    c->has_settled_paths = true;
    struct strbuf names = {0};
    vec_each(call, &c->path_calls)
        if (call->read_at == D_MAY_BE_ARG0)
            strbuf_printf(&names, "%s%s", names.length ? ", " : "", call->name);
    bool any = names.length;
    if (any)
        d_note(c, "the script reads a path at arg0, so its arguments start at the path in %s",
               strbuf_text(&names));
    strbuf_free(&names);
    return any;
}

int d_skipped_arguments(struct d_compiler *c, const struct d_clause *clause,
                        const struct probe *probe)
{
    if (!c->has_settled_paths || !probe || probe->hook != HOOK_SYSCALL_ENTRY)
        return 0;
    const struct d_path_call *call = find_call(c, probe->function);
    return call && call->read_at == D_MAY_BE_ARG0 && !d_clause_spells(clause, call->name);
}
