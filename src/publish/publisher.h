/* Ties JSON, metrics and a page to a run. */
#pragma once

#include "eval/watcher.h"
#include "probe/catalogue.h"

struct page;
struct publisher;

/* Comes before plan_make. `metrics_address` and `html`, which has been begun, may be NULL. */
struct publisher *publisher_new(struct ir_program *program, struct catalogue *catalogue, bool json,
                                const char *metrics_address, struct page *html,
                                struct error *error);
void publisher_free(struct publisher *publisher);
struct watcher *publisher_watcher(struct publisher *publisher);
