/*
 * The host's copy of a program's variables: for each, a table of rows in order of insertion. A
 * variable with no keys is a table of at most one row. The store owns all that it returns.
 */
#pragma once

#include "ir/ir.h"

/* Samples, summed up: all of a row's, or some on their way to it. */
struct agg_summary {
    uint64_t count;
    int64_t sum;
    int64_t min, max; /* meaningless while the count is 0 */
    unsigned __int128 squares;
};

struct agg_store;
struct agg_table;
/* Valid until it is removed. */
struct agg_row;

struct agg_store *agg_store_new(const struct ir_program *program);
void agg_store_free(struct agg_store *store);

/* For keys that stand for a function or a module: gives the one number for all that are alike. */
struct agg_likeness {
    int64_t (*of)(void *owner, enum ir_meaning meaning, int64_t key);
    void *owner;
};

void agg_store_liken(struct agg_store *store, struct agg_likeness likeness);

struct agg_table *agg_table_of(struct agg_store *store, const struct ir_var *var);

const struct ir_var *agg_var(const struct agg_table *table);
size_t agg_count(const struct agg_table *table);
/* `keys` has one datum for each key of the variable. Strings go by their `length`, here and below.
 */
struct agg_row *agg_find(struct agg_table *table, const struct datum *keys);
/* The same, but faster, for a variable whose one key is an integer that stands for itself. */
struct agg_row *agg_find_number(struct agg_table *table, int64_t key);
/* Finds the row or adds an empty one. NULL if the variable is at its limit and does not wrap. */
struct agg_row *agg_insert(struct agg_table *table, const struct datum *keys);
void agg_remove(struct agg_table *table, struct agg_row *row);
void agg_remove_all(struct agg_table *table);
/* The oldest row, and the next after a row; NULL at the end. */
struct agg_row *agg_first(const struct agg_table *table);
struct agg_row *agg_next(const struct agg_table *table, const struct agg_row *row);

/* Until each hold is released, removed rows keep their keys and are not freed. */
void agg_hold(struct agg_table *table);
void agg_release(struct agg_table *table);
bool agg_is_removed(const struct agg_row *row);

struct datum agg_key(const struct agg_table *table, const struct agg_row *row, uint32_t index);
/* Fills in one datum for each key. */
void agg_keys(const struct agg_table *table, const struct agg_row *row, struct datum *keys);

/* For a variable that is not of statistics. */
struct datum agg_value(const struct agg_table *table, const struct agg_row *row);
/* These two remove the row if it becomes zero and the variable says so. */
void agg_set(struct agg_table *table, struct agg_row *row, struct datum value);
void agg_increase(struct agg_table *table, struct agg_row *row, int64_t amount);
/* Whether setting this value would remove a row, so that it needs none. */
bool agg_erases(const struct agg_table *table, struct datum value);
/* The value of a variable of bytes, to change in place. */
char *agg_bytes(struct agg_row *row);
/* A word for whoever merges stores that arrive out of order. It starts as 0. */
uint64_t *agg_stamp(const struct agg_table *table, struct agg_row *row);

/* For a variable of statistics. */
void agg_sample(struct agg_table *table, struct agg_row *row, int64_t sample, int64_t weight);
/* Merges samples that all fall in `bucket`, where they weigh `weight` together. */
void agg_merge(struct agg_table *table, struct agg_row *row, const struct agg_summary *samples,
               uint32_t bucket, int64_t weight);
/* Forgets the row's samples, or zeroes its value, and keeps the row. */
void agg_reset(struct agg_table *table, struct agg_row *row);
struct agg_summary agg_summary(const struct agg_table *table, const struct agg_row *row);
void agg_summary_add(struct agg_summary *summary, const struct agg_summary *more);
int64_t agg_variance(const struct agg_summary *summary);
/* Of the whole population, rounded down. */
int64_t agg_deviation(struct agg_summary samples);
/* Of all the row's buckets together. */
int64_t agg_weight(const struct agg_table *table, const struct agg_row *row);
/* Writes ir_bucket_count weights. */
void agg_buckets(const struct agg_table *table, const struct agg_row *row, int64_t *weights);
int64_t agg_extract(const struct agg_table *table, const struct agg_row *row, enum ir_part part,
                    int64_t bucket);
