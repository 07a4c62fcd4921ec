/*
 * A lane for each CPU and thread of a system, in a fixed number of bytes however long the trace is.
 * The busiest lanes give up detail first.
 *
 * A span's cause is 1 + a place in `causes`, or 0. So is its subject, but in one of the system's
 * lists: on a CPU's lane that of threads; on a thread's lane that of waits while it waits, and else
 * that of CPUs.
 */
#pragma once

#include "analysis/lane.h"

/* The part of a trace that is wanted. */
struct window {
    int64_t begin_ns, end_ns;
};

/* Lanes that share some bytes. Each may have the root of `share` times its number of pieces. */
struct lane_pool {
    VEC(struct lane *) lanes; /* by a CPU's number or a thread's serial; NULL for an empty one */
    size_t bytes, budget;
    double share;
};

struct timeline {
    struct observer observer;
    const struct system *system;
    struct window window;
    struct arena arena;
    struct lane_pool cpus, threads;
    struct lane_pool undecided; /* for each CPU, the spans from the first whose mode is not known */
    VEC(const char *) causes;
    struct dict cause_numbers;
};

/* Its lanes will take about `bytes` at most. */
void timeline_start(struct timeline *timeline, struct system *system, struct window window,
                    size_t bytes);
/* After system_finish. It closes the lanes, and narrows the window to the trace. */
void timeline_finish(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
