#include "lang/d/output/aggregation.h"

#include "lang/d/output/stack.h"
#include "publish/json.h"

enum {
    VALUE_WIDTH = 16,
    FLUSH_BYTES = 1 << 16,
};

/* `conversion` is NULL where there is no format. */
static void put_value(struct d_console *console, struct d_rows *rows, const struct d_line *line,
                      size_t index, const struct d_conversion *conversion)
{
    const struct d_aggregation *aggregation = rows->aggregations->items[index];
    const struct agg_row *row = d_row_in(rows, line, index);
    struct strbuf *out = &console->host->out;
    if (aggregation->summary.stats.scale) {
        d_put_histogram(out, &aggregation->summary.stats, d_row_weights(rows, index, row),
                        aggregation->normal);
        return;
    }
    int64_t value = ir_arithmetic(IR_SDIV, d_row_value(rows, index, row), aggregation->normal);
    if (conversion) {
        d_put_conversion(console, conversion, &(struct datum){.number = value});
    } else {
        strbuf_putc(out, ' ');
        d_put_number(out, value, true, VALUE_WIDTH);
    }
}

static void put_plain_line(struct d_console *console, struct d_rows *rows,
                           const struct d_line *line)
{
    const d_slots *keys = &rows->aggregations->items[0]->keys;
    d_row_in(rows, line, line->owner);
    for (size_t i = 0; i < keys->count; i++)
        d_put_key(console, keys->items[i].type, rows->keys[i]);
    for (size_t i = 0; i < rows->aggregations->count; i++)
        put_value(console, rows, line, i, NULL);
    strbuf_putc(&console->host->out, '\n');
}

/* Each %@ takes the next aggregation, and the last of them serves any that are left. */
static void put_formatted_line(struct d_console *console, struct d_rows *rows,
                               const struct d_line *line, const struct d_format *format)
{
    const struct datum *keys = rows->keys;
    size_t next = 0;
    d_row_in(rows, line, line->owner);
    vec_each(conversion, &format->conversions) {
        strbuf_add(&console->host->out, conversion->text, conversion->text_length);
        if (conversion->flags & D_OF_AGGREGATION) {
            put_value(console, rows, line, next, conversion);
            next += next + 1 < rows->aggregations->count;
        } else if (conversion->letter) {
            keys = d_put_conversion(console, conversion, keys);
        }
    }
}

static void put_lines(struct d_console *console, struct d_rows *rows, const struct d_format *format)
{
    vec_each(line, &rows->lines) {
        if (format)
            put_formatted_line(console, rows, line, format);
        else
            put_plain_line(console, rows, line);
        if (console->host->out.length > FLUSH_BYTES)
            console->host->flush(console->host);
    }
}

static void put_json(struct host *host, struct d_rows *rows)
{
    for (size_t i = 0; i < rows->aggregations->count; i++) {
        struct view view;
        view_open(&view, &rows->aggregations->items[i]->result, rows->tables[i], host->symbolizer);
        vec_each(line, &rows->lines) {
            const struct agg_row *row = d_row_in(rows, line, i);
            if (row)
                json_put_row(host, &view, view_row(&view, row));
        }
        view_close(&view);
    }
}

static void put_report(struct d_console *console, const struct d_report *report)
{
    struct host *host = console->host;
    struct d_rows rows;
    d_rows_open(&rows, host->store, &report->aggregations, console->options);
    if (host->json)
        put_json(host, &rows);
    else if (d_folds(console, report))
        d_put_folded(console, &rows);
    else
        put_lines(console, &rows, report->format);
    d_rows_close(&rows);
}

int d_step_printa(struct d_console *console, const void *detail, const struct datum *args)
{
    const struct d_report *report = detail;
    (void)args;
    if (!report->format && !d_folds(console, report))
        d_end_line(console);
    put_report(console, report);
    vec_each(aggregation, &report->aggregations)
        (*aggregation)->was_printed = true;
    return 0;
}

int d_step_print_the_rest(struct d_console *console, const void *detail, const struct datum *args)
{
    const d_aggregations *all = detail;
    (void)args;
    if (!console->options->folds_stacks)
        d_end_line(console);
    for (size_t i = 0; i < all->count; i++) {
        size_t index = console->options->sorts_in_reverse ? all->count - 1 - i : i;
        if (!all->items[index]->was_printed)
            put_report(console, &(struct d_report){.aggregations = {&all->items[index], 1, 1}});
    }
    return 0;
}

int d_step_clear(struct d_console *console, const void *detail, const struct datum *args)
{
    const struct d_aggregation *aggregation = detail;
    struct agg_table *table = agg_table_of(console->host->store, aggregation->var);
    (void)args;
    for (struct agg_row *row = agg_first(table); row; row = agg_next(table, row))
        agg_reset(table, row);
    return 0;
}

/* Keeps the n greatest rows, or for a negative n the least. */
int d_step_trunc(struct d_console *console, const void *detail, const struct datum *args)
{
    struct d_aggregation *aggregation = (struct d_aggregation *)detail;
    struct agg_table *table = agg_table_of(console->host->store, aggregation->var);
    int64_t n = args[0].number;
    if (n == 0) {
        agg_remove_all(table);
        return 0;
    }
    const d_aggregations alone = {&aggregation, 1, 1};
    const struct d_options order = {.sorts_in_reverse = n > 0};
    struct d_rows rows;
    d_rows_open(&rows, console->host->store, &alone, &order);
    for (uint64_t i = n > 0 ? (uint64_t)n : -(uint64_t)n; i < rows.lines.count; i++)
        agg_remove(table, rows.lines.items[i].row);
    d_rows_close(&rows);
    return 0;
}

int d_step_normalize(struct d_console *console, const void *detail, const struct datum *args)
{
    struct d_aggregation *aggregation = (struct d_aggregation *)detail;
    if (args[0].number)
        aggregation->normal = args[0].number;
    else
        d_warn(console, "normalize() cannot divide %s by zero", aggregation->name);
    return 0;
}
