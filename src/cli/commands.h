/* The commands. Each is given its own name as argv[0], and returns a status. */
#pragma once

#include "cli/failure.h"
#include "cli/venue.h"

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
int cli_record(struct record_options options, pid_t pid, char *const *command, bool takes_stdout);
