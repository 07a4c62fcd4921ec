#include "report/view.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "report/folded.h"
#include "report/text.h"

struct ranked_row {
    int64_t value;
    size_t age;
    const struct agg_row *row;
};

void view_add_place(struct strbuf *out, struct place_name name, enum ir_meaning meaning)
{
    if (name.module)
        strbuf_printf(out, meaning == IR_A_MODULE ? "%s" : "%s`", name.module);
    if (name.module && meaning == IR_A_MODULE)
        return;
    if (!name.function)
        strbuf_printf(out, "0x%" PRIx64, name.address);
    else if (name.offset && meaning != IR_A_FUNCTION)
        strbuf_printf(out, "%s+0x%" PRIx64, name.function, name.offset);
    else
        strbuf_puts(out, name.function);
}

static struct view_value named_place(struct arena *arena, struct place_name name,
                                     enum ir_meaning meaning)
{
    struct strbuf text = {0};
    view_add_place(&text, name, meaning);
    struct view_value value = {VIEW_TEXT, .bytes = arena_strdup(arena, strbuf_text(&text)),
                               .length = text.length};
    strbuf_free(&text);
    return value;
}

static struct view_value kept_stack(struct arena *arena, struct frames frames)
{
    size_t words = (size_t)frames.count * frames.stride;
    frames.words = words ? arena_copy(arena, frames.words, words * sizeof(*frames.words)) : NULL;
    return (struct view_value){VIEW_STACK, .frames = frames};
}

/* An array of characters: some that are not NUL, and then only NULs. */
static bool is_padded_text(struct datum value)
{
    size_t length = strnlen(value.bytes, value.length);
    for (size_t i = 0; i < value.length; i++)
        if (i < length ? (unsigned char)value.bytes[i] < '\t' : value.bytes[i])
            return false;
    return length > 0;
}

struct view_value view_resolve(struct arena *arena, struct symbolizer *symbolizer,
                               struct ir_type type, bool is_place, struct datum value)
{
    if (is_place)
        return named_place(arena, symbolizer_name(symbolizer, value.number), type.meaning);
    if (type.kind == IR_INT)
        return (struct view_value){type.is_signed ? VIEW_SIGNED : VIEW_UNSIGNED,
                                   .number = ir_extended(value.number, type.size, type.is_signed)};
    if (type.meaning == IR_A_STACK)
        return kept_stack(arena, symbolizer_frames(symbolizer, value.bytes, value.length));
    if (type.kind == IR_STRING || is_padded_text(value))
        return (struct view_value){VIEW_TEXT, .bytes = value.bytes,
                                   .length = strnlen(value.bytes, value.length)};
    return (struct view_value){VIEW_BYTES, .bytes = value.bytes, .length = value.length};
}

static struct view_value resolve_key(struct view *view, const struct agg_row *row, uint32_t index)
{
    const struct ir_result *result = view->result;
    struct ir_type type = result->var->keys[index];
    struct datum key = agg_key(view->table, row, index);
    ir_words words = {0};
    struct view_value value;
    if (type.kind == IR_STRING && result->parse_stack &&
        result->parse_stack(view->symbolizer, key, &words))
        value = kept_stack(&view->row_arena, frames_of_pairs(words.items, words.count));
    else
        value = view_resolve(&view->row_arena, view->symbolizer, type, result->keys[index].is_place,
                             key);
    vec_free(&words);
    return value;
}

void view_add_text(struct strbuf *text, const struct view *view, const struct view_value *key)
{
    switch (key->kind) {
    case VIEW_SIGNED:
        text_signed(text, key->number);
        break;
    case VIEW_UNSIGNED:
        text_unsigned(text, key->number);
        break;
    case VIEW_TEXT:
        strbuf_add(text, key->bytes, key->length);
        break;
    case VIEW_BYTES:
        text_hex_bytes(text, key->bytes, key->length);
        break;
    case VIEW_STACK:
        folded_add_stack(text, view->symbolizer, key->frames);
    }
}

void view_add_buckets(view_buckets *buckets, const struct ir_stats *stats, const int64_t *weights)
{
    for (uint32_t i = 0, count = ir_bucket_count(stats); i < count; i++)
        if (weights[i])
            vec_push(NULL, buckets,
                     (struct view_bucket){ir_bucket_least(stats, i), ir_bucket_most(stats, i),
                                          weights[i]});
}

