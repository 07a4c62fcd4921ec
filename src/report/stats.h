/* The report on a system's trace. */
#pragma once

#include "analysis/system.h"
#include "base/strbuf.h"
#include "report/html/page.h"

enum stats_section {
    STATS_SYSTEM,
    STATS_LOSSES,
    STATS_EVENTS,
    STATS_CPUS,
    STATS_PROCESSES,
    STATS_THREADS,
    STATS_SYSCALLS,
    STATS_WAITS,
    STATS_FILES,
    STATS_SOCKETS,
    STATS_SECTIONS,
};

enum {
    STATS_EVERYTHING = (1 << STATS_SECTIONS) - 1
};

/* As its option and its key in JSON spell it. */
const char *stats_section_name(enum stats_section section);

/* `sections` has a bit for each. `most` is how many rows a table may have. */
void stats_print(struct strbuf *out, const struct system *system, unsigned sections, size_t most);
void stats_json(struct strbuf *out, const struct system *system, unsigned sections, size_t most);
void stats_page(struct page *page, const struct system *system, unsigned sections, size_t most);
