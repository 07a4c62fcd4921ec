/*
 * A script's results, whatever its language, as the formats for other programs need them: keys with
 * their symbols and stacks resolved, and a value or buckets with their bounds. One row is resolved
 * at a time, so a view takes little memory however large its table.
 *
 * All text here may have been traced, and may hold any byte.
 */
#pragma once

#include "agg/store.h"
#include "sym/symbolizer.h"

struct view_value {
    enum {
        VIEW_SIGNED,
        VIEW_UNSIGNED,
        VIEW_TEXT, /* a symbol too, by its name */
        VIEW_BYTES,
        VIEW_STACK,
    } kind;
    int64_t number;
    const char *bytes; /* of text or bytes */
    size_t length;
    struct frames frames; /* of a stack, innermost first: symbolizer_name names them */
};

/* The samples from `least` to `most`, both included. */
struct view_bucket {
    int64_t least, most;
    int64_t count;
};

typedef VEC(struct view_bucket) view_buckets;

struct view_row {
    struct view_value *keys;
    int64_t value;              /* as the result's measure says */
    struct agg_summary summary; /* of statistics: the parts that the variable keeps */
    view_buckets buckets;       /* those that are not empty, in rising order */
};

struct view {
    const struct ir_result *result;
    const char *name;       /* with no @ */
    const char **key_names; /* identifiers, no two alike */
    uint32_t key_count;
    int64_t divisor; /* people are shown each value and each bucket's count divided by this */

    /* The rest is the view's own. */
    struct agg_table *table;
    struct symbolizer *symbolizer;
    struct arena arena, row_arena;
    struct view_row row;
    int64_t *weights;
    VEC(struct ranked_row) order;
    size_t passed;
};

/* `table` has the result's rows, and must not change while the view is open. */
void view_open(struct view *view, const struct ir_result *result, struct agg_table *table,
               struct symbolizer *symbolizer);
void view_close(struct view *view);
/* The rows in turn, the greatest value first; NULL at the end. Each lasts until the next. */
const struct view_row *view_next(struct view *view);
void view_rewind(struct view *view);
/* For a caller with an order of its own. */
const struct view_row *view_row(struct view *view, const struct agg_row *row);

/* Resolves a value that is not in a table. The result lasts as long as `arena` and `value`. */
struct view_value view_resolve(struct arena *arena, struct symbolizer *symbolizer,
                               struct ir_type type, bool is_place, struct datum value);
/* Adds module`function+0xoffset, or as much of that as `meaning` asks for. */
void view_add_place(struct strbuf *out, struct place_name name, enum ir_meaning meaning);
/* Adds a key as text, and a stack as a folded one. */
void view_add_text(struct strbuf *text, const struct view *view, const struct view_value *key);
/* Adds the buckets that are not empty, of ir_bucket_count weights, on the heap. */
void view_add_buckets(view_buckets *buckets, const struct ir_stats *stats, const int64_t *weights);
/* What a row's value is, for a measure. */
int64_t view_measure(const struct agg_table *table, const struct agg_row *row,
                     enum ir_measure measure);
const char *view_measure_name(enum ir_measure measure);
