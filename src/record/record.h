/* Records a system, or some of its processes, as a CTF trace. */
#pragma once

#include "live/target.h"

struct locks;

struct record_options {
    const char *folder;    /* NULL only with `locks` */
    struct target *target; /* NULL for none; the recording ends when it does */
    bool whole_system;     /* else the target and its descendants */
    bool with_defaults, with_stacks;
    char *const *patterns; /* of more probes, as D describes them */
    size_t pattern_count;
    size_t buffer_size;     /* for each CPU; 0 for the default */
    size_t ring_size;       /* 0 unless it is a flight recorder, which SIGUSR1 makes write */
    uint64_t time_limit_ns; /* 0 for none */
    /* If it is set, waits for locks are traced. With no folder, they are summed up in it. */
    struct locks *locks;
    bool with_holds;
};

/* Sets `count` to the number of events recorded. */
int record_run(const struct record_options *options, uint64_t *count, struct error *error);
