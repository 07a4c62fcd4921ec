/*
 * How a firing finds its clauses, where probes with different ones share a handler, as system calls
 * do. Clauses with no probe in common may come in any order, so they are sorted into groups, and a
 * binary search leads to one. A firing then pays for its own clauses, and not for all the others.
 */
#pragma once

#include "ir/build.h"
#include "opt/plan.h"

/* A clause, and how many of the handler's probes it names. */
struct member {
    const struct ir_clause *clause;
    uint32_t probe_count;
};

typedef VEC(struct member) member_list;

/* Calls, in order, those that name the probe that fired. Probes have ids below `id_limit`. */
void dispatch_clauses(struct ir_builder *b, const struct handler *handler,
                      const member_list *members, uint32_t id_limit);
/* Calls one. `more` says that others follow, which a STOP must keep from starting. */
void dispatch_call(struct ir_builder *b, struct ir_function *clause, const struct ir_value *args,
                   bool more);
