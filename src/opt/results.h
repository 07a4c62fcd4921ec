/* Lets something other than the script look at its results. This comes before plan_make. */
#pragma once

#include "ir/ir.h"
#include "probe/catalogue.h"

/*
 * The program's results, less those that only carry state from one event to the next, such as the
 * times at which calls began: the host could see those only by making every firing slower.
 */
ir_result_list results_to_show(const struct ir_program *program, struct catalogue *catalogue);
/*
 * Has the action run after all the clauses of END, with these results in the host's store. Returns
 * the function that does so, which the host may also run at any other time.
 */
const struct ir_function *results_add_ending(struct ir_program *program, struct ir_action *action,
                                             const ir_result_list *results);
/* Whether the script only adds to a result or clears it, as far as its text shows. */
bool result_only_grows(const struct ir_program *program, const struct ir_result *result);
