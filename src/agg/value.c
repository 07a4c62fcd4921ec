/*
 * What a row holds. A plain value is followed by its stamp. Statistics are the count, and then only
 * the parts that the variable keeps.
 */
#include "agg/histogram.h"
#include "agg/table.h"

struct agg_text {
    uint32_t length, room;
    char bytes[];
};

static uint8_t reserve(struct agg_table *table, bool wanted, uint32_t words)
{
    if (!wanted)
        return 0;
    table->value_words += words;
    return table->value_words - words;
}

void agg_lay_out_value(struct agg_table *table)
{
    const struct ir_var *var = table->var;
    if (var->type.kind != IR_STATS) {
        size_t word = sizeof(union agg_word);
        size_t size = var->type.kind == IR_BYTES ? var->type.size : word;
        table->value_words = align_up(size, word) / word + 1;
        return;
    }
    unsigned parts = var->stats.parts;
    table->value_words = 1;
    table->parts.sum = reserve(table, parts & (IR_PART_SUM | IR_PART_MEAN | IR_PART_VARIANCE), 1);
    table->parts.min = reserve(table, parts & IR_PART_MIN, 1);
    table->parts.max = reserve(table, parts & IR_PART_MAX, 1);
    table->parts.squares = reserve(table, parts & (IR_PART_SQUARES | IR_PART_VARIANCE), 2);
    table->parts.histogram = reserve(table, var->stats.scale != IR_SCALE_NONE, 1);
}

static struct agg_histogram *histogram_of(const struct agg_table *table, const struct agg_row *row)
{
    return table->parts.histogram ? row->words[table->parts.histogram].histogram : NULL;
}

void agg_free_value(const struct agg_table *table, struct agg_row *row)
{
    if (table->var->type.kind == IR_STRING)
        free(row->words[0].text);
    free(histogram_of(table, row));
}

struct datum agg_value(const struct agg_table *table, const struct agg_row *row)
{
    struct ir_type type = table->var->type;
    if (type.kind == IR_BYTES)
        return (struct datum){.bytes = (const char *)row->words, .length = type.size};
    if (type.kind != IR_STRING)
        return (struct datum){.number = row->words[0].number};
    const struct agg_text *text = row->words[0].text;
    return (struct datum){.bytes = text ? text->bytes : "", .length = text ? text->length : 0};
}

char *agg_bytes(struct agg_row *row)
{
    return (char *)row->words;
}

uint64_t *agg_stamp(const struct agg_table *table, struct agg_row *row)
{
    return &row->words[table->value_words - 1].bits;
}

bool agg_erases(const struct agg_table *table, struct datum value)
{
    if (!table->var->zero_deletes)
        return false;
    if (table->var->type.kind == IR_INT)
        return value.number == 0;
    for (uint32_t i = 0; i < value.length; i++)
        if (value.bytes[i])
            return false;
    return true;
}

/* Keeps the room that it has, unless that is too little or far too much. */
static void set_text(struct agg_text **place, struct datum value)
{
    const uint32_t most_spare = 64;
    struct agg_text *old = *place;
    struct agg_text *text = old;
    if (!old || value.length > old->room || old->room - value.length > most_spare) {
        text = xrealloc(NULL, 1, sizeof(*text) + value.length + 1);
        text->room = value.length;
    }
    if (value.length)
        memmove(text->bytes, value.bytes, value.length);
    text->bytes[value.length] = '\0';
    text->length = value.length;
    *place = text;
    if (text != old)
        free(old);
}

static void set_value(struct agg_table *table, struct agg_row *row, struct datum value)
{
    struct ir_type type = table->var->type;
    if (type.kind == IR_INT) {
        agg_retire(table, row);
        row->words[0].number = value.number;
    } else if (type.kind == IR_STRING) {
        set_text(&row->words[0].text, value);
    } else {
        uint32_t length = value.length < type.size ? value.length : type.size;
        if (length)
            memmove(row->words, value.bytes, length);
        memset(agg_bytes(row) + length, 0, type.size - length);
    }
}

void agg_set(struct agg_table *table, struct agg_row *row, struct datum value)
{
    if (agg_erases(table, value))
        agg_remove(table, row);
    else
        set_value(table, row, value);
}

void agg_increase(struct agg_table *table, struct agg_row *row, int64_t amount)
{
    row->words[0].bits += amount;
    table->has_fallen |= amount < 0;
    if (!row->words[0].bits && table->var->zero_deletes)
        agg_remove(table, row);
}

void agg_reset(struct agg_table *table, struct agg_row *row)
{
    if (table->var->type.kind != IR_STATS) {
        set_value(table, row, (struct datum){0});
        return;
    }
    agg_retire(table, row);
    agg_free_value(table, row);
    memset(row->words, 0, table->value_words * sizeof(*row->words));
}

struct agg_summary agg_summary(const struct agg_table *table, const struct agg_row *row)
{
    struct agg_parts at = table->parts;
    struct agg_summary summary = {
        .count = row->words[0].bits,
        .sum = at.sum ? row->words[at.sum].number : 0,
        .min = at.min ? row->words[at.min].number : 0,
        .max = at.max ? row->words[at.max].number : 0,
    };
    if (at.squares)
        memcpy(&summary.squares, &row->words[at.squares], sizeof(summary.squares));
    return summary;
}

