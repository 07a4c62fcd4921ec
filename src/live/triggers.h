/* The host's handlers that wait for a descriptor, and not for a time. */
#pragma once

#include <poll.h>

#include "opt/plan.h"

typedef VEC(struct pollfd) wait_list; /* on the heap */

/* NULL for any other handler. */
struct probe_trigger *trigger_of(const struct handler *handler);
int triggers_open(const struct plan *plan, struct error *error);
void triggers_close(const struct plan *plan);
/* Adds what they wait for now. */
void triggers_watch(const struct plan *plan, wait_list *waits);
/* After polling those: a handler that is to run, or NULL. Call its trigger's `finish` after it. */
const struct handler *triggers_take(const struct plan *plan, const struct pollfd *polled,
                                    struct error *error);
