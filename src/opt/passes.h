/* The passes that plan.c runs. Each has a file of its name, which says more. */
#pragma once

#include "opt/plan.h"

/* From clauses to handlers: one function for each attach point, and where it runs. */
void fuse_clauses(struct plan *plan);

/* Gives each of the kernel's handlers a function that calls no other. */
int flatten_handlers(struct plan *plan, struct error *error);
/* Turns the variables of a firing into locals. */
void localise_variables(struct ir_program *program, struct ir_function *function);
/* Spells out the zeros that locals start with, so that none is read before it is written. */
void initialise_locals(struct ir_program *program, struct ir_function *function);

/* Propagates and prunes until there is no more to gain. */
void simplify(struct ir_function *function);
/* Each of these returns whether it changed anything. */
bool propagate_values(struct ir_function *function);
bool prune_jumps(struct ir_function *function);
bool prune_values(struct ir_function *function);

/* Finds the plan's `host_globals`, whose every use is then deferred. */
void find_host_globals(struct plan *plan);
/*
 * Sends what only the host can compute, and all that depends on it, to the host. Returns 1 if it
 * has added calls instead, and has to run again once they are flattened.
 */
int defer_host_work(struct plan *plan, struct ir_function *function, struct error *error);
/* Where some writes to a variable have been deferred, the others follow, to stay in order. */
void defer_other_writes(struct plan *plan);
/* Turns arrays that are keyed by the running thread into variables of the thread. */
void promote_thread_arrays(struct plan *plan, const uint8_t *host_touches);
int choose_homes(struct plan *plan, struct error *error);
/* Adds the services through which the host reads and changes shared variables. */
void add_services(struct plan *plan, const uint8_t *host_touches, size_t var_count);
/* Turns walks, wildcards and wrapping in the kernel into work on lists of keys. */
void roster_arrays(struct plan *plan);
void assign_locks(struct plan *plan);
/* Gives a string that may be cut on its way to or from a variable a move of its own. */
void fit_strings(struct ir_program *program, struct ir_function *function);
/* Lets an index leave the kernel in place of the constant that it picks. */
void pick_on_host(struct ir_program *program, struct ir_function *function);
/* Brings deltas with the same keys together, so that one lookup serves them. */
void gather_deltas(struct ir_function *function);
/* Moves the sites of user probes to where they are cheapest, given what their handlers read. */
int place_user_sites(struct plan *plan, struct error *error);
