/* The user that a command is run as, where that is not sonde's own. */
#pragma once

#include "base/error.h"

#define ACCOUNT_VARIABLE "SONDE_USER"

/* Makes this process, a child that will run the command, that user's. Returns -1 with errno set. */
int account_assume(const char *user);
/* Whether a user has this name, or else this number. */
int account_check(const char *user, struct error *error);
