/*
 * Stops a script whose handlers take too much of a CPU. It has a thread of its own, and disarms the
 * handlers itself, so that it works while the rest of sonde is starved or waits for a reader.
 */
#pragma once

#include "live/loader.h"

/* It may hold the limit, in percent of a CPU. */
#define OVERLOAD_VARIABLE "SONDE_MAX_CPU"

struct overload;

/* Returns the limit that a text states, or -1. */
int overload_read_limit(const char *text, struct error *error);

/* Returns NULL, with no error, if the limit is 100%. The others accept that NULL. */
struct overload *overload_watch(struct loaded *loaded, struct error *error);
void overload_free(struct overload *overload);

/* Returns whether it has stopped the script. If so, `error` says why. */
bool overload_has_stopped(const struct overload *overload, struct error *error);
