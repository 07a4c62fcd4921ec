/* Writing a script's output to a reader that may be slow, stuck or gone. */
#pragma once

#include "base/error.h"

/*
 * Returns false if nothing more can be written. That is an error unless the reader has closed its
 * pipe. It waits for a reader without limit, but for only a few seconds once a signal insists.
 */
bool outlet_write(int fd, const char *bytes, size_t length, struct error *error);
