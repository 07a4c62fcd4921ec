#include "report/html/results.h"

/* A result, and what is being made of it. */
struct showing {
    struct page page;
    struct view view;
    struct agg_table *rows;
    struct arena arena;
    struct strbuf text;
    const char *title;
};

static int64_t normalized(const struct showing *s, int64_t value)
{
    return ir_arithmetic(IR_SDIV, value, s->view.divisor);
}

/* Until the next call. */
static const char *key_text(struct showing *s, const struct view_value *key)
{
    s->text.length = 0;
    view_add_text(&s->text, &s->view, key);
    return strbuf_text(&s->text);
}

static bool has_stack(const struct showing *s, const struct view_row *row)
{
    for (uint32_t i = 0; i < s->view.key_count; i++)
        if (row->keys[i].kind == VIEW_STACK)
            return true;
    return false;
}

static struct call_node *add_stack(struct showing *s, struct call_tree *tree,
                                   struct call_node *node, struct frames frames,
                                   enum frame_kind kind)
{
    if (!frames.count || (place_file(frames.words[0]) == PLACE_KERNEL) != (kind == FRAME_KERNEL))
        return node;
    if (frames.incomplete)
        node = call_tree_child(tree, node, INCOMPLETE_NAME, kind);
    for (size_t i = frames.count; i-- > 0;) {
        char room[FRAME_NAME_ROOM];
        struct place_name name =
            symbolizer_name(s->view.symbolizer, frames.words[i * frames.stride]);
        node = call_tree_child(tree, node, flame_name(name, room), kind);
    }
    return node;
}

/* Other keys come first, then the user's frames, then the kernel's. */
static struct call_node *node_of(struct showing *s, struct call_tree *tree,
                                 const struct view_row *row)
{
    struct call_node *node = &tree->root;
    for (enum frame_kind kind = FRAME_KEY; kind <= FRAME_KERNEL; kind++) {
        for (const struct view_value *key = row->keys; key < row->keys + s->view.key_count; key++) {
            if (key->kind != VIEW_STACK && kind == FRAME_KEY)
                node = call_tree_child(tree, node, key_text(s, key), kind);
            else if (key->kind == VIEW_STACK && kind != FRAME_KEY)
                node = add_stack(s, tree, node, key->frames, kind);
        }
    }
    return node == &tree->root ? call_tree_child(tree, node, "[no stack]", FRAME_KEY) : node;
}

/* Returns false if a flame graph would not do: it needs stacks, and values that add up. */
static bool add_flame(struct showing *s)
{
    enum ir_measure measure = s->view.result->measure;
    if (measure >= IR_MEASURE_MEAN && measure <= IR_MEASURE_DEVIATION)
        return false;
    bool has_stacks = false;
    bool sums = measure == IR_MEASURE_SAMPLES && s->view.result->var->stats.parts & IR_PART_SUM;
    for (struct agg_row *at = agg_first(s->rows); at; at = agg_next(s->rows, at)) {
        const struct view_row *row = view_row(&s->view, at);
        has_stacks |= has_stack(s, row);
        if ((sums ? row->summary.sum : row->value) < 0)
            return false;
    }
    struct call_tree tree = {.title = s->title, .unit = ""};
    for (struct agg_row *at = agg_first(s->rows); at && has_stacks; at = agg_next(s->rows, at)) {
        const struct view_row *row = view_row(&s->view, at);
        call_node_add(node_of(s, &tree, row), normalized(s, sums ? row->summary.sum : row->value));
    }
    call_tree_sum(&tree);
    page_flames(&s->page, &(struct call_tree *){&tree}, tree.root.total > 0, s->page.table_bytes);
    call_tree_free(&tree);
    return tree.root.total;
}

static void add_bucket(struct page_list *list, struct view_bucket bucket)
{
    struct strbuf *out = list->out;
    strbuf_putc(out, '[');
    page_cell(out, COLUMN_NUMBER, number_cell_if(bucket.least != INT64_MIN, bucket.least));
    strbuf_putc(out, ',');
    page_cell(out, COLUMN_NUMBER, number_cell_if(bucket.most != INT64_MAX, bucket.most));
    strbuf_putc(out, ',');
    page_cell(out, COLUMN_NUMBER, number_cell(bucket.count));
    strbuf_putc(out, ']');
    page_list_keep(list);
}

/* The empty buckets between two others become one. */
static void add_histogram(struct showing *s, const struct view_row *row)
{
    struct strbuf *out = s->page.out;
    s->text.length = 0;
    for (uint32_t i = 0; i < s->view.key_count; i++) {
        strbuf_puts(&s->text, i ? ", " : "");
        view_add_text(&s->text, &s->view, &row->keys[i]);
    }
    strbuf_putc(out, '[');
    page_text(out, strbuf_text(&s->text));
    strbuf_putc(out, ',');
    page_cell(out, COLUMN_NUMBER, number_cell(normalized(s, row->value)));
    strbuf_putc(out, ',');
    struct page_list list = page_list_open(out, INT32_MAX);
    vec_each(bucket, &row->buckets) {
        if (bucket > row->buckets.items && bucket[-1].most < bucket->least - 1)
            add_bucket(&list, (struct view_bucket){bucket[-1].most + 1, bucket->least - 1, 0});
        add_bucket(&list,
                   (struct view_bucket){bucket->least, bucket->most, normalized(s, bucket->count)});
    }
    page_list_close(&list);
    strbuf_putc(out, ']');
}

