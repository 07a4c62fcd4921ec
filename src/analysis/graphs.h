/* The flame graphs of a trace: one for each kind of event that has stacks, and one of its time. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/frames.h"
#include "analysis/locks.h"
#include "analysis/system.h"

struct graphs {
    struct observer observer;
    const struct system *system;
    struct frame_reader frames;
    struct arena arena;
    VEC(struct call_tree *) trees;      /* after graphs_finish: those with weight, the best first */
    VEC(struct graph_binding) bindings; /* by class */
    struct call_tree *waits;
    bool waits_have_stacks;
    VEC(struct call_node *) sleeps; /* where each thread went to sleep, by its serial */
    struct recent_stack *recent;
};

/* The kernel's symbols are borrowed, for perf's traces. */
void graphs_start(struct graphs *graphs, struct system *system, struct kallsyms *kallsyms);
/* After system_add. */
void graphs_add(struct graphs *graphs, const struct event *event);
/* After system_finish. */
void graphs_finish(struct graphs *graphs, const struct locks *locks);
void graphs_free(struct graphs *graphs);

/* The time spent waiting for locks, under each one's name. `wanted` may be NULL, for all. */
void graph_locks(struct call_tree *tree, const struct locks *locks,
                 bool (*wanted)(void *data, const struct lock_site *site), void *data);
