/* What the commands that read traces share. */
#pragma once

#include "base/strbuf.h"
#include "cli/outputs.h"
#include "report/html/page.h"
#include "trace/trace.h"

struct reading {
    struct trace *trace;
    int output_fd;
    struct strbuf out;
    bool shows_progress, showed_progress;
    uint32_t until_check; /* events */
    uint64_t next_progress_ns;
    struct error error;
};

/* `output` is a path, or NULL. */
void reading_open(struct reading *reading, char *const *paths, size_t count, const char *output,
                  bool prints_as_it_goes);
/* After the end: says on a page what was wrong with the trace, if anything was. */
void reading_warn(const struct reading *reading, struct page *page);
/* Says what went wrong, if anything did, and returns the command's status. */
int reading_close(struct reading *reading);

/* Writes the output so far, and shows progress. Returns whether to go on. */
bool reading_check(struct reading *reading);

static inline const struct event *reading_next(struct reading *reading)
{
    return reading->until_check-- || reading_check(reading) ? trace_next(reading->trace) : NULL;
}
