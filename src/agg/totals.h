/*
 * A table as it would be if the script never cleared, truncated or deleted from it. Whatever leaves
 * the table is retired to a second one, so keeping totals costs an update nothing.
 */
#pragma once

#include "agg/store.h"

/* Both tables last until the next call. */
struct agg_totals {
    struct agg_table *rows; /* the first `limit` keys to have been retired or asked for */
    struct agg_table *rest; /* at most one row, whose keys mean nothing: all the others together */
};

/* For a variable of statistics or of numbers. A limit of 0 is none. */
void agg_keep_totals(struct agg_table *table, uint32_t limit);
struct agg_totals agg_totals(struct agg_table *table);
/* Whether a sum in the table has ever gone down. */
bool agg_has_fallen(const struct agg_table *table);
/* Removes all rows without retiring them, for a table that is about to be filled again. */
void agg_forget_all(struct agg_table *table);
