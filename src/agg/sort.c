#include "agg/sort.h"

/* What a row is sorted by is worked out once, not for each comparison. */
struct ranked {
    struct datum rank;
    size_t position;
};

struct ranking {
    struct ir_type type;
    bool descending;
};

int agg_compare(struct ir_type type, struct datum a, struct datum b)
{
    if (type.kind == IR_INT && type.is_signed)
        return (a.number > b.number) - (a.number < b.number);
    if (type.kind == IR_INT)
        return ((uint64_t)a.number > (uint64_t)b.number) -
               ((uint64_t)a.number < (uint64_t)b.number);
    uint32_t common = a.length < b.length ? a.length : b.length;
    int difference = common ? memcmp(a.bytes, b.bytes, common) : 0;
    return difference ? difference : (a.length > b.length) - (a.length < b.length);
}

static int compare_ranked(const void *left, const void *right, void *context)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    const struct ranking *ranking = context;
    int difference = ranking->descending ? agg_compare(ranking->type, b->rank, a->rank)
                                         : agg_compare(ranking->type, a->rank, b->rank);
    return difference ? difference : (a->position > b->position) - (a->position < b->position);
}

static struct ir_type type_of_rank(const struct ir_var *var, struct ir_order order)
{
    if (order.by == IR_BY_KEY)
        return var->keys[order.key];
    return var->type.kind == IR_STATS ? IR_I64 : var->type;
}

static struct datum rank_of(const struct agg_table *table, const struct agg_row *row,
                            struct ir_order order)
{
    if (order.by == IR_BY_KEY)
        return agg_key(table, row, order.key);
    if (agg_var(table)->type.kind == IR_STATS)
        return (struct datum){.number = agg_extract(table, row, order.part, 0)};
    return agg_value(table, row);
}

void agg_sort(const struct agg_table *table, struct agg_row **rows, size_t count,
              struct ir_order order)
{
    if (order.by == IR_BY_INSERTION || count < 2)
        return;
    struct ranked *ranked = xcalloc(count, sizeof(*ranked));
    for (size_t i = 0; i < count; i++)
        ranked[i] = (struct ranked){rank_of(table, rows[i], order), i};
    struct ranking ranking = {type_of_rank(agg_var(table), order), order.descending};
    qsort_r(ranked, count, sizeof(*ranked), compare_ranked, &ranking);

    struct agg_row **unsorted = xcalloc(count, sizeof(struct agg_row *));
    memcpy(unsorted, rows, count * sizeof(struct agg_row *));
    for (size_t i = 0; i < count; i++)
        rows[i] = unsorted[ranked[i].position];
    free(unsorted);
    free(ranked);
}
