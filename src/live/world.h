/* The world as a handler on the host sees it: sonde's own process, and the running kernel. */
#pragma once

#include "eval/host.h"
#include "probe/catalogue.h"

/* A question that needs a privilege that sonde lacks sets `error`. */
struct host_world *world_new(struct catalogue *catalogue, struct error *error);
void world_free(struct host_world *operations);
