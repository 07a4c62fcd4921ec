/*
 * Firings that come from somewhere else than the running kernel, with a clock of their own. The
 * session still runs BEGIN, END and the timers, by that clock, and keeps the ledger.
 */
#pragma once

#include "eval/eval.h"
#include "opt/plan.h"

struct feed {
    /* In place of plan_make. The handlers that it leaves in the plan are the session's to run. */
    int (*plan)(struct feed *feed, struct plan *plan, struct ir_program *program,
                struct error *error);
    /* Comes before any handler runs. */
    void (*start)(struct feed *feed, struct host *host, struct eval *eval);
    /* Runs some firings, none later than `until_ns`. Returns false once there are no more. */
    bool (*advance)(struct feed *feed, uint64_t until_ns);
    void (*run_handler)(struct feed *feed, const struct handler *handler);
    /* Comes after the last handler. */
    void (*finish)(struct feed *feed);
    uint64_t now_ns;
};
