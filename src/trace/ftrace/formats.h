/*
 * The layouts of the kernel's trace events, which perf.data and trace.dat both carry as the text of
 * tracefs's `format` files. Only those that a trace uses are parsed, and only their fields.
 */
#pragma once

#include "trace/reader.h"

struct formats {
    struct trace *trace;
    VEC(struct format) by_id;
    uint32_t commit_size; /* of the word in a ring-buffer page that says how full it is */
};

struct format {
    const char *facility;
    struct cursor text;
};

/* Each takes one part of the tracing data; the bytes must last as long as the trace. */
void formats_read_headers(struct formats *formats, struct cursor *cursor);
void formats_read_ftrace(struct formats *formats, struct cursor *cursor);
void formats_read_events(struct formats *formats, struct cursor *cursor);

/* Fills in a class's names and fields. False if there is no such format. */
bool formats_describe(const struct formats *formats, uint64_t id, struct event_class *class);

/* What tracing data starts with, up to its page size. */
struct tracing_header {
    const char *version;
    bool big_endian;
    uint32_t page_size;
};

struct tracing_header formats_read_start(struct cursor *cursor);
