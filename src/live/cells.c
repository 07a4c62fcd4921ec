#include "live/cells.h"

#include "ebpf/layout.h"

struct agg_summary cell_summary(const struct ir_stats *stats, const char *cell)
{
    struct ir_cell parts = ir_cell_of(stats);
    const int64_t *words = (const int64_t *)cell;
    struct agg_summary summary = {
        .count = words[0],
        .sum = parts.sum ? words[parts.sum / 8] : 0,
        .min = parts.min ? words[parts.min / 8] ^ CELL_MIN_BIAS : 0,
        .max = parts.max ? words[parts.max / 8] ^ CELL_MAX_BIAS : 0,
    };
    if (parts.squares)
        memcpy(&summary.squares, cell + parts.squares, sizeof(summary.squares));
    return summary;
}

struct datum stored_datum(struct ir_type type, char *stored)
{
    if (type.kind == IR_INT)
        return (struct datum){.number = *(const int64_t *)stored};
    if (type.kind == IR_STRING)
        stored[type.size - 1] = '\0'; /* a racing handler may have been writing it */
    return (struct datum){0, stored, type.kind == IR_STRING ? strlen(stored) : type.size};
}

void store_datum(struct ir_type type, struct datum datum, char *stored)
{
    memset(stored, 0, stored_size(type));
    if (type.kind == IR_INT)
        memcpy(stored, &datum.number, sizeof(datum.number));
    else if (datum.length)
        memcpy(stored, datum.bytes, datum.length);
}

void row_from_stored(struct agg_table *table, const struct ir_var *var, struct agg_row *row,
                     char *stored)
{
    if (var->type.kind != IR_STATS) {
        agg_set(table, row, stored_datum(var->type, stored));
        return;
    }
    struct agg_summary summary = cell_summary(&var->stats, stored);
    agg_merge(table, row, &summary, 0, 0);
    const int64_t *weights = (const int64_t *)(stored + ir_cell_of(&var->stats).size);
    for (uint32_t i = 0; i < ir_bucket_count(&var->stats); i++)
        if (weights[i])
            agg_merge(table, row, &(struct agg_summary){0}, i, weights[i]);
}

void row_to_stored(const struct agg_table *table, const struct ir_var *var,
                   const struct agg_row *row, char *stored)
{
    if (var->type.kind != IR_STATS) {
        store_datum(var->type, agg_value(table, row), stored);
        return;
    }
    struct ir_cell parts = ir_cell_of(&var->stats);
    struct agg_summary summary = agg_summary(table, row);
    int64_t *words = (int64_t *)stored;
    if (!summary.count)
        return;
    /* A part that is left out has offset 0, which the count then takes. */
    words[parts.sum / 8] = summary.sum;
    words[parts.min / 8] = summary.min ^ CELL_MIN_BIAS;
    words[parts.max / 8] = summary.max ^ CELL_MAX_BIAS;
    words[0] = (int64_t)summary.count;
    if (parts.squares)
        memcpy(stored + parts.squares, &summary.squares, sizeof(summary.squares));
    if (ir_bucket_count(&var->stats))
        agg_buckets(table, row, words + parts.size / 8);
}
