/* The process that a run is about: a command that sonde starts, or one that was running already. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct target;

/* Starts the command, and holds it at its first instruction after exec. */
struct target *target_start(char *const *argv, struct error *error);
/* The same for a command line: split as a shell would split it, or run by sh if it needs one. */
struct target *target_start_line(const char *line, struct error *error);
/* The two halves of that. Between them the process is held before its exec. */
struct target *target_prepare_line(const char *line, struct error *error);
int target_execute(struct target *target, struct error *error);
struct target *target_grab(pid_t pid, struct error *error);

pid_t target_pid(const struct target *target);
/* Lets a command that is held after exec run untraced to its main function, and holds it there. */
void target_run_to_main(struct target *target);
/* Lets a held command run. It fails only if the command was still to be executed. */
int target_release(struct target *target, struct error *error);
/* A descriptor that becomes readable when the process has ended. */
int target_fd(const struct target *target);
bool target_has_ended(const struct target *target);
/* Once it has ended: its wait status, or 0 if it is not sonde's child. */
int target_wait(struct target *target);
/* Ends a command that sonde started, if it still runs. A grabbed process is left alone. */
void target_free(struct target *target);
