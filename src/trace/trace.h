/* Reads traces as one stream of events in order of time. Their formats are told by their content.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "trace/event.h"

struct trace;

/* A path is a perf.data, a trace.dat, a folder with CTF traces in or under it, or "-". */
struct trace *trace_open(char *const *paths, size_t count, struct error *error);
void trace_close(struct trace *trace);

typedef VEC(const struct event_class *) class_list;

/* Before the first event: the classes that the files say were recorded, by their index. */
const class_list *trace_classes(struct trace *trace);

/* NULL at the end. */
const struct event *trace_next(struct trace *trace);
/* After the end: what was wrong with a file, and where. Its `set` is false if nothing was. */
const struct error *trace_damage(const struct trace *trace);
/* How much has been read, from 0 to 1. */
double trace_progress(const struct trace *trace);
