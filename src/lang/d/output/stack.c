#include "lang/d/output/stack.h"

#include "report/folded.h"
#include "report/view.h"

void d_add_place(struct d_console *console, uint64_t place, struct strbuf *out)
{
    view_add_place(out, symbolizer_name(console->host->symbolizer, place), IR_ITSELF);
}

void d_show_symbol(struct d_console *console, const struct d_type *type, struct datum value,
                   struct strbuf *out)
{
    view_add_place(out, symbolizer_name(console->host->symbolizer, value.number), type->meaning);
}

void d_add_stack(struct d_console *console, struct datum value, size_t indent, struct strbuf *out)
{
    struct frames frames = symbolizer_frames(console->host->symbolizer, value.bytes, value.length);
    strbuf_putc(out, '\n');
    for (size_t i = 0; i < frames.count + frames.incomplete; i++) {
        strbuf_repeat(out, ' ', indent);
        if (i < frames.count)
            d_add_place(console, frames.words[i], out);
        else
            strbuf_puts(out, INCOMPLETE_NAME);
        strbuf_putc(out, '\n');
    }
}

void d_show_stack(struct d_console *console, const struct d_type *type, struct datum value,
                  struct strbuf *out)
{
    (void)type;
    d_add_stack(console, value, console->options->stack_indent, out);
}

bool d_folds(const struct d_console *console, const struct d_report *report)
{
    bool has_stack = false;
    vec_each(key, &report->aggregations.items[0]->keys)
        has_stack |= key->type->kind == D_STACK;
    return has_stack && console->options->folds_stacks;
}

static void fold_key(struct d_console *console, struct folded *folded, const struct d_type *type,
                     struct datum key)
{
    struct symbolizer *symbolizer = console->host->symbolizer;
    if (type->kind == D_STACK) {
        folded_add_frames(folded, symbolizer, symbolizer_frames(symbolizer, key.bytes, key.length));
        return;
    }
    struct strbuf *text = &console->spare;
    text->length = 0;
    if (type->show)
        type->show(console, type, key, text);
    else if (d_is_scalar(type))
        d_put_number(text, key.number, type->is_signed, 0);
    else
        strbuf_add(text, key.bytes, strnlen(key.bytes, key.length));
    folded_add_key(folded, text->data, text->length);
}

/* A histogram is as wide as it has samples. */
static int64_t width_of(struct d_rows *rows, size_t index, const struct agg_row *row)
{
    const struct d_aggregation *aggregation = rows->aggregations->items[index];
    int64_t value = aggregation->summary.stats.scale
                        ? agg_extract(rows->tables[index], row, IR_PART_COUNT, 0)
                        : d_row_value(rows, index, row);
    return ir_arithmetic(IR_SDIV, value, aggregation->normal);
}

void d_put_folded(struct d_console *console, struct d_rows *rows)
{
    for (size_t i = 0; i < rows->aggregations->count; i++) {
        const struct d_aggregation *aggregation = rows->aggregations->items[i];
        bool adds_up = aggregation->summary.function <= D_SUM || aggregation->summary.stats.scale;
        struct folded folded = {0};
        vec_each(line, &rows->lines) {
            const struct agg_row *row = d_row_in(rows, line, i);
            if (!row)
                continue;
            for (size_t key = 0; key < aggregation->keys.count; key++)
                fold_key(console, &folded, aggregation->keys.items[key].type, rows->keys[key]);
            folded_end_line(&folded, width_of(rows, i, row), adds_up);
        }
        folded_finish(&folded, &console->host->out);
    }
}
