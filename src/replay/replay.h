/*
 * Runs a script over a trace. It is the feed of a session: each event fires the probes that it
 * stands for, and the trace answers what their handlers ask. What it cannot answer is refused
 * before the run starts.
 */
#pragma once

#include "live/feed.h"

struct replay_options {
    const char *path;
    const char *kallsyms;     /* a copy of the recorded machine's, or NULL */
    const char *advice;       /* how to record what the script needs */
    uint64_t identity;        /* of the script, as in record/record.h */
    uint64_t former_identity; /* under which it may have been recorded too */
    pid_t target;             /* 0 for the process that was recorded */
};

struct replay;

/* From now on the catalogue is that of the recorded machine. The arena must outlive both. */
struct replay *replay_open(struct arena *arena, struct catalogue *catalogue,
                           struct replay_options options, struct error *error);
void replay_close(struct replay *replay);

/* 0 if there is none. */
pid_t replay_target(const struct replay *replay);
/* Comes between the script and its prologues, which the probes in a trace have no need of. */
void replay_claim_probes(struct replay *replay, const struct ir_program *program);
struct feed *replay_feed(struct replay *replay);
