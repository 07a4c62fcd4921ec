/* What the two halves of the trace.dat reader share: the file's headers, and each CPU's pages. */
#pragma once

#include "trace/ftrace/formats.h"

struct tracedat {
    struct trace *trace;
    struct input *input;
    struct trace_facts *facts;
    struct formats formats;
    VEC(const struct event_class *) classes; /* by id, as they are met */
    enum {
        COMPRESSION_NONE,
        COMPRESSION_ZSTD,
        COMPRESSION_ZLIB
    } compression;
    uint32_t tsc_multiplier, tsc_shift; /* for a clock that counts cycles */
    int64_t offset_ns;
    struct dict dropped; /* by CPU: how many events were lost that no page tells of */
};

/* The pages of one CPU of one buffer. */
struct cpu_data {
    uint32_t cpu, page_size;
    uint64_t offset, size;
    bool compressed;
};

void tracedat_add_cpu(struct tracedat *file, struct cpu_data data);
/* Takes the two sizes and the bytes of a compressed block, and puts what they stand for in `out`.
 */
bool tracedat_inflate(const struct tracedat *file, struct cursor *cursor, struct strbuf *out);
