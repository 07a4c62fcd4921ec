/* Aggregations on the host: their values, their order, and how they are printed. */
#pragma once

#include "lang/d/output/format.h"
#include "lang/d/scope.h"

enum d_function {
    D_COUNT,
    D_SUM,
    D_AVG,
    D_MIN,
    D_MAX,
    D_STDDEV,
    D_QUANTIZE,
    D_LQUANTIZE,
    D_LLQUANTIZE
};

/* An aggregating function with its constant arguments. */
struct d_summary {
    enum d_function function;
    struct ir_stats stats;
    struct {
        const char *name, *mismatch_tag;
        int64_t value;
    } settings[4];
};

struct d_aggregation {
    const char *name;
    struct span span;
    struct d_summary summary;
    d_slots keys;
    struct ir_var *var;
    struct ir_result result;

    int64_t normal; /* what values are divided by when they are shown */
    bool was_printed;
};

typedef VEC(struct d_aggregation *) d_aggregations;

/* What one printa() prints: aggregations with the same keys, side by side. */
struct d_report {
    d_aggregations aggregations;
    const struct d_format *format; /* may be NULL */
};

/* aggregation.c. The first has a report as its detail, the last a list, and the others one. */
d_step_function d_step_printa, d_step_clear, d_step_trunc, d_step_normalize, d_step_print_the_rest;

/* rows.c */

/* One set of keys that some of a report's aggregations have. */
struct d_line {
    int64_t rank;        /* orders it by value, as far as one word can */
    uint64_t key_rank;   /* the same by key */
    struct agg_row *row; /* in the first aggregation that has it, which is number `owner` */
    uint32_t owner;
};

struct d_rows {
    const d_aggregations *aggregations;
    struct agg_table **tables;
    const struct d_options *order;
    VEC(struct d_line) lines;
    struct datum *keys; /* of the line that was last asked about */
    int64_t *weights;   /* room for any one histogram */
};

/* Collects and sorts the lines. Only the options for sorting are read from `order`. */
void d_rows_open(struct d_rows *rows, struct agg_store *store, const d_aggregations *aggregations,
                 const struct d_options *order);
void d_rows_close(struct d_rows *rows);
/* The line's row in one aggregation, or NULL. Leaves its keys in rows->keys. */
struct agg_row *d_row_in(struct d_rows *rows, const struct d_line *line, size_t aggregation);
/* For all but a histogram. A missing row is 0. */
int64_t d_row_value(const struct d_rows *rows, size_t aggregation, const struct agg_row *row);
const int64_t *d_row_weights(struct d_rows *rows, size_t aggregation, const struct agg_row *row);

/* histogram.c */

/* The value that stands for all in a bucket. */
int64_t d_bucket_value(const struct ir_stats *stats, uint32_t bucket);
void d_put_histogram(struct strbuf *out, const struct ir_stats *stats, const int64_t *weights,
                     int64_t normal);
