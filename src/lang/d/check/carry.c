/*
 * DTrace does not clear this-> variables between firings, and some scripts count on that: they
 * assign one at an entry and read it at the return. Where that is all a clause can mean, because it
 * would otherwise always read 0, the variable is kept with the thread.
 */
#include "lang/d/check/tree.h"

static bool has(const d_variables *variables, const struct d_variable *variable)
{
    vec_each(each, variables)
        if (*each == variable)
            return true;
    return false;
}

static bool is_named(const struct probe *probe, const char *name)
{
    return strcmp(probe->name, name) == 0;
}

/* Marks the probes that assign to it. Returns whether one of them is an entry. */
static bool mark_assigners(const d_instances *instances, const struct d_variable *variable,
                           bool *assigns)
{
    bool at_entry = false;
    vec_each(instance, instances) {
        if (!has(&(*instance)->assigned, variable))
            continue;
        vec_each(probe, &(*instance)->probes) {
            assigns[(*probe)->id] = true;
            at_entry |= is_named(*probe, "entry");
        }
    }
    return at_entry;
}

/* A clause that other probes share may well mean the 0, so its other instances count too. */
static bool has_only_returns_without(const struct d_clause *clause, const bool *assigns)
{
    vec_each(probe, &clause->probes)
        if (assigns[(*probe)->id] || !is_named(*probe, "return"))
            return false;
    return clause->probes.count;
}

static bool must_be_carried(struct d_compiler *c, const d_instances *instances,
                            const struct d_variable *variable)
{
    bool *assigns = xcalloc(catalogue_count(c->request->catalogue) + 1, sizeof(bool));
    bool must = false;
    if (mark_assigners(instances, variable, assigns))
        vec_each(instance, instances)
            must |= has(&(*instance)->named, variable) &&
                    has_only_returns_without((*instance)->clause, assigns);
    free(assigns);
    return must;
}

void d_carry_variables(struct d_compiler *c, const d_instances *instances)
{
    vec_each(each, &c->variables) {
        struct d_variable *variable = *each;
        /* Scratch memory does not outlast its clause. */
        variable->is_carried = variable->scope == IR_FIRING && !(variable->may & D_MAY_BE_OWN) &&
                               must_be_carried(c, instances, variable);
        if (variable->is_carried)
            d_note(c,
                   "%s is assigned at an entry and read at a return, so it is kept like a self-> "
                   "variable",
                   variable->name);
    }
}
