/* Reads traces as one stream of events in order of time. Their formats are told by their content.
 */
#pragma once

#include "base/error.h"
#include "trace/event.h"

struct trace;

/* A path is a perf.data, a trace.dat, a folder with CTF traces in or under it, or "-". */
struct trace *trace_open(char *const *paths, size_t count, struct error *error);
void trace_close(struct trace *trace);

/* NULL at the end. */
const struct event *trace_next(struct trace *trace);
/* After the end: what was wrong with a file, and where. Its `set` is false if nothing was. */
const struct error *trace_damage(const struct trace *trace);
/* How much has been read, from 0 to 1. */
double trace_progress(const struct trace *trace);
