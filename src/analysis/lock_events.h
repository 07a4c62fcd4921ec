/* Fills the table of locks from a trace: lockdep's events, the contention events, or sonde's own.
 */
#pragma once

#include "analysis/locks.h"
#include "sym/symbolizer.h"
#include "trace/event.h"

/* Set the first two, and zero the rest. */
struct lock_reader {
    struct locks *locks;
    /* For contention events. It becomes NULL if it turns out to be of another kernel or boot. */
    struct symbolizer *symbolizer;
    bool has_lock_events, has_tried_symbols;
    VEC(struct lock_binding) bindings; /* by class */
    struct dict attempts, sites, broken;
};

void lock_reader_add(struct lock_reader *reader, const struct event *event);
