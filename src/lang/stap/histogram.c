#include "lang/stap/histogram.h"

#include <stdio.h>

enum {
    MARGIN = 2, /* empty rows around the samples */
    LABEL_SIZE = 32,
};

struct chart {
    const struct ir_stats *stats;
    const int64_t *counts;
    int first, last; /* the rows to draw */
    int64_t tallest;
};

/* Returns its length. */
static int label_of(const struct ir_stats *stats, int bucket, char *label)
{
    if (stats->scale == IR_SCALE_POWER) {
        int power = abs(bucket - IR_POWER_ZERO_BUCKET);
        return snprintf(label, LABEL_SIZE, "%s%lu", bucket < IR_POWER_ZERO_BUCKET ? "-" : "",
                        power ? UINT64_C(1) << (power - 1) : 0);
    }
    int levels = (int)stats->levels, level = bucket > levels ? levels - 1 : bucket ? bucket - 1 : 0;
    return snprintf(label, LABEL_SIZE, "%s%ld",
                    bucket > levels ? ">"
                    : bucket        ? ""
                                    : "<",
                    (int64_t)((uint64_t)stats->base + (uint64_t)level * stats->step));
}

/* The margin reaches neither below zero, unless samples do, nor into the two outer buckets. */
static void frame(struct chart *chart)
{
    int count = (int)ir_bucket_count(chart->stats), floor = 1, ceiling = count - 2;
    chart->first = count - 1;
    for (int i = 0; i < count; i++) {
        if (chart->counts[i] && i < chart->first)
            chart->first = i;
        if (chart->counts[i])
            chart->last = i;
        if (chart->counts[i] > chart->tallest)
            chart->tallest = chart->counts[i];
    }
    if (chart->stats->scale == IR_SCALE_POWER) {
        floor = chart->first < IR_POWER_ZERO_BUCKET ? 0 : IR_POWER_ZERO_BUCKET;
        ceiling = count - 1;
    }
    for (int i = 0; i < MARGIN; i++) {
        chart->first -= chart->first > floor;
        chart->last += chart->last < ceiling;
    }
}

static int label_width(const struct chart *chart)
{
    char label[LABEL_SIZE];
    int width = (int)strlen("value");
    for (int i = chart->first; i <= chart->last; i++) {
        int length = label_of(chart->stats, i, label);
        width = length > width ? length : width;
    }
    return width;
}

static bool is_near_samples(const struct chart *chart, int row, int64_t reach)
{
    for (int i = chart->first; i <= chart->last; i++)
        if (chart->counts[i] && abs(i - row) <= reach)
            return true;
    return reach < 0;
}

void stap_draw_histogram(struct strbuf *out, const struct ir_stats *stats, const int64_t *counts,
                         const struct stap_limits *limits)
{
    struct chart chart = {.stats = stats, .counts = counts, .tallest = 1};
    frame(&chart);
    char label[LABEL_SIZE];
    int width = label_width(&chart), count_width = snprintf(NULL, 0, "%ld", chart.tallest);
    int64_t per_mark = (chart.tallest - 1) / limits->bar_width + 1;
    strbuf_printf(out, "%*s |", width, "value");
    strbuf_repeat(out, '-', limits->bar_width);
    strbuf_puts(out, " count\n");
    for (int row = chart.first; row <= chart.last; row++) {
        if (!is_near_samples(&chart, row, limits->empty_rows))
            continue;
        if (row > chart.first && !is_near_samples(&chart, row - 1, limits->empty_rows))
            strbuf_printf(out, "%*s ~\n", width, "");
        label_of(stats, row, label);
        strbuf_printf(out, "%*s |", width, label);
        strbuf_repeat(out, '@', counts[row] / per_mark);
        strbuf_repeat(out, ' ', limits->bar_width - counts[row] / per_mark);
        strbuf_printf(out, " %*ld\n", count_width, counts[row]);
    }
    strbuf_putc(out, '\n');
}
