/* The host's tables, against naive models. */
#include <malloc.h>

#include "agg/sort.h"
#include "unit.h"

enum {
    KEYS = 600,
    STEPS = 60000
};

struct fixture {
    struct arena arena;
    struct agg_store *store;
};

static struct agg_table *open_table(struct fixture *f, struct ir_var model)
{
    struct ir_program *program = ir_program_new(&f->arena, 256);
    const struct ir_var *var = ir_var_new(program, model);
    f->store = agg_store_new(program);
    return agg_table_of(f->store, var);
}

static void close_table(struct fixture *f)
{
    agg_store_free(f->store);
    arena_free(&f->arena);
}

static struct agg_row *insert_number(struct agg_table *table, int64_t key)
{
    return agg_insert(table, &(struct datum){.number = key});
}

/* The model: the elements, oldest first. */
struct model {
    struct element {
        uint32_t key;
        int64_t value;
    } elements[KEYS];
    size_t count;
};

static size_t model_find(const struct model *model, uint32_t key)
{
    size_t at = 0;
    while (at < model->count && model->elements[at].key != key)
        at++;
    return at;
}

static void model_remove(struct model *model, size_t at)
{
    model->count--;
    memmove(&model->elements[at], &model->elements[at + 1],
            (model->count - at) * sizeof(struct element));
}

/* Strings that are prefixes of each other, and have no NUL after them. */
static void spread_key(uint32_t key, struct datum keys[2])
{
    keys[0] = (struct datum){.bytes = "abcdefghijklmnopqrstuvwxyz", .length = key % 20};
    keys[1] = (struct datum){.number = (int64_t)(key / 20) << 40};
}

static void compare_with_model(struct agg_table *table, const struct model *model)
{
    assert_int_equal(agg_count(table), model->count);
    struct agg_row *row = agg_first(table);
    for (size_t i = 0; i < model->count; i++, row = agg_next(table, row)) {
        struct datum keys[2];
        spread_key(model->elements[i].key, keys);
        assert_ptr_equal(agg_find(table, keys), row);
        assert_int_equal(strlen(agg_key(table, row, 0).bytes), keys[0].length);
        assert_int_equal(agg_key(table, row, 1).number, keys[1].number);
        assert_int_equal(agg_value(table, row).number, model->elements[i].value);
    }
    assert_null(row);
}

static void step_with_model(struct agg_table *table, struct model *model, bool removes)
{
    const struct ir_var *var = agg_var(table);
    uint32_t key = random_below(KEYS);
    struct datum keys[2];
    spread_key(key, keys);
    size_t at = model_find(model, key);
    bool present = at < model->count;
    struct agg_row *row = removes ? agg_find(table, keys) : agg_insert(table, keys);
    bool full = var->limit && model->count == var->limit;
    assert_int_equal(row != NULL, present || (!removes && (!full || var->wraps)));
    if (!row)
        return;
    if (removes) {
        agg_remove(table, row);
        model_remove(model, at);
        return;
    }
    if (!present) {
        if (full)
            model_remove(model, 0);
        at = model->count++;
        model->elements[at] = (struct element){key, 0};
    }
    int64_t amount = (int64_t)random_below(5) - 2;
    agg_increase(table, row, amount);
    model->elements[at].value += amount;
    if (var->zero_deletes && !model->elements[at].value)
        model_remove(model, at);
}

TEST(rows_follow_the_model_as_the_table_swells_and_shrinks)
{
    const struct ir_type keys[] = {IR_STRING_OF(32), IR_I64};
    const struct ir_var kinds[] = {
        {0}, {.zero_deletes = true}, {.limit = 50}, {.limit = 50, .wraps = true}};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct fixture f = {0};
        struct model model = {0};
        struct ir_var var = kinds[kind];
        var.type = IR_I64;
        var.keys = keys;
        var.key_count = COUNT_OF(keys);
        struct agg_table *table = open_table(&f, var);
        for (int step = 0; step < STEPS; step++) {
            step_with_model(table, &model, random_below(50) < (step / 5000 % 2 ? 49 : 10));
            if (step % 97 == 0)
                compare_with_model(table, &model);
        }
        close_table(&f);
    }
}

