/* The IR interpreter. It has no state outside `struct eval` and the host. */
#pragma once

#include "eval/host.h"

/* Calls nested deeper than this end the run with an error. */
enum {
    EVAL_MAX_DEPTH = 10000
};

struct eval;

struct eval *eval_new(struct host *host);
void eval_free(struct eval *eval);

/*
 * Runs one firing of `host->event`: the function, with fresh IR_FIRING variables. The host counts
 * as one thread. FIRE does not come here, as opt/ turns it into calls. Returns -1, with
 * `host->error`, if the run cannot go on; being interrupted is no error.
 */
int eval_run(struct eval *eval, const struct ir_function *function, const struct datum *args);
