/* Opens the files that commands write, and keeps them from destroying what the commands read. */
#pragma once

#include "base/output.h"
#include "live/target.h"

/* Refuses a path that is one of the inputs, or that would become part of one. */
int spare_inputs(const char *path, char *const *inputs, size_t count, struct error *error);
/* As output_open, after that check. It does nothing if `path` is NULL, or `error` is set. */
int cli_open_output(struct output *output, const char *path, char *const *inputs, size_t count,
                    struct error *error);

/*
 * Returns the standard output under another number. What commands print that are started after this
 * goes to the standard error.
 */
int cli_take_stdout(void);
/* As target_start. If the standard output `is_taken`, the command gets the standard error for it.
 */
struct target *cli_start_command(char *const *command, bool is_taken, struct error *error);
