/*
 * The SystemTap front end. A script goes through these steps, each in files of that name:
 *
 *   lexer, macros, conditionals, parse*   text to trees, for the script and each tapset it needs
 *   points, families, handlers            probe points to probes, and aliases to prologues
 *   bind, context                         names to variables and functions; $x->y to reads
 *   infer                                 types
 *   lower*, sizes                         the IR
 *
 * An error's tag says whether it is a parse error or a semantic error.
 */
#pragma once

#include "ir/ir.h"
#include "lang/stap/options.h"
#include "probe/catalogue.h"

struct script;

/* It lives in `arena`, and keeps its pointers to the other arguments, `error` too. */
struct script *stap_parse(struct arena *arena, const struct source *source,
                          const struct stap_options *options, struct catalogue *catalogue,
                          struct error *error);
/* Resolves probe points, names and types. Adds warnings to `warnings`. */
int stap_check(struct script *script, struct strbuf *warnings);
struct ir_program *stap_lower(struct script *script);
/* After a run: how many handlers ended with an error. */
int64_t stap_error_count(const struct script *script);

/* Adds a line for each point that the script's handlers match, in order of name. */
int stap_list(struct script *script, bool with_variables, struct strbuf *out);
