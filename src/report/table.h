/* A table of results, for people or as JSON. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/strbuf.h"
#include "base/vec.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_DURATION, /* nanoseconds; people get milliseconds */
    COLUMN_SPAN,     /* nanoseconds; people get the unit that suits each */
    COLUMN_TIME,     /* nanoseconds; people get seconds */
};

struct column {
    const char *key, *title; /* with no title only JSON has it; with neither, it is to sort by */
    enum column_kind kind;
};

/* A zeroed cell is not known: it prints as "-", or as null. */
struct cell {
    bool known;
    union {
        int64_t number;
        const char *text;
    };
};

struct table {
    struct arena *arena;
    const struct column *columns;
    size_t column_count;
    VEC(struct cell *) rows;
    const struct column *sorted_by; /* largest first; may be NULL */
    size_t unlisted;                /* rows that its maker left out */
};

/* A new row of unknown cells. */
struct cell *table_add_row(struct table *table);
/* Largest first. Rows that are equal stay in their order. */
void table_sort(struct table *table, size_t column);

/* Says how many rows there are beyond `most`. */
void table_print(struct strbuf *out, const struct table *table, size_t most);
/* As an array of objects. */
void table_json(struct strbuf *out, const struct table *table, size_t most);

static inline struct cell number_cell(int64_t number)
{
    return (struct cell){true, .number = number};
}

static inline struct cell number_cell_if(bool known, int64_t number)
{
    return (struct cell){known, .number = known ? number : 0};
}

/* Unknown if the text is NULL or empty. */
static inline struct cell text_cell(const char *text)
{
    return (struct cell){text && *text, .text = text};
}
