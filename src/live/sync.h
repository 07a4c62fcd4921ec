/*
 * Keeps the host's copy of the shared variables in step with the kernel's, around each piece of
 * work on the host. opt/services.c has the rules for merging.
 */
#pragma once

#include "eval/host.h"
#include "live/arrays.h"

struct sync {
    struct host *host;
    const struct plan *plan;
    struct arrays *arrays;
    struct arena arena;  /* from a pull to its push */
    struct copy *copies; /* for each mailbox: what the pull gave */
};

/* `touches` is as opt/reach.h makes it. Errors go to the host's. */
void sync_pull(struct sync *sync, const uint8_t *touches);
void sync_push(struct sync *sync, const uint8_t *touches);
