/*
 * The inside of a table, which store.c (rows and their keys) shares with value.c (what they hold)
 * and totals.c (what they held).
 *
 * A row is one allocation:   older | newer | value_words words | keys
 * An integer key takes 8 bytes, bytes their size, and a string its 32-bit length, itself and a NUL.
 */
#pragma once

#include "agg/store.h"

union agg_word {
    int64_t number;
    uint64_t bits;
    struct agg_text *text;           /* NULL for "" */
    struct agg_histogram *histogram; /* NULL until the first sample */
};

struct agg_row {
    struct agg_row *older, *newer;
    union agg_word words[];
};

/* The word of a row at which each part of statistics stands. 0, the count's, if it is not kept. */
struct agg_parts {
    uint8_t sum, min, max, squares, histogram;
};

struct agg_table {
    const struct ir_var *var;
    const struct agg_likeness *likeness;
    uint32_t value_words;
    struct agg_parts parts;

    struct agg_row *oldest, *newest;
    struct agg_row *recent; /* that agg_find_number last found, or NULL */
    size_t count;
    struct agg_slot *slots; /* the index: open addressing, with linear probing */
    size_t slot_count;      /* a power of two, or 0 */

    struct agg_retirement *retirement; /* NULL unless it keeps totals */
    bool has_fallen;

    unsigned holds;
    struct agg_row *removed; /* while it is held; linked by `newer` */
    struct datum keys[];     /* room to take a row's keys apart */
};

/* Sets `value_words` and `parts`. */
void agg_lay_out_value(struct agg_table *table);
/* Frees what a row's value owns. */
void agg_free_value(const struct agg_table *table, struct agg_row *row);

struct agg_table *agg_table_new(const struct ir_var *var, const struct agg_likeness *likeness);
void agg_table_free(struct agg_table *table);
/* Adds to a row what another has, which is laid out alike. */
void agg_add_row(struct agg_table *table, struct agg_row *row, const struct agg_row *other);
/* Tells the table's totals, if it keeps any, that the row's value is about to go. */
void agg_retire(struct agg_table *table, const struct agg_row *row);
void agg_end_totals(struct agg_table *table);
