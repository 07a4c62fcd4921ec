/* What the evaluator and the actions of a script can reach. The caller owns all of it. */
#pragma once

#include <signal.h>

#include "agg/store.h"
#include "base/error.h"

struct host;
struct json_lines;
struct symbolizer;

/* Where a firing came from: live, the host's own timers, or a recording. */
struct host_event {
    uint32_t probe;
    uint32_t cpu;
    uint64_t time_ns;
};

/* How the evaluator learns about the world. */
struct host_world {
    /* Any context but PROBE, CPU and STOPPED. `out` comes in with operand `a`, or a stack's room.
     */
    void (*context)(struct host_world *world, enum ir_context context, uint32_t number,
                    struct datum *out);
    /* Returns -1 unless all the bytes could be read. */
    int (*read)(struct host_world *world, enum ir_space space, uint64_t address, void *bytes,
                size_t length);
    /* The place of a user address. NULL if each is its own. */
    uint64_t (*locate)(struct host_world *world, uint64_t address);
};

/* Something to do once the first `after` bytes of the output have been written. */
struct host_errand {
    size_t after;
    void (*run)(struct host_errand *errand);
};

struct host {
    const struct ir_program *program;
    struct agg_store *store;
    struct host_world *world;
    struct symbolizer *symbolizer;
    struct host_event event;

    struct strbuf out; /* the script's output, not yet written */
    bool escapes;      /* it goes to a terminal, so traced text must pass through escape_controls */
    /* Writes `out`. Call it before writing anywhere else, and now and then in a long report. */
    void (*flush)(struct host *host);
    /* While BEGIN runs the probes are not live, so what they should see waits for the next flush.
     */
    bool is_beginning;
    VEC(struct host_errand *) errands;
    /* Both are NULL unless the output is to be JSON: see publish/json.h. */
    struct json_lines *json;
    void (*after_action)(struct host *host);

    uint64_t *losses; /* for each of the program's kinds */
    uint64_t *drops;  /* for each variable: elements that it had no room for */
    uint64_t *said; /* for each of both in turn: how many have been reported, and taken from them */

    bool ending;    /* the handlers of the end are running: a STOP replaces the status */
    bool signalled; /* a signal ended the run */
    bool stopped;
    int64_t status;
    /* While it is not 0, the evaluator gives up at its next backward jump or call. */
    const volatile sig_atomic_t *interrupted;
    /* Set by a world that does not have what it was asked for: the firing goes no further. */
    bool gives_up;
    struct error error;
};
