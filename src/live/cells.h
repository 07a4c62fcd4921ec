/* Values as the kernel stores them, to and from the rows of the host's store. */
#pragma once

#include "agg/store.h"

struct agg_summary cell_summary(const struct ir_stats *stats, const char *cell);

/* It points into `stored`, where a string need not be padded. */
struct datum stored_datum(struct ir_type type, char *stored);
/* Fills all of stored_size(type). */
void store_datum(struct ir_type type, struct datum datum, char *stored);

/* The row is empty before. */
void row_from_stored(struct agg_table *table, const struct ir_var *var, struct agg_row *row,
                     char *stored);
/* `stored` is zeroed before. */
void row_to_stored(const struct agg_table *table, const struct ir_var *var,
                   const struct agg_row *row, char *stored);
