/* Records a system, or some of its processes, as a CTF trace. */
#pragma once

#include "live/target.h"

struct catalogue;
struct ir_program;
struct locks;

/* A script that has been compiled, with a catalogue that keeps notes, and has no prologues yet. */
struct record_script {
    struct ir_program *program;
    struct catalogue *catalogue;
    uint64_t identity; /* a hash of its text and arguments; 0 if not all of that is known */
    bool is_lenient;   /* as for stap_add_prologues */
};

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
    bool with_lock_stacks; /* also for those of the kernel's locks that have a name without */
    const struct record_script *script; /* if it is set, only what it needs is recorded */
};

/* Sets `count` to the number of events recorded. */
int record_run(const struct record_options *options, uint64_t *count, struct error *error);
