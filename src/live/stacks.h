/* The host's side of ebpf/unwinder.h: it learns of files, loads their tables and unwinds copies. */
#pragma once

#include "live/loader.h"
#include "sym/symbolizer.h"

struct stacks;

/* For an image whose layout has an unwinder. */
struct stacks *stacks_open(struct loaded *loaded, struct symbolizer *symbolizer,
                           struct error *error);
void stacks_close(struct stacks *stacks);

/* Loads the tables of what a process has mapped. Only before the handlers are armed. */
void stacks_prepare_for(struct stacks *stacks, pid_t pid);

/* Readable when stacks_collect has something to do. */
int stacks_fd(const struct stacks *stacks);
/* Takes in all the news that has been sent so far. */
void stacks_collect(struct stacks *stacks);
