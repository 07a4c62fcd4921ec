/* The rows of aggregations, joined on their keys and put in DTrace's order. */
#include <endian.h>

#include "lang/d/output/aggregation.h"
#include "report/view.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static const struct ir_stats *stats_of(const struct d_rows *rows, size_t aggregation)
{
    return &rows->aggregations->items[aggregation]->summary.stats;
}

static const d_slots *key_types(const struct d_rows *rows)
{
    return &rows->aggregations->items[0]->keys;
}

struct agg_row *d_row_in(struct d_rows *rows, const struct d_line *line, size_t aggregation)
{
    agg_keys(rows->tables[line->owner], line->row, rows->keys);
    return aggregation == line->owner ? line->row : agg_find(rows->tables[aggregation], rows->keys);
}

int64_t d_row_value(const struct d_rows *rows, size_t aggregation, const struct agg_row *row)
{
    enum ir_measure measure = rows->aggregations->items[aggregation]->result.measure;
    return row ? view_measure(rows->tables[aggregation], row, measure) : 0;
}

const int64_t *d_row_weights(struct d_rows *rows, size_t aggregation, const struct agg_row *row)
{
    if (row)
        agg_buckets(rows->tables[aggregation], row, rows->weights);
    else
        memset(rows->weights, 0, ir_bucket_count(stats_of(rows, aggregation)) * sizeof(int64_t));
    return rows->weights;
}

/* What rows are sorted by. For a histogram it is the sum of its samples. */
static long double total_of(struct d_rows *rows, size_t aggregation, const struct agg_row *row)
{
    const struct ir_stats *stats = stats_of(rows, aggregation);
    if (!stats->scale)
        return d_row_value(rows, aggregation, row);
    const int64_t *weights = d_row_weights(rows, aggregation, row);
    long double total = 0;
    for (uint32_t i = 0, count = ir_bucket_count(stats); i < count; i++)
        if (weights[i])
            total += (long double)weights[i] * d_bucket_value(stats, i);
    return total;
}

static int64_t rank_of(long double total)
{
    return total >= INT64_MAX ? INT64_MAX : total <= INT64_MIN ? INT64_MIN : (int64_t)total;
}

/* Of two histograms with one sum, the one with more zeros is the greater. */
static int64_t zeros_in(const struct d_rows *rows, size_t aggregation, const struct agg_row *row)
{
    const struct ir_stats *stats = stats_of(rows, aggregation);
    if (!stats->scale || !row)
        return 0;
    return agg_extract(rows->tables[aggregation], row, IR_PART_BUCKET, ir_bucket_of(stats, 0));
}

static size_t position(int64_t asked, size_t count)
{
    return (uint64_t)asked < count ? (size_t)asked : 0;
}

/* Integers are in unsigned order, whatever their type. */
static uint64_t key_rank(const struct d_type *type, struct datum key)
{
    uint64_t start = 0;
    if (d_ir_type(type).kind == IR_INT)
        return ir_extended(key.number, type->size, false);
    memcpy(&start, key.bytes, key.length < sizeof(start) ? key.length : sizeof(start));
    return be64toh(start);
}

static int compare_keys(struct d_rows *rows, const struct d_line *a, const struct d_line *b)
{
    const d_slots *types = key_types(rows);
    size_t first = position(rows->order->sort_key_position, types->count);
    int order = ORDER(a->key_rank, b->key_rank);
    for (size_t i = 0; !order && i < types->count; i++) {
        size_t index = (first + i) % types->count;
        const struct d_type *type = types->items[index].type;
        struct datum x = agg_key(rows->tables[a->owner], a->row, index);
        struct datum y = agg_key(rows->tables[b->owner], b->row, index);
        if (d_ir_type(type).kind == IR_INT)
            order = ORDER(key_rank(type, x), key_rank(type, y));
        else if (!(order = memcmp(x.bytes, y.bytes, x.length < y.length ? x.length : y.length)))
            order = ORDER(x.length, y.length);
    }
    return order;
}

static int compare_values(struct d_rows *rows, const struct d_line *a, const struct d_line *b)
{
    size_t count = rows->aggregations->count;
    int order = ORDER(a->rank, b->rank);
    if (order || (count == 1 && !stats_of(rows, 0)->scale))
        return order;
    for (size_t i = 0; !order && i < count; i++) {
        size_t index = (position(rows->order->sort_position, count) + i) % count;
        const struct agg_row *x = d_row_in(rows, a, index);
        const struct agg_row *y = d_row_in(rows, b, index);
        if (i || a->rank == INT64_MAX || a->rank == INT64_MIN) {
            long double totals[] = {total_of(rows, index, x), total_of(rows, index, y)};
            order = ORDER(totals[0], totals[1]);
        }
        if (!order)
            order = ORDER(zeros_in(rows, index, x), zeros_in(rows, index, y));
    }
    return order;
}

static int compare_lines(const void *a, const void *b, void *context)
{
    struct d_rows *rows = context;
    int order = rows->order->sorts_by_key ? 0 : compare_values(rows, a, b);
    if (!order)
        order = compare_keys(rows, a, b);
    return rows->order->sorts_in_reverse ? -order : order;
}

static void add_line(struct d_rows *rows, struct d_line line)
{
    const d_slots *types = key_types(rows);
    size_t sorted = position(rows->order->sort_position, rows->aggregations->count);
    for (size_t earlier = 0; earlier < line.owner; earlier++)
        if (d_row_in(rows, &line, earlier))
            return;
    line.rank = rank_of(total_of(rows, sorted, d_row_in(rows, &line, sorted)));
    if (types->count) {
        size_t first = position(rows->order->sort_key_position, types->count);
        line.key_rank = key_rank(types->items[first].type, rows->keys[first]);
    }
    vec_push(NULL, &rows->lines, line);
}

void d_rows_open(struct d_rows *rows, struct agg_store *store, const d_aggregations *aggregations,
                 const struct d_options *order)
{
    *rows = (struct d_rows){.aggregations = aggregations, .order = order};
    rows->tables = xcalloc(aggregations->count, sizeof(struct agg_table *));
    rows->keys = xcalloc(key_types(rows)->count + 1, sizeof(struct datum));
    uint32_t most_buckets = 1;
    for (size_t i = 0; i < aggregations->count; i++) {
        rows->tables[i] = agg_table_of(store, aggregations->items[i]->var);
        if (ir_bucket_count(stats_of(rows, i)) > most_buckets)
            most_buckets = ir_bucket_count(stats_of(rows, i));
    }
    rows->weights = xcalloc(most_buckets, sizeof(int64_t));
    for (uint32_t i = 0; i < aggregations->count; i++)
        for (struct agg_row *row = agg_first(rows->tables[i]); row;
             row = agg_next(rows->tables[i], row))
            add_line(rows, (struct d_line){.row = row, .owner = i});
    if (rows->lines.count)
        qsort_r(rows->lines.items, rows->lines.count, sizeof(struct d_line), compare_lines, rows);
}

void d_rows_close(struct d_rows *rows)
{
    free(rows->tables);
    free(rows->keys);
    free(rows->weights);
    vec_free(&rows->lines);
}
