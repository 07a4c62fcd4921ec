/* Chooses events by name, process, CPU and time. */
#pragma once

#include "analysis/system.h"

/* An event must pass each test that is given. A mark for lost events need only pass the last two.
 */
struct filter {
    struct arena arena;
    VEC(const char *) patterns; /* shell patterns, for "facility.event" or for the event alone */
    VEC(int32_t) pids;          /* of processes or of threads */
    VEC(int32_t) cpus;
    int64_t begin_ns, end_ns;
    VEC(int8_t) verdicts; /* for each class: 1 if it matches, -1 if not, 0 if it has not been met */
};

/* `system` has seen the event, if there are `pids`: it knows what runs where a trace does not say.
 */
bool filter_passes(struct filter *filter, const struct event *event, const struct system *system);
