/* Probes as a command line names them. */
#pragma once

#include "probe/catalogue.h"

/*
 * As in D, missing parts are those on the left. But a lone word may stand for any one part. Finding
 * none is an error.
 */
int catalogue_search(struct arena *arena, struct catalogue *catalogue, const char *text,
                     probe_list *found, struct error *error);
