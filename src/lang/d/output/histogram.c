/*
 * The histograms of quantize(), lquantize() and llquantize(). The last has bounds that mirror each
 * other around one bucket in the middle.
 */
#include "lang/d/output/aggregation.h"

enum {
    BAR_WIDTH = 40,
    LABEL_WIDTH = 16,
};

struct scale {
    long double total; /* of the weights, without their signs */
    bool has_positive, has_negative;
};

int64_t d_bucket_value(const struct ir_stats *stats, uint32_t bucket)
{
    if (stats->scale == IR_SCALE_LINEAR)
        return bucket ? stats->base + (bucket - 1) * stats->step : stats->base - 1;
    if (stats->scale == IR_SCALE_BOUNDS) {
        if (bucket == stats->levels / 2)
            return 0;
        return bucket < stats->levels / 2 ? stats->bounds[bucket] - 1 : stats->bounds[bucket - 1];
    }
    if (bucket < IR_POWER_ZERO_BUCKET)
        return -(INT64_C(1) << (IR_POWER_ZERO_BUCKET - 1 - bucket));
    return bucket == IR_POWER_ZERO_BUCKET ? 0 : INT64_C(1) << (bucket - IR_POWER_ZERO_BUCKET - 1);
}

static void put_label(struct strbuf *out, const struct ir_stats *stats, uint32_t bucket)
{
    int64_t value = d_bucket_value(stats, bucket);
    const char *prefix = "";
    if (stats->scale != IR_SCALE_POWER && bucket == ir_bucket_count(stats) - 1) {
        prefix = ">= ";
    } else if (stats->scale == IR_SCALE_LINEAR && bucket == 0) {
        prefix = "< ";
        value = stats->base;
    } else if (stats->scale == IR_SCALE_BOUNDS && bucket == 0) {
        prefix = "<= ";
    } else if (stats->scale == IR_SCALE_BOUNDS && !value && stats->bounds[bucket] > 1) {
        prefix = "abs() < ";
        value = stats->bounds[bucket];
    }
    size_t length = strlen(prefix) + 1 + (value < 0);
    for (int64_t rest = value / 10; rest; rest /= 10)
        length++;
    strbuf_repeat(out, ' ', length < LABEL_WIDTH ? LABEL_WIDTH - length : 0);
    strbuf_puts(out, prefix);
    d_put_number(out, value, true, 0);
    strbuf_putc(out, ' ');
}

/* Negative weights grow to the left of the axis; where there are both kinds, it is in the middle.
 */
static void put_bar(struct strbuf *out, const struct scale *scale, int64_t weight)
{
    size_t left = !scale->has_negative ? 0 : scale->has_positive ? BAR_WIDTH / 2 : BAR_WIDTH;
    size_t right = BAR_WIDTH - left;
    long double size = weight < 0 ? -(long double)weight : weight;
    size_t length = weight ? (size_t)(size * (weight < 0 ? left : right) / scale->total + 0.5L) : 0;
    size_t leftward = weight < 0 ? length : 0;
    strbuf_repeat(out, ' ', left - leftward);
    strbuf_repeat(out, '@', leftward);
    strbuf_putc(out, '|');
    strbuf_repeat(out, '@', length - leftward);
    strbuf_repeat(out, ' ', right - (length - leftward));
}

void d_put_histogram(struct strbuf *out, const struct ir_stats *stats, const int64_t *weights,
                     int64_t normal)
{
    uint32_t count = ir_bucket_count(stats);
    uint32_t first = count;
    uint32_t last = 0;
    struct scale scale = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!weights[i])
            continue;
        first = first < i ? first : i;
        last = i;
        scale.total += weights[i] < 0 ? -(long double)weights[i] : weights[i];
        scale.has_negative |= weights[i] < 0;
        scale.has_positive |= weights[i] > 0;
    }
    if (first == count)
        first = last =
            stats->scale == IR_SCALE_LINEAR ? 1 : count / 2 + (stats->scale == IR_SCALE_BOUNDS);

    strbuf_puts(out, "\n           value  ------------- Distribution ------------- count    \n");
    for (uint32_t i = first ? first - 1 : 0; i <= last + 1 && i < count; i++) {
        put_label(out, stats, i);
        put_bar(out, &scale, weights[i]);
        strbuf_printf(out, " %-9ld\n", ir_arithmetic(IR_SDIV, weights[i], normal));
    }
}
