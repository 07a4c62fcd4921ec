/* One run of a random program, in a process of its own so that a crash is only a result. */
#pragma once

#include "generate.h"
#include "probe/catalogue.h"

/* The option with which the test starts itself as the traced process. */
#define FIRE_OPTION "fire"

/* What the traced process does. */
void fire_probe(void);
/* Gives this process the name and the memory that programs look at. */
int prepare_process(void);

/*
 * Adds to `transcript` all that must be the same on both executors: the output, the totals of
 * losses, and any error. Returns -1 if the run failed. `list_code` writes the code to stderr.
 */
int trial_run(struct catalogue *catalogue, struct recipe recipe, bool list_code,
              struct strbuf *transcript);
