/* Ties JSON and metrics to a run. */
#pragma once

#include "eval/watcher.h"
#include "probe/catalogue.h"

struct publisher;

/* Comes before plan_make. `metrics_address` may be NULL. */
struct publisher *publisher_new(struct ir_program *program, struct catalogue *catalogue, bool json,
                                const char *metrics_address, struct error *error);
void publisher_free(struct publisher *publisher);
struct watcher *publisher_watcher(struct publisher *publisher);
