/*
 * A system's trace in Perfetto's protobuf format, written as it is read. Switches and wake-ups go
 * as ftrace events, from which Perfetto makes its own tracks of CPUs and thread states. System
 * calls, waits and interrupts go as slices, and other events as instants with their fields.
 */
#pragma once

#include "analysis/timeline.h"

struct perfetto {
    struct observer observer;
    const struct system *system;
    struct window window;
    struct strbuf *out;
    struct arena arena;
    VEC(struct cpu_track) cpus;
    VEC(struct thread_track) threads; /* by serial */
    VEC(struct instant_class) classes;
    struct strbuf text;
};

/* The caller may empty `out` between events. */
void perfetto_start(struct perfetto *perfetto, struct system *system, struct window window,
                    struct strbuf *out);
/* After system_add. */
void perfetto_add(struct perfetto *perfetto, const struct event *event);
void perfetto_free(struct perfetto *perfetto);
