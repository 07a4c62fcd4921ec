/* Fills the table of locks from a trace: lockdep's events, the contention events, or sonde's own.
 */
#pragma once

#include "analysis/locks.h"
#include "sym/symbolizer.h"
#include "trace/event.h"

/* Set the first, and zero the rest. */
struct lock_reader {
    struct locks *locks;
    bool has_lock_events;
    VEC(struct lock_binding) bindings;  /* by class */
    VEC(struct nameless_site) nameless; /* those of contention events, which need symbols */
    struct dict attempts, sites, broken;
};

void lock_reader_add(struct lock_reader *reader, const struct event *event);
/* Adds a nameless symbol for each address that needs a name. Returns whether there is one. */
bool lock_reader_list_addresses(const struct lock_reader *reader, kernel_symbols *symbols);
/* Names what is nameless. Returns false if the symbols are of another kernel or boot. */
bool lock_reader_finish(struct lock_reader *reader, struct symbolizer *symbolizer);
