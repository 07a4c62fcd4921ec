/*
 * Prologues: the scripts in lib/prologues, which fire derived probes from real ones. They serve
 * scripts of either language. Besides the rest of SystemTap's language, a prologue has:
 *
 *   @NAME                         each constant that its provider gave it
 *   probe catalogue(ID)           the real probe of that id
 *   per_thread, per_firing        declarations like `global`, as in lib/stap
 *   fire(ID, LATENESS, ARG...)    runs the clauses of a derived probe on up to six arguments, for
 *                                 an event of LATENESS nanoseconds ago
 *   is_wanted(ID, MASK)           a constant: whether they read an argument whose bit is set
 *
 * Its loops have no limit but the kernel's. An error ends the firing, and is counted as a loss.
 */
#pragma once

#include "ir/ir.h"
#include "probe/catalogue.h"

/*
 * Adds the prologue of each derived probe that the program has a clause for. With `is_lenient`, one
 * that this kernel cannot give draws a warning even if it was named in full.
 */
int stap_add_prologues(struct ir_program *program, struct catalogue *catalogue, bool is_lenient,
                       struct error *error);