static void check_histogram(struct ir_stats stats, uint32_t range)
{
    struct fixture f = {0};
    struct agg_table *table = open_table(&f, (struct ir_var){.type = {IR_STATS}, .stats = stats});
    struct agg_row *row = agg_insert(table, NULL);
    uint32_t count = ir_bucket_count(&stats);
    int64_t *expected = arena_array(&f.arena, int64_t, count);
    int64_t *weights = arena_array(&f.arena, int64_t, count);
    for (int i = 0; i < 1000; i++) {
        int64_t sample = ((int64_t)random_below(range) - range / 2) >> random_below(24);
        int64_t weight = (int64_t)random_below(7) - 2;
        uint32_t bucket = ir_bucket_of(&stats, sample);
        agg_sample(table, row, sample, weight);
        expected[bucket] += weight;
        agg_buckets(table, row, weights);
        assert_memory_equal(weights, expected, count * sizeof(*weights));
        assert_int_equal(agg_extract(table, row, IR_PART_BUCKET, bucket), expected[bucket]);
    }
    agg_reset(table, row);
    assert_int_equal(agg_extract(table, row, IR_PART_BUCKET, ir_bucket_of(&stats, 0)), 0);
    close_table(&f);
}

TEST(histograms_are_right_as_lists_and_as_arrays)
{
    check_histogram((struct ir_stats){.scale = IR_SCALE_POWER}, 1 << 30);
    check_histogram(
        (struct ir_stats){.scale = IR_SCALE_LINEAR, .base = -250, .step = 1, .levels = 500},
        1 << 20);
}

TEST(summaries_have_known_values)
{
    static const int64_t SAMPLES[] = {-4000000002, -4000000004, -4000000004, -4000000009};
    struct fixture f = {0};
    struct ir_stats stats = {.parts = IR_PART_SUM | IR_PART_MIN | IR_PART_MAX | IR_PART_SQUARES};
    struct agg_table *table = open_table(&f, (struct ir_var){.type = {IR_STATS}, .stats = stats});
    struct agg_row *row = agg_insert(table, NULL);
    for (size_t i = 0; i < COUNT_OF(SAMPLES); i++)
        agg_sample(table, row, SAMPLES[i], 1);
    agg_merge(table, row, &(struct agg_summary){0}, 0, 0);
    assert_int_equal(agg_extract(table, row, IR_PART_COUNT, 0), 4);
    assert_int_equal(agg_extract(table, row, IR_PART_MIN, 0), -4000000009);
    assert_int_equal(agg_extract(table, row, IR_PART_MAX, 0), -4000000002);
    assert_int_equal(agg_extract(table, row, IR_PART_MEAN, 0), -4000000004);
    assert_int_equal(agg_extract(table, row, IR_PART_VARIANCE, 0), 8); /* 26.75 / 3 */
    close_table(&f);
}

static void check_order(struct ir_type type, struct ir_order order, const char *expected)
{
    static const int64_t VALUES[] = {5, -1, 5, 0, -1};
    struct fixture f = {0};
    struct agg_table *table =
        open_table(&f, (struct ir_var){.type = type, .keys = &IR_I64, .key_count = 1});
    struct agg_row *rows[COUNT_OF(VALUES)];
    char found[COUNT_OF(VALUES) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        rows[i] = insert_number(table, 'a' + (int64_t)i);
        agg_increase(table, rows[i], VALUES[i]);
    }
    agg_sort(table, rows, COUNT_OF(rows), order);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        found[i] = (char)agg_key(table, rows[i], 0).number;
    assert_string_equal(found, expected);
    close_table(&f);
}

TEST(ties_stay_in_order_of_insertion)
{
    check_order(IR_I64, (struct ir_order){.by = IR_BY_VALUE}, "bedac");
    check_order(IR_I64, (struct ir_order){.by = IR_BY_VALUE, .descending = true}, "acdbe");
    check_order(IR_U64, (struct ir_order){.by = IR_BY_VALUE}, "dacbe");
    check_order(IR_I64, (struct ir_order){.by = IR_BY_KEY, .descending = true}, "edcba");
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

TEST(wide_histograms_take_little_room_and_give_it_back)
{
    const size_t rows = 100000;
    struct fixture f = {0};
    struct ir_stats stats = {.scale = IR_SCALE_LINEAR, .step = 1, .levels = 65535};
    struct agg_table *table = open_table(
        &f, (struct ir_var){.type = {IR_STATS}, .stats = stats, .keys = &IR_I64, .key_count = 1});
    size_t before = bytes_in_use();
    for (int64_t key = 0; key < (int64_t)rows; key++)
        agg_sample(table, insert_number(table, key), key, 1);
    assert_int_equal(agg_count(table), rows);
    assert_true(bytes_in_use() <= before + rows * 128);
    while (agg_first(table))
        agg_remove(table, agg_first(table));
    assert_true(bytes_in_use() <= before + 65536);
    close_table(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_follow_the_model_as_the_table_swells_and_shrinks),
        cmocka_unit_test(histograms_are_right_as_lists_and_as_arrays),
        cmocka_unit_test(summaries_have_known_values),
        cmocka_unit_test(ties_stay_in_order_of_insertion),
        cmocka_unit_test(wide_histograms_take_little_room_and_give_it_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
