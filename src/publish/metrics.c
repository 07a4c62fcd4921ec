#include "publish/metrics.h"

#include "agg/totals.h"
#include "eval/ledger.h"
#include "opt/results.h"
#include "publish/series.h"
#include "report/text.h"

#define LOST "sonde_lost"
#define OMITTED "sonde_omitted_series"

/* For each result. They bound the memory of totals, and the size of a page. */
enum {
    MOST_SERIES = 10000,
    MOST_BUCKET_LINES = 128000,
};

enum family_type {
    GAUGE,
    COUNTER,
    SUMMARY,
    HISTOGRAM,
};

static const char *const TYPE_NAMES[] = {"gauge", "counter", "summary", "histogram"};

struct family {
    const char *name;
    enum family_type type;
    const struct ir_result *result;
    enum ir_measure measure; /* of a gauge or a counter */
};

struct metrics {
    struct arena *arena;
    VEC(struct family) families;
    struct dict taken; /* the names of families and of their samples */
};

struct page {
    struct host *host;
    enum metrics_format format;
    struct strbuf *out;
    struct strbuf omissions;
};

static bool claim_name(struct metrics *metrics, const char *name, enum family_type type)
{
    static const char *const SUFFIXES[][5] = {
        [GAUGE] = {""},
        [COUNTER] = {"", "_total", "_created"},
        [SUMMARY] = {"", "_count", "_sum", "_created"},
        [HISTOGRAM] = {"", "_count", "_sum", "_bucket", "_created"},
    };
    const char *const *suffixes = SUFFIXES[type];
    for (size_t i = 0; i < COUNT_OF(*SUFFIXES) && suffixes[i]; i++)
        if (dict_get(&metrics->taken, arena_printf(metrics->arena, "%s%s", name, suffixes[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(*SUFFIXES) && suffixes[i]; i++)
        dict_set(metrics->arena, &metrics->taken,
                 arena_printf(metrics->arena, "%s%s", name, suffixes[i]), metrics);
    return true;
}

static void add_family(struct metrics *metrics, struct family family, const char *suffix)
{
    const char *own = family.result->name + (*family.result->name == '@');
    char *name = arena_printf(metrics->arena, "sonde_%s%s", *own ? own : "unnamed", suffix);
    for (char *dollar; (dollar = strchr(name, '$'));)
        *dollar = '_';
    family.name = name;
    for (int number = 2; !claim_name(metrics, family.name, family.type); number++)
        family.name = arena_printf(metrics->arena, "%s_%d", name, number);
    vec_push(metrics->arena, &metrics->families, family);
}

static enum family_type type_of(const struct ir_program *program, const struct ir_result *result)
{
    if (result->var->stats.scale != IR_SCALE_NONE)
        return HISTOGRAM;
    switch (result->measure) {
    case IR_MEASURE_COUNT:
        return COUNTER;
    case IR_MEASURE_MEAN:
    case IR_MEASURE_SAMPLES:
        return SUMMARY;
    case IR_MEASURE_SUM:
    case IR_MEASURE_NUMBER:
        return result_only_grows(program, result) ? COUNTER : GAUGE;
    default:
        return GAUGE;
    }
}

/* OpenMetrics forbids the sum, and with it the count, beside bounds below zero. */
static bool has_sum(const struct ir_result *result)
{
    return !result->is_weighted && result->var->stats.base >= 0;
}

static void add_families(struct metrics *metrics, const struct ir_program *program,
                         const struct ir_result *result)
{
    struct ir_stats *stats = &result->var->stats;
    enum family_type type = type_of(program, result);
    add_family(metrics, (struct family){NULL, type, result, result->measure}, "");
    if (type >= SUMMARY && has_sum(result))
        stats->parts |= IR_PART_SUM;
    if (type >= SUMMARY && stats->parts & IR_PART_MIN)
        add_family(metrics, (struct family){NULL, GAUGE, result, IR_MEASURE_MIN}, "_min");
    if (type >= SUMMARY && stats->parts & IR_PART_MAX)
        add_family(metrics, (struct family){NULL, GAUGE, result, IR_MEASURE_MAX}, "_max");
}

struct metrics *metrics_new(struct ir_program *program, const ir_result_list *results)
{
    struct metrics *metrics = arena_new(program->arena, struct metrics);
    metrics->arena = program->arena;
    claim_name(metrics, LOST, COUNTER);
    claim_name(metrics, OMITTED, GAUGE);
    vec_each(result, results)
        add_families(metrics, program, *result);
    return metrics;
}

/* Unless the script asked for buckets below zero, their samples are counted with that of zero. */
static uint32_t first_bucket(const struct ir_stats *stats)
{
    return stats->scale == IR_SCALE_LINEAR && stats->base < 0 ? 0 : ir_bucket_of(stats, 0);
}

static uint32_t most_series(const struct ir_stats *stats)
{
    uint32_t lines = ir_bucket_count(stats) - first_bucket(stats);
    return lines > MOST_BUCKET_LINES / MOST_SERIES ? (MOST_BUCKET_LINES + lines - 1) / lines
                                                   : MOST_SERIES;
}

void metrics_begin(const struct metrics *metrics, struct host *host)
{
    vec_each(family, &metrics->families) {
        const struct ir_var *var = family->result->var;
        if (family->type != GAUGE)
            agg_keep_totals(agg_table_of(host->store, var), most_series(&var->stats));
    }
}

/* Only in OpenMetrics does a counter's family go without the suffix of its samples. */
static void put_heading(struct page *page, const char *name, enum family_type type,
                        const char *help, const char *subject)
{
    const char *suffix = type == COUNTER && page->format != METRICS_OPEN ? "_total" : "";
    strbuf_printf(page->out, "# HELP %s%s %s%s.\n# TYPE %s%s %s\n", name, suffix, help, subject,
                  name, suffix, TYPE_NAMES[type]);
}

static void put_sample(struct strbuf *out, const char *name, const char *suffix, const char *labels,
                       int64_t value)
{
    strbuf_puts(out, name);
    strbuf_puts(out, suffix);
    if (*labels) {
        strbuf_putc(out, '{');
        strbuf_puts(out, labels);
        strbuf_putc(out, '}');
    }
    strbuf_putc(out, ' ');
    text_signed(out, value);
    strbuf_putc(out, '\n');
}

/* Empty buckets are written too: a sum over machines is right only if all have the same bounds. */
static void put_buckets(struct page *page, const struct family *family, const struct series *series)
{
    const struct ir_stats *stats = &family->result->var->stats;
    struct strbuf labels = {0};
    strbuf_printf(&labels, "%s%sle=\"", series->labels, *series->labels ? "," : "");
    size_t stem = labels.length;
    int64_t so_far = 0;
    for (uint32_t i = 0, count = ir_bucket_count(stats); i < count; i++) {
        so_far = ir_arithmetic(IR_ADD, so_far, series->weights[i]);
        if (i < first_bucket(stats))
            continue;
        labels.length = stem;
        if (i + 1 < count)
            text_signed(&labels, ir_bucket_most(stats, i));
        strbuf_puts(&labels, i + 1 < count ? ".0\"" : "+Inf\"");
        put_sample(page->out, family->name, "_bucket", strbuf_text(&labels), so_far);
    }
    strbuf_free(&labels);
}

static int64_t value_of(const struct series *series, enum ir_measure measure)
{
    return measure == IR_MEASURE_MIN         ? series->summary.min
           : measure == IR_MEASURE_MAX       ? series->summary.max
           : measure == IR_MEASURE_DEVIATION ? agg_deviation(series->summary)
                                             : series->number;
}

static void put_series(struct page *page, const struct family *family, const struct series *series)
{
    const struct agg_summary *summary = &series->summary;
    bool needs_samples = family->measure == IR_MEASURE_MIN || family->measure == IR_MEASURE_MAX;
    if (family->type < SUMMARY && (summary->count || !needs_samples))
        put_sample(page->out, family->name, family->type == COUNTER ? "_total" : "", series->labels,
                   value_of(series, family->measure));
    if (series->weights && family->type == HISTOGRAM)
        put_buckets(page, family, series);
    if (family->type >= SUMMARY && has_sum(family->result)) {
        put_sample(page->out, family->name, "_count", series->labels, (int64_t)summary->count);
        put_sample(page->out, family->name, "_sum", series->labels, summary->sum);
    }
}

static void add_rows(struct page *page, struct series_set *set, const struct ir_result *result,
                     struct agg_table *table, const char *labels)
{
    struct view view;
    view_open(&view, result, table, page->host->symbolizer);
    series_add(set, &view, MOST_SERIES, labels);
    view_close(&view);
}

/* A sum that goes down is no counter, and nor is a number that the kernel's handlers read back. */
static bool is_gauge_after_all(const struct family *family, const struct agg_table *table)
{
    return family->type == COUNTER &&
           (agg_has_fallen(table) ||
            (family->measure == IR_MEASURE_NUMBER && family->result->var->home == IR_HOME_SHARED));
}

static void put_family(struct page *page, struct family family)
{
    struct agg_table *table = agg_table_of(page->host->store, family.result->var);
    struct series_set set = {0};
    if (family.type == GAUGE || is_gauge_after_all(&family, table)) {
        family.type = GAUGE;
        add_rows(page, &set, family.result, table, NULL);
        if (agg_count(table) > MOST_SERIES)
            strbuf_printf(&page->omissions, OMITTED "{metric=\"%s\"} %zu\n", family.name,
                          agg_count(table) - MOST_SERIES);
    } else {
        struct agg_totals totals = agg_totals(table);
        add_rows(page, &set, family.result, totals.rows, NULL);
        add_rows(page, &set, family.result, totals.rest, "overflow=\"true\"");
    }
    put_heading(page, family.name, family.type, "From the script's ", family.result->name);
    vec_each(series, &set.list)
        put_series(page, &family, *series);
    if (family.type == GAUGE && !set.list.count && !family.result->var->key_count)
        put_series(page, &family, &(struct series){.labels = ""});
    series_free(&set);
}

static void put_losses(struct page *page)
{
    struct strbuf labels = {0};
    put_heading(page, LOST, COUNTER, "What the tracer could not keep", "");
    for (struct ledger_entry entry = {0}; ledger_next(page->host, &entry);) {
        if (entry.variable && !entry.total)
            continue;
        labels.length = 0;
        series_add_label(&labels, "kind", entry.loss.name, strlen(entry.loss.name));
        if (entry.variable)
            series_add_label(&labels, "variable", entry.variable, strlen(entry.variable));
        put_sample(page->out, LOST, "_total", strbuf_text(&labels), (int64_t)entry.total);
    }
    strbuf_free(&labels);
}

void metrics_write(const struct metrics *metrics, struct host *host, enum metrics_format format,
                   struct strbuf *out)
{
    struct page page = {host, format, out, {0}};
    vec_each(family, &metrics->families)
        put_family(&page, *family);
    put_losses(&page);
    if (page.omissions.length)
        put_heading(&page, OMITTED, GAUGE, "The series that a gauge has beyond its limit", "");
    strbuf_add(out, page.omissions.data, page.omissions.length);
    strbuf_free(&page.omissions);
    if (format == METRICS_OPEN)
        strbuf_puts(out, "# EOF\n");
}