static void merge_summary(struct agg_parts at, union agg_word *words,
                          const struct agg_summary *samples)
{
    bool first = words[0].bits == 0;
    words[0].bits += samples->count;
    if (at.sum)
        words[at.sum].bits += samples->sum;
    if (at.min && (first || samples->min < words[at.min].number))
        words[at.min].number = samples->min;
    if (at.max && (first || samples->max > words[at.max].number))
        words[at.max].number = samples->max;
    if (at.squares) {
        unsigned __int128 squares;
        memcpy(&squares, &words[at.squares], sizeof(squares));
        squares += samples->squares;
        memcpy(&words[at.squares], &squares, sizeof(squares));
    }
}

void agg_merge(struct agg_table *table, struct agg_row *row, const struct agg_summary *samples,
               uint32_t bucket, int64_t weight)
{
    table->has_fallen |= table->parts.sum && samples->sum < 0;
    if (samples->count)
        merge_summary(table->parts, row->words, samples);
    if (!table->parts.histogram || !weight)
        return;
    uint32_t bucket_count = ir_bucket_count(&table->var->stats);
    struct agg_histogram **histogram = &row->words[table->parts.histogram].histogram;
    if (bucket < bucket_count)
        *histogram = histogram_add(*histogram, bucket_count, bucket, weight);
}

void agg_summary_add(struct agg_summary *summary, const struct agg_summary *more)
{
    if (!more->count)
        return;
    if (!summary->count || more->min < summary->min)
        summary->min = more->min;
    if (!summary->count || more->max > summary->max)
        summary->max = more->max;
    summary->count += more->count;
    summary->sum = ir_arithmetic(IR_ADD, summary->sum, more->sum);
    summary->squares += more->squares;
}

void agg_add_row(struct agg_table *table, struct agg_row *row, const struct agg_row *other)
{
    if (table->var->type.kind != IR_STATS) {
        row->words[0].bits += other->words[0].bits;
        return;
    }
    struct agg_summary samples = agg_summary(table, other);
    agg_merge(table, row, &samples, 0, 0);
    uint32_t bucket_count = histogram_of(table, other) ? ir_bucket_count(&table->var->stats) : 0;
    for (uint32_t i = 0; i < bucket_count; i++)
        agg_merge(table, row, &(struct agg_summary){0}, i,
                  histogram_weight(histogram_of(table, other), i));
}

void agg_sample(struct agg_table *table, struct agg_row *row, int64_t sample, int64_t weight)
{
    struct agg_summary one = {1, sample, sample, sample, (__int128)sample * sample};
    agg_merge(table, row, &one, ir_bucket_of(&table->var->stats, sample), weight);
}

void agg_buckets(const struct agg_table *table, const struct agg_row *row, int64_t *weights)
{
    histogram_expand(histogram_of(table, row), ir_bucket_count(&table->var->stats), weights);
}

int64_t agg_weight(const struct agg_table *table, const struct agg_row *row)
{
    return histogram_total(histogram_of(table, row), ir_bucket_count(&table->var->stats));
}

/* The sum of the squared distances from the mean. A quotient of it is exact, rounded down. */
static unsigned __int128 spread_of(const struct agg_summary *summary)
{
    unsigned __int128 squared_sum = (__int128)summary->sum * summary->sum;
    unsigned __int128 of_mean = (squared_sum + summary->count - 1) / summary->count;
    return summary->squares > of_mean ? summary->squares - of_mean : 0;
}

int64_t agg_variance(const struct agg_summary *summary)
{
    return summary->count < 2 ? 0 : (int64_t)(spread_of(summary) / (summary->count - 1));
}

static int64_t square_root(unsigned __int128 square)
{
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
        if ((unsigned __int128)(root | bit) * (root | bit) <= square)
            root |= bit;
    return (int64_t)root;
}

int64_t agg_deviation(struct agg_summary samples)
{
    return samples.count ? square_root(spread_of(&samples) / samples.count) : 0;
}

int64_t agg_extract(const struct agg_table *table, const struct agg_row *row, enum ir_part part,
                    int64_t bucket)
{
    struct agg_summary summary = agg_summary(table, row);
    switch (part) {
    case IR_PART_COUNT:
        return (int64_t)summary.count;
    case IR_PART_SUM:
        return summary.sum;
    case IR_PART_MIN:
        return summary.min;
    case IR_PART_MAX:
        return summary.max;
    case IR_PART_SQUARES:
        return (int64_t)(summary.squares >> (bucket == 1 ? 64 : 0));
    case IR_PART_MEAN:
        return ir_arithmetic(IR_SDIV, summary.sum, (int64_t)summary.count);
    case IR_PART_VARIANCE:
        return agg_variance(&summary);
    default:
        if ((uint64_t)bucket >= ir_bucket_count(&table->var->stats))
            return 0;
        return histogram_weight(histogram_of(table, row), bucket);
    }
}
