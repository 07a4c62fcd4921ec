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
 * argN is the first variable of args[N]. A translator reads any other as __provided("name").
 */
#pragma once

#include "probe/catalogue.h"

enum {
    STABLE_DECLARED_VARIABLES = 10, /* at most: arg0 to arg9 */
    STABLE_MAX_VARIABLES = 24,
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
    VEC(const char *) asked; /* by translators; their raw arguments follow the declared ones' */
};

/* NULL if the prologue is another kind of provider's. */
const struct stable_provider *stable_provider_of(const struct prologue *prologue);
/* The number of the raw argument that will have this variable, or -1 if the probe has none. */
int stable_variable(struct catalogue *catalogue, const struct probe *probe, const char *name);
/* The variable that raw argument `index` has, or NULL. */
const char *stable_variable_at(const struct stable_provider *provider,
                               const struct stable_declaration *declaration, size_t index);
