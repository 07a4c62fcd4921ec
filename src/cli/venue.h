/* Where a script runs: on the running kernel, on a trace, or into one. */
#pragma once

#include "live/session.h"
#include "record/record.h"

/* How a script's command was reached, if not from the command line. */
struct script_caller {
    const char *spelling; /* the words that `sonde record --for` takes for this script */
    const struct record_options *recording;
    /* The file that `sonde run` has read, which may be a pipe. */
    const char *path;
    const struct source *source;
};

/* A zeroed one, with its arena, is the running kernel. */
struct venue {
    struct arena *arena;
    struct script_caller caller;
    const char *from, *kallsyms;
    bool is_lenient; /* as for stap_add_prologues */
    uint64_t identity;
    bool has_unseen_text; /* such as headers, which its identity leaves out */
    struct replay *replay;
};

/* Takes one of the texts that make the script what it is: its source, its arguments. */
void venue_identify(struct venue *venue, const char *text);
/* Fails if a command is to be started for a replay. */
int venue_allow_command(const struct venue *venue, struct error *error);

/*
 * Comes before the script is compiled, which has `argv` for its command line. If `target` is 0, it
 * may be given the process that is, or was, recorded.
 */
int venue_open(struct venue *venue, struct catalogue *catalogue, char **argv, pid_t *target,
               struct error *error);
/* Comes after, and adds the prologues that the program needs there. */
int venue_complete(struct venue *venue, struct ir_program *program, struct catalogue *catalogue,
                   struct error *error);
/* As session_run. */
int venue_run(struct venue *venue, struct ir_program *program, struct catalogue *catalogue,
              struct session_options *session, struct session_result *result, struct error *error);
void venue_close(struct venue *venue);
