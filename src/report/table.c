#include "report/table.h"

#include "report/text.h"

/* A longer text pushes the rest of its own row along, and is never cut. */
enum {
    MAX_PADDED = 48
};

struct cell *table_add_row(struct table *table)
{
    struct cell *row = arena_array(table->arena, struct cell, table->column_count + 1);
    row[table->column_count].number = (int64_t)table->rows.count;
    vec_push(table->arena, &table->rows, row);
    return row;
}

struct ordering {
    size_t column, serial;
};

static int larger_first(const void *left, const void *right, void *data)
{
    const struct ordering *by = data;
    const struct cell *a = *(struct cell *const *)left;
    const struct cell *b = *(struct cell *const *)right;
    if (a[by->column].number != b[by->column].number)
        return a[by->column].number > b[by->column].number ? -1 : 1;
    return a[by->serial].number < b[by->serial].number ? -1 : 1;
}

void table_sort(struct table *table, size_t column)
{
    table->sorted_by = &table->columns[column];
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, sizeof(void *), larger_first,
                &(struct ordering){column, table->column_count});
}

static void add_span(struct strbuf *out, int64_t ns)
{
    double amount = (double)ns;
    int unit = 0;
    for (; unit < 3 && amount >= 1000; unit++)
        amount /= 1000;
    strbuf_printf(out, "%.*f %s", unit ? 2 : 0, amount,
                  (const char *[]){"ns", "us", "ms", "s"}[unit]);
}

static void add_cell(struct strbuf *out, enum column_kind kind, struct cell cell)
{
    if (!cell.known)
        strbuf_putc(out, '-');
    else if (kind == COLUMN_TEXT)
        text_escaped(out, cell.text, strlen(cell.text));
    else if (kind == COLUMN_SPAN)
        add_span(out, cell.number);
    else if (kind == COLUMN_DURATION)
        strbuf_printf(out, "%.3f", (double)cell.number / 1e6);
    else
        (kind == COLUMN_TIME ? text_seconds : text_signed)(out, cell.number);
}

/* Prints a row, or the titles if it is NULL. With no `out`, it only widens the columns to fit. */
static void lay_out(struct strbuf *out, const struct table *table, const struct cell *row,
                    size_t *widths)
{
    struct strbuf text = {0};
    size_t owed = 0; /* spaces that are only needed if something follows */
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->title)
            continue;
        text.length = 0;
        if (row)
            add_cell(&text, column->kind, row[i]);
        else
            strbuf_puts(&text, column->title);
        if (!out && text.length > widths[i] && text.length <= MAX_PADDED)
            widths[i] = text.length;
        if (!out)
            continue;
        size_t padding = widths[i] > text.length ? widths[i] - text.length : 0;
        strbuf_repeat(out, ' ', owed + (column->kind == COLUMN_TEXT ? 0 : padding));
        strbuf_add(out, text.data, text.length);
        owed = 2 + (column->kind == COLUMN_TEXT ? padding : 0);
    }
    if (out)
        strbuf_putc(out, '\n');
    strbuf_free(&text);
}

void table_print(struct strbuf *out, const struct table *table, size_t most)
{
    size_t *widths = arena_array(table->arena, size_t, table->column_count);
    size_t count = table->rows.count < most ? table->rows.count : most;
    for (int pass = 0; pass < 2; pass++) {
        lay_out(pass ? out : NULL, table, NULL, widths);
        for (size_t i = 0; i < count; i++)
            lay_out(pass ? out : NULL, table, table->rows.items[i], widths);
    }
    if (count < table->rows.count)
        strbuf_printf(out, "and %zu more\n", table->rows.count - count);
}

void table_json(struct strbuf *out, const struct table *table, size_t most)
{
    strbuf_putc(out, '[');
    for (size_t row = 0; row < table->rows.count && row < most; row++) {
        strbuf_puts(out, row ? ",\n" : "\n");
        for (size_t i = 0; i < table->column_count && table->columns[i].key; i++) {
            struct cell cell = table->rows.items[row][i];
            strbuf_puts(out, i ? ",\"" : "{\"");
            strbuf_puts(out, table->columns[i].key);
            strbuf_puts(out, "\":");
            if (!cell.known)
                strbuf_puts(out, "null");
            else if (table->columns[i].kind == COLUMN_TEXT)
                text_json(out, cell.text, strlen(cell.text));
            else
                text_signed(out, cell.number);
        }
        strbuf_putc(out, '}');
    }
    strbuf_putc(out, ']');
}
