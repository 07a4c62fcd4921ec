/* One run of a script, from its first handler to its last. */
#pragma once

#include "ir/ir.h"
#include "live/target.h"
#include "probe/catalogue.h"

struct feed;
struct watcher;

struct session_options {
    struct target *const *targets; /* released after the start; the run ends when all have ended */
    size_t target_count;
    int output_fd;
    size_t buffer_bytes;        /* for each CPU's records; 0 for the default */
    uint64_t drain_interval_ns; /* how long output may wait in the kernel; 0 for the default */
    uint64_t time_limit_ns;     /* 0 for none */
    bool compile_only;          /* stop after code generation */
    bool list_code;             /* write the optimised IR and the instructions to stderr */
    bool show_verifier_log;
    bool may_overload; /* its handlers may take any share of a CPU */
    /* Told of records that a CPU has dropped, after the actions of those before. May be NULL. */
    void (*on_lost_records)(void *listener, uint32_t cpu, uint64_t count);
    void *listener;
    struct feed *feed;       /* NULL to trace the running kernel */
    struct watcher *watcher; /* may be NULL */
};

struct session_result {
    bool stopped; /* by the script itself, with this status */
    int64_t status;
    bool interrupted; /* by a signal */
};

/*
 * Attaches, runs the clauses of BEGIN, traces until a STOP, a signal or the end of the targets,
 * runs the clauses of END, and says on stderr what was lost.
 */
int session_run(struct ir_program *program, struct catalogue *catalogue,
                const struct session_options *options, struct session_result *result,
                struct error *error);
