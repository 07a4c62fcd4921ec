#include "publish/series.h"

#include <stdio.h>

#include "report/text.h"

void series_add_label(struct strbuf *labels, const char *name, const char *text, size_t length)
{
    strbuf_add(labels, ",", labels->length > 0);
    strbuf_puts(labels, name);
    strbuf_putc(labels, '=');
    text_label(labels, text, length);
}

/* Those that Prometheus gives a meaning, and the one that marks the keys that had no room. */
static bool is_reserved(const char *name)
{
    static const char *const RESERVED[] = {"le", "quantile", "job", "instance", "overflow"};
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
        if (strcmp(name, RESERVED[i]) == 0)
            return true;
    return false;
}

static void add_labels(struct strbuf *labels, struct strbuf *text, const struct view *view,
                       const struct view_row *row)
{
    for (uint32_t i = 0; i < view->key_count; i++) {
        text->length = 0;
        view_add_text(text, view, &row->keys[i]);
        char by_position[sizeof("key4294967295")];
        if (is_reserved(view->key_names[i]))
            snprintf(by_position, sizeof(by_position), "key%u", i + 1);
        series_add_label(labels, is_reserved(view->key_names[i]) ? by_position : view->key_names[i],
                         strbuf_text(text), text->length);
    }
}

static void add_row(struct series_set *set, const char *labels, const struct ir_var *var,
                    const struct view_row *row)
{
    struct series **known =
        (struct series **)dict_place(&set->arena, &set->by_labels, labels, strlen(labels));
    if (!*known) {
        *known = arena_new(&set->arena, struct series);
        (*known)->labels = arena_strdup(&set->arena, labels);
        if (var->stats.scale != IR_SCALE_NONE)
            (*known)->weights = arena_array(&set->arena, int64_t, ir_bucket_count(&var->stats));
        vec_push(&set->arena, &set->list, *known);
    }
    struct series *series = *known;
    series->number = ir_arithmetic(IR_ADD, series->number, row->value);
    agg_summary_add(&series->summary, &row->summary);
    for (size_t i = 0; series->weights && i < row->buckets.count; i++) {
        int64_t *weight = &series->weights[ir_bucket_of(&var->stats, row->buckets.items[i].most)];
        *weight = ir_arithmetic(IR_ADD, *weight, row->buckets.items[i].count);
    }
}

void series_add(struct series_set *set, struct view *view, size_t most, const char *labels)
{
    struct strbuf of_keys = {0}, text = {0};
    for (const struct view_row *row; most && (row = view_next(view)); most--) {
        of_keys.length = 0;
        if (!labels)
            add_labels(&of_keys, &text, view, row);
        add_row(set, labels ? labels : strbuf_text(&of_keys), view->result->var, row);
    }
    strbuf_free(&of_keys);
    strbuf_free(&text);
}

void series_free(struct series_set *set)
{
    arena_free(&set->arena);
    *set = (struct series_set){0};
}