static void add_histograms(struct showing *s)
{
    struct strbuf *out = s->page.out;
    page_part(&s->page, "histograms");
    strbuf_puts(out, ",\"title\":");
    page_text(out, s->title);
    strbuf_puts(out, ",\"rows\":");
    struct page_list list = page_list_open(out, s->page.table_bytes);
    view_rewind(&s->view);
    for (const struct view_row *row; (row = view_next(&s->view));) {
        add_histogram(s, row);
        if (!page_list_keep(&list))
            break;
    }
    page_list_close(&list);
    strbuf_printf(out, ",\"omitted\":%zu}", agg_count(s->rows) - list.count);
}

static const struct column PART_COLUMNS[] = {{"sum", "sum", COLUMN_NUMBER},
                                             {"mean", "mean", COLUMN_NUMBER},
                                             {"min", "min", COLUMN_NUMBER},
                                             {"max", "max", COLUMN_NUMBER}};

/* The parts of SystemTap's statistics that the script keeps. */
static void fill_parts(struct cell *cells, unsigned parts, struct agg_summary summary)
{
    parts = summary.count ? parts : 0;
    cells[0] = number_cell_if(parts & IR_PART_SUM, summary.sum);
    cells[1] = number_cell_if(parts & IR_PART_SUM,
                              ir_arithmetic(IR_SDIV, summary.sum, (int64_t)summary.count));
    cells[2] = number_cell_if(parts & IR_PART_MIN, summary.min);
    cells[3] = number_cell_if(parts & IR_PART_MAX, summary.max);
}

static const char *value_title(enum ir_measure measure)
{
    if (measure == IR_MEASURE_NUMBER)
        return "value";
    return view_measure_name(measure == IR_MEASURE_SAMPLES ? IR_MEASURE_COUNT : measure);
}

/* Keys are text, whatever their type: the page sorts runs of digits as numbers. */
static struct table empty_table(struct showing *s)
{
    const struct view *view = &s->view;
    bool has_parts = view->result->measure == IR_MEASURE_SAMPLES;
    struct column *columns =
        arena_array(&s->arena, struct column, view->key_count + 1 + COUNT_OF(PART_COLUMNS));
    for (uint32_t i = 0; i < view->key_count; i++)
        columns[i] = (struct column){"key", view->key_names[i], COLUMN_TEXT};
    columns[view->key_count] =
        (struct column){"value", value_title(view->result->measure), COLUMN_NUMBER};
    memcpy(columns + view->key_count + 1, PART_COLUMNS, sizeof(PART_COLUMNS));
    return (struct table){&s->arena, columns,
                          .column_count =
                              view->key_count + 1 + (has_parts ? COUNT_OF(PART_COLUMNS) : 0)};
}

/* It stops making rows once they cannot fit. */
static void add_table(struct showing *s)
{
    const struct ir_result *result = s->view.result;
    struct table table = empty_table(s);
    size_t bytes = 0;
    for (const struct view_row *row; bytes < s->page.table_bytes && (row = view_next(&s->view));) {
        struct cell *cells = table_add_row(&table);
        for (uint32_t i = 0; i < s->view.key_count; i++) {
            *cells++ =
                (struct cell){true, .text = arena_strdup(&s->arena, key_text(s, &row->keys[i]))};
            bytes += s->text.length + sizeof("\"\"");
        }
        *cells++ = number_cell(normalized(s, row->value));
        if (result->measure == IR_MEASURE_SAMPLES)
            fill_parts(cells, result->var->stats.parts, row->summary);
    }
    table.sorted_by = &table.columns[s->view.key_count];
    table.unlisted = agg_count(s->rows) - table.rows.count;
    page_table(&s->page, "result", s->title, &table, SIZE_MAX);
}

void page_result(struct page *page, const struct ir_result *result, struct agg_table *rows,
                 struct symbolizer *symbolizer)
{
    struct showing s = {*page, .rows = rows, .title = result->name};
    view_open(&s.view, result, rows, symbolizer);
    if (s.view.divisor != 1)
        s.title = arena_printf(&s.arena, "%s, divided by %lld", s.title, (long long)s.view.divisor);
    bool has_buckets = result->var->stats.scale != IR_SCALE_NONE && agg_count(rows);
    s.page.table_bytes /= has_buckets ? 2 : 1;
    if (!add_flame(&s) && !(has_buckets && result->measure == IR_MEASURE_HISTOGRAM))
        add_table(&s);
    if (has_buckets)
        add_histograms(&s);
    view_close(&s.view);
    strbuf_free(&s.text);
    arena_free(&s.arena);
}
