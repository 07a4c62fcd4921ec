/* How a command says that it has failed, or was misused. */
#pragma once

#include "base/error.h"

enum {
    EXIT_USAGE = 2
};

/* Writes the error to stderr, after whatever stdout still holds. Returns EXIT_FAILURE. */
int cli_fail(const struct error *error);
/* The same, naming the error's tag if it has one. */
int cli_fail_tagged(const struct error *error, bool with_tag);
/* Answers an argument that a command does not take, which may be --help. Returns the status. */
int cli_usage(const char *argument, const char *usage);
/* Says that an option's value is not what it should be. Returns EXIT_USAGE. */
int cli_bad_value(const char *value, const char *expected);
