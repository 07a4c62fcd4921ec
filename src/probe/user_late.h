/*
 * Files that are mapped only after the script has started. Programs cannot change by then, so a
 * pattern that such a file could match is given spare probes beforehand. They have its clauses, but
 * neither names nor sites until a file comes that needs them.
 */
#pragma once

#include "probe/user.h"

enum {
    USER_LATE_NAME_SIZE = 256 /* the room for each part of such a probe's name */
};

/* Whether a probe is still waiting for its name. */
static inline bool user_is_spare(const struct probe *probe)
{
    return probe->sites && probe->sites->may_grow && !probe->sites->list.count;
}

/* Where awaited processes tell of new libraries. NULL if none is awaited. */
const struct probe *user_linker_probe(struct catalogue *catalogue);
/* Whether the process is one of those, and so waits until a new library has its probes. */
bool user_is_held_for_probes(struct catalogue *catalogue, pid_t pid);
bool user_awaits_any_process(struct catalogue *catalogue);

/* What has been done about new files. The lists grow in the catalogue's arena. */
struct arrivals {
    probe_list probes; /* that have new sites */
    uint64_t unplaced; /* those for which no spare was left */
};

/* Looks at what the awaited processes have mapped, and with `everywhere` at all others too. */
void user_look_again(struct catalogue *catalogue, bool everywhere, struct arrivals *arrivals);
/* Looks at one file that some process has mapped. Returns whether that is enough for all others. */
bool user_look_at(struct catalogue *catalogue, pid_t pid, const struct mapping *mapping,
                  struct arrivals *arrivals);