int64_t view_measure(const struct agg_table *table, const struct agg_row *row,
                     enum ir_measure measure)
{
    static const enum ir_part PARTS[] = {
        [IR_MEASURE_COUNT] = IR_PART_COUNT, [IR_MEASURE_SUM] = IR_PART_SUM,
        [IR_MEASURE_MEAN] = IR_PART_MEAN,   [IR_MEASURE_MIN] = IR_PART_MIN,
        [IR_MEASURE_MAX] = IR_PART_MAX,     [IR_MEASURE_SAMPLES] = IR_PART_COUNT};
    switch (measure) {
    case IR_MEASURE_NUMBER:
        return agg_value(table, row).number;
    case IR_MEASURE_DEVIATION:
        return agg_deviation(agg_summary(table, row));
    case IR_MEASURE_HISTOGRAM:
        return agg_weight(table, row);
    default:
        return agg_extract(table, row, PARTS[measure], 0);
    }
}

const char *view_measure_name(enum ir_measure measure)
{
    static const char *const NAMES[] = {[IR_MEASURE_COUNT] = "count",
                                        [IR_MEASURE_SUM] = "sum",
                                        [IR_MEASURE_MEAN] = "avg",
                                        [IR_MEASURE_MIN] = "min",
                                        [IR_MEASURE_MAX] = "max",
                                        [IR_MEASURE_DEVIATION] = "stddev",
                                        [IR_MEASURE_HISTOGRAM] = "histogram",
                                        [IR_MEASURE_SAMPLES] = "samples",
                                        [IR_MEASURE_NUMBER] = "number"};
    return NAMES[measure];
}

const struct view_row *view_row(struct view *view, const struct agg_row *row)
{
    const struct ir_var *var = view->result->var;
    struct view_row *shown = &view->row;
    arena_free(&view->row_arena);
    for (uint32_t i = 0; i < view->key_count; i++)
        shown->keys[i] = resolve_key(view, row, i);
    shown->value = view_measure(view->table, row, view->result->measure);
    shown->buckets.count = 0;
    if (var->type.kind != IR_STATS)
        return shown;
    shown->summary = agg_summary(view->table, row);
    agg_buckets(view->table, row, view->weights);
    view_add_buckets(&shown->buckets, &var->stats, view->weights);
    return shown;
}

static int greatest_first(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->age < b->age ? -1 : 1;
}

static void rank_rows(struct view *view)
{
    for (struct agg_row *row = agg_first(view->table); row; row = agg_next(view->table, row))
        vec_push(NULL, &view->order,
                 (struct ranked_row){view_measure(view->table, row, view->result->measure),
                                     view->order.count, row});
    qsort(view->order.items, view->order.count, sizeof(*view->order.items), greatest_first);
}

const struct view_row *view_next(struct view *view)
{
    if (!view->order.count && agg_count(view->table))
        rank_rows(view);
    if (view->passed == view->order.count)
        return NULL;
    return view_row(view, view->order.items[view->passed++].row);
}

/* Of self->_x, x; "" if there is none. */
static const char *last_identifier(const char *name)
{
    const char *start = name ? name + strlen(name) : "";
    while (name && start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return start + strspn(start, "_0123456789");
}

void view_rewind(struct view *view)
{
    view->passed = 0;
}

/* A key with no name of its own, or with that of an earlier key, goes by its position. */
static const char *name_key(struct view *view, uint32_t index)
{
    const char *name = last_identifier(view->result->keys[index].name);
    bool is_plain = *name && fnmatch("key[0-9]*", name, 0) != 0;
    for (uint32_t i = 0; i < index; i++)
        is_plain &= strcmp(name, view->key_names[i]) != 0;
    return is_plain ? name : arena_printf(&view->arena, "key%u", index + 1);
}

void view_open(struct view *view, const struct ir_result *result, struct agg_table *table,
               struct symbolizer *symbolizer)
{
    *view = (struct view){.result = result,
                          .name = result->name + (*result->name == '@'),
                          .key_count = result->var->key_count,
                          .divisor = result->divisor ? *result->divisor : 1,
                          .table = table,
                          .symbolizer = symbolizer};
    view->key_names = arena_array(&view->arena, const char *, view->key_count);
    for (uint32_t i = 0; i < view->key_count; i++)
        view->key_names[i] = name_key(view, i);
    view->row.keys = arena_array(&view->arena, struct view_value, view->key_count);
    view->weights = arena_array(&view->arena, int64_t, ir_bucket_count(&result->var->stats));
}

void view_close(struct view *view)
{
    vec_free(&view->row.buckets);
    vec_free(&view->order);
    arena_free(&view->row_arena);
    arena_free(&view->arena);
}
