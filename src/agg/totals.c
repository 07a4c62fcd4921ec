#include "agg/totals.h"

#include "agg/table.h"

struct agg_retirement {
    struct ir_var var; /* the table's, but with the limit of its totals */
    struct agg_totals retired, shown;
};

static struct agg_totals totals_new(const struct ir_var *var)
{
    static const struct agg_likeness none = {0}; /* the keys have been likened already */
    return (struct agg_totals){agg_table_new(var, &none), agg_table_new(var, &none)};
}

void agg_keep_totals(struct agg_table *table, uint32_t limit)
{
    if (table->retirement)
        return;
    struct agg_retirement *kept = table->retirement = xcalloc(1, sizeof(*kept));
    kept->var = *table->var;
    kept->var.limit = limit;
    kept->var.wraps = kept->var.zero_deletes = false;
    kept->retired = totals_new(&kept->var);
    kept->shown = totals_new(&kept->var);
}

void agg_end_totals(struct agg_table *table)
{
    struct agg_retirement *kept = table->retirement;
    if (!kept)
        return;
    agg_table_free(kept->retired.rows);
    agg_table_free(kept->retired.rest);
    agg_table_free(kept->shown.rows);
    agg_table_free(kept->shown.rest);
    free(kept);
    table->retirement = NULL;
}

/* The row of `to` that has the keys of `row`; NULL if `to` is full. */
static struct agg_row *counterpart(struct agg_table *to, const struct agg_row *row)
{
    agg_keys(to, row, to->keys);
    return agg_insert(to, to->keys);
}

static void add_to_rest(struct agg_table *rest, const struct agg_row *row)
{
    agg_add_row(rest, agg_count(rest) ? agg_first(rest) : counterpart(rest, row), row);
}

static void add(struct agg_totals totals, const struct agg_row *row)
{
    struct agg_row *total = counterpart(totals.rows, row);
    if (total)
        agg_add_row(totals.rows, total, row);
    else
        add_to_rest(totals.rest, row);
}

void agg_retire(struct agg_table *table, const struct agg_row *row)
{
    if (table->retirement)
        add(table->retirement->retired, row);
}

/* A key that is shown gets its place among the retired now, lest it fall among the rest later. */
struct agg_totals agg_totals(struct agg_table *table)
{
    struct agg_totals retired = table->retirement->retired;
    struct agg_totals shown = table->retirement->shown;
    agg_remove_all(shown.rows);
    agg_remove_all(shown.rest);
    if (!table->var->key_count)
        agg_insert(retired.rows, NULL);
    for (struct agg_row *row = table->oldest; row; row = row->newer)
        counterpart(retired.rows, row);
    for (struct agg_row *row = retired.rows->oldest; row; row = row->newer)
        add(shown, row);
    if (retired.rest->oldest)
        add_to_rest(shown.rest, retired.rest->oldest);
    for (struct agg_row *row = table->oldest; row; row = row->newer)
        add(shown, row);
    return shown;
}

bool agg_has_fallen(const struct agg_table *table)
{
    return table->has_fallen;
}

void agg_forget_all(struct agg_table *table)
{
    struct agg_retirement *kept = table->retirement;
    table->retirement = NULL;
    agg_remove_all(table);
    table->retirement = kept;
}
