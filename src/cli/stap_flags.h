/* The command line of sonde stap. */
#pragma once

#include "cli/script.h"
#include "lang/stap/stap.h"

enum pass {
    PASS_PARSE = 1,
    PASS_CHECK,
    PASS_LOWER,
    PASS_GENERATE,
    PASS_RUN,
};

struct stap_invocation {
    struct arena arena;
    struct stap_options options;
    struct script_flags shared;
    struct session_options session;
    const char *script, *listed, *command;
    bool list_variables, refuses_warnings, done;
    int64_t last_pass, pid;
    int verbosity;
    uint64_t pass_start_ns;

    struct catalogue *catalogue;
    struct target *target;
    struct error error;
};

/* Leaves `optind` at the first word that is no flag. --help and --version set `done`. */
int stap_take_flags(struct stap_invocation *in, int argc, char **argv);
