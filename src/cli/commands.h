/* The commands, and what they share. Each is given its own name as argv[0], and returns a status.
 */
#pragma once

#include "base/error.h"
#include "cli/venue.h"

enum {
    EXIT_USAGE = 2
};

int cmd_doctor(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_lock(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_stats(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_dtrace(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_stap(int argc, char **argv);

/* The script commands, as other commands call them. */
int run_for(int argc, char **argv, struct script_caller caller);
int dtrace_for(int argc, char **argv, struct script_caller caller);
int stap_for(int argc, char **argv, struct script_caller caller);

/* As record_run, and says what it has written. */
int cli_write_trace(const struct record_options *options, struct error *error);
/* Records the command, if there is one, or else the process `pid`, if that is not 0. */
int cli_record(struct record_options options, pid_t pid, char *const *command);

/* Writes the error to stderr, after whatever stdout still holds. Returns EXIT_FAILURE. */
int cli_fail(const struct error *error);
/* The same, naming the error's tag if it has one. */
int cli_fail_tagged(const struct error *error, bool with_tag);
/* Answers an argument that a command does not take, which may be --help. Returns the status. */
int cli_usage(const char *argument, const char *usage);
/* Says that an option's value is not what it should be. Returns EXIT_USAGE. */
int cli_bad_value(const char *value, const char *expected);
