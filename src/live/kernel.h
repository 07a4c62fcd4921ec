/* The kernel's side of a run, as the session sees it. Errors go to the host's. */
#pragma once

#include "eval/eval.h"
#include "live/session.h"
#include "opt/plan.h"

struct kernel;

/* Attaches the kernel's handlers, which do nothing until they are armed. */
struct kernel *kernel_open(const struct plan *plan, struct host *host, struct eval *eval,
                           const struct session_options *options);
void kernel_close(struct kernel *kernel);

void kernel_arm(struct kernel *kernel);
/* Disarms the handlers, and brings the host all that they have done. */
void kernel_finish(struct kernel *kernel);
/* Once the results are out: says what they lack. An overload sets the error. */
void kernel_explain_end(struct kernel *kernel);

/* Readable when kernel_collect has something to do. The last two may be -1. */
int kernel_fd(const struct kernel *kernel);
int kernel_news_fd(const struct kernel *kernel);
int kernel_late_fd(const struct kernel *kernel);
/*
 * Merges deltas and runs the actions of records; with `cut`, up to this moment. Returns false once
 * a handler has stopped tracing, or the handlers have been stopped for their cost.
 */
bool kernel_collect(struct kernel *kernel, bool cut);
/* From time to time: attaches again on CPUs that have come online. It may change the last of
 * the descriptors above. */
void kernel_follow_cpus(struct kernel *kernel);
/* Adds what the kernel has lost to the host's counts. */
void kernel_count_losses(struct kernel *kernel);

/* Evaluates a handler of the host, with the shared variables that it uses. */
void kernel_run_on_host(struct kernel *kernel, const struct ir_function *handler);
