/*
 * D's stable providers. Each is a file lib/providers/NAME.stp, which derives its probes from the
 * probe aliases of lib/stap, so that an event is defined once for both languages. The file is a
 * prologue (lang/stap/prologue.h) with two more kinds of declaration, each at the start of a line:
 *
 *   provide NAME(ARGUMENT, ...) = POINT, ... { BODY }
 *   refuse PATTERN "what to write instead"
 *
 * The first is an alias, which fires the probe unless its body says `next`. NAME may be
 * FUNCTION:NAME. Only the probes that a script names are attached, and they fire in the file's
 * order. An ARGUMENT has a D type, and names variables of the alias, of which only those that the
 * script reads are computed:
 *
 *   int signal                     the variable, as that type; a number may stand in its place
 *   psinfo_t *task                 through the first translator to that type in lib/d
 *   string copyinstr(path)         what D makes of the variables, which it gets as longs
 *
 * argN is the first variable of args[N].
 */
#pragma once

#include "probe/probe.h"

enum {
    STABLE_MAX_VARIABLES = 10 /* arg0 to arg9 */
};

/* A `provide` or a `refuse`. */
struct stable_declaration {
    struct span head; /* up to the = of a `provide`; the whole of a `refuse` */
    const char *function, *name;
    const char *refusal;
    const struct probe *probe; /* NULL until a pattern has matched it */
    VEC(struct declared_arg) args;
    VEC(const char *) variables; /* one for each raw argument */
};

struct stable_provider {
    struct prologue prologue; /* first, to be cast from */
    VEC(struct stable_declaration) declarations;
};

/* NULL if the prologue is another kind of provider's. */
const struct stable_provider *stable_provider_of(const struct prologue *prologue);
