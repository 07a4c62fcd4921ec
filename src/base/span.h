/* Places in a script. A span travels from token to instruction, so that any stage can point. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/strbuf.h"

struct source {
    const char *name;
    const char *text; /* NUL-terminated, with no NUL inside */
    uint32_t length;
    bool is_generated; /* by sonde, so its lines would tell a user nothing */
};

/* The bytes [start, end) of a source. A zeroed span is nowhere. */
struct span {
    const struct source *source;
    uint32_t start, end;
};

struct position {
    uint32_t line, column; /* from 1; columns count characters */
};

/* From the start of `first` to the end of `last`; just `first` if they are in different sources. */
struct span span_join(struct span first, struct span last);
struct position span_position(struct span span);
/* Adds "FILE:LINE:COLUMN". */
void span_add_location(struct strbuf *out, struct span span);
/* Adds two lines: the one that the span starts in, and a caret under the span. */
void span_add_excerpt(struct strbuf *out, struct span span);
