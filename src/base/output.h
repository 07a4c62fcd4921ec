/*
 * A file that is written whole or not at all: it gets its name, in place of any file that had it,
 * only once all of it is on the disk. A device, a pipe and "-" are written as they go.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* A zeroed one is closed. */
struct output {
    const char *path; /* as it was given, and borrowed; NULL while it is closed */
    struct strbuf buffer;
    int fd;
    struct strbuf target; /* the path to replace, past any links; empty for a stream */
    struct strbuf draft;  /* the name that it has meanwhile; empty while it has none */
};

int output_open(struct output *output, const char *path, struct error *error);
/* Writes the buffer and empties it, if it has grown large. */
int output_spill(struct output *output, struct error *error);
/* Keeps the file only if `error` is not set, before or by this. It may be closed already. */
int output_close(struct output *output, struct error *error);
/* Closes it, if it is not closed, and does not keep the file. */
void output_abandon(struct output *output);

/* Adds the path with no links in it to an empty `out`. Its last part need not exist. */
bool path_resolve(const char *path, struct strbuf *out);
/* Whether the two paths lead to one file, or would if it were there. */
bool paths_meet(const char *path, const char *other);
/* `path` may be NULL. */
bool path_is_stdout(const char *path);
