/* Putting values, and the rows of a table, in order. */
#pragma once

#include "agg/store.h"

/* Below, at or above 0, as strcmp. Integers go by the type's sign, the rest by unsigned bytes. */
int agg_compare(struct ir_type type, struct datum a, struct datum b);
/* Rows that tie stay as they stand, also when the order is descending. */
void agg_sort(const struct agg_table *table, struct agg_row **rows, size_t count,
              struct ir_order order);
