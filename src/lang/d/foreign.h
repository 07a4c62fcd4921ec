/*
 * Scripts that were written for Solaris or macOS. This is about their probes; lib/d/solaris.d has
 * the variables, types and members that they name.
 */
#pragma once

#include "lang/d/compiler.h"

/* foreign.c */

/* Adds to the clause the probes that another system means by the pattern. 1 if that settles it. */
int d_match_foreign(struct d_compiler *c, struct d_clause *clause, struct probe_pattern pattern,
                    bool has_matched);
/* After a match that found nothing: hints at what Linux has instead, if that is known. */
void d_explain_foreign(struct probe_pattern pattern, struct error *error);
/* Notes each system call that the script traces and libc does not make. */
void d_note_unused_calls(struct d_compiler *c);
/* The inlines of the library that stand for the probe's args[], less their number; or NULL. */
const char *d_foreign_arguments(const struct d_clause *clause, const struct probe *probe);

/* paths.c */

/* The clause reads the traced process's memory at an address, which is `may`. */
void d_see_user_address(struct d_compiler *c, const struct d_clause *clause, unsigned may);
/* Once all clauses are checked. Returns whether they have to be checked again. */
bool d_settle_paths(struct d_compiler *c);
/* How many of the probe's arguments come before the clause's arg0. */
int d_skipped_arguments(struct d_compiler *c, const struct d_clause *clause,
                        const struct probe *probe);
