/* The two passes over tokens: macros first, in both branches of a conditional, then conditionals.
 */
#pragma once

#include "base/dict.h"
#include "lang/stap/lexer.h"
#include "probe/catalogue.h"

struct macro;

/* Where a macro that a file does not define itself is looked for. */
struct macro_library {
    const struct macro *(*find)(struct macro_library *library, const char *name);
};

/* Adds the file's own macros to `macros`, under their names with the @. */
int stap_expand_macros(struct arena *arena, token_list *tokens, struct dict *macros,
                       struct macro_library *library, struct error *error);

/* Keeps the chosen branch of each %( CONDITION %? TOKENS %: TOKENS %). */
int stap_choose_branches(struct arena *arena, token_list *tokens,
                         const struct stap_options *options, struct catalogue *catalogue,
                         struct error *error);
