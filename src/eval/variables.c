/* The steps that work on variables, all of which live in the host's store. */
#include "agg/sort.h"
#include "eval/machine.h"

static const struct datum *fetch_keys(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct ir_var *var = step->insn->var;
    struct datum *keys = eval->args.items;
    for (uint32_t i = 0; i < var->key_count; i++) {
        struct datum key = operand_datum(frame, &step->args[i]);
        /* One by one: a copy of the whole would wait for its parts to be stored. */
        keys[i].number = key.number;
        keys[i].bytes = key.bytes;
        keys[i].length = var->keys[i].kind == IR_STRING
                             ? eval_fit(eval, key, var->keys[i].size).length
                             : key.length;
    }
    return keys;
}

static struct agg_row *find(struct eval *eval, int64_t *frame, const struct step *step)
{
    if (step->has_number_key)
        return agg_find_number(step->table, operand_number(frame, step->args));
    return agg_find(step->table, fetch_keys(eval, frame, step));
}

/* NULL if the variable is full, which is counted unless the step has a jump for that. */
static struct agg_row *insert(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct agg_row *row = step->has_number_key ? find(eval, frame, step) : NULL;
    row = row ? row : agg_insert(step->table, fetch_keys(eval, frame, step));
    if (!row && !step->target)
        eval->host->drops[step->insn->var->id]++;
    return row;
}

static uint32_t count_wildcards(const struct step *step)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < step->insn->arg_count; i++)
        count += step->args[i].kind == IR_VOID;
    return count;
}

static bool matches(const struct step *step, const struct datum *keys, const struct agg_row *row)
{
    const struct ir_var *var = step->insn->var;
    for (uint32_t i = 0; i < var->key_count; i++)
        if (step->args[i].kind != IR_VOID &&
            agg_compare(var->keys[i], keys[i], agg_key(step->table, row, i)) != 0)
            return false;
    return true;
}

/* The matching row after `row`, or the first if that is NULL. */
static struct agg_row *next_match(const struct step *step, const struct datum *keys,
                                  struct agg_row *row)
{
    if (!count_wildcards(step))
        return row ? NULL : agg_find(step->table, keys);
    row = row ? agg_next(step->table, row) : agg_first(step->table);
    while (row && !matches(step, keys, row))
        row = agg_next(step->table, row);
    return row;
}

bool eval_get(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct agg_row *row = find(eval, frame, step);
    if (step->dst.kind == IR_INT)
        frame[step->dst.word] = row ? agg_value(step->table, row).number : 0;
    else
        eval_put(eval, frame, &step->dst, row ? agg_value(step->table, row) : (struct datum){0});
    return false;
}

bool eval_has(struct eval *eval, int64_t *frame, const struct step *step)
{
    frame[step->dst.word] = next_match(step, fetch_keys(eval, frame, step), NULL) != NULL;
    return false;
}

bool eval_set(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct ir_type type = step->insn->var->type;
    struct datum value = operand_datum(frame, &step->a);
    if (type.kind == IR_STRING)
        value = eval_fit(eval, value, type.size);
    bool erases = agg_erases(step->table, value);
    struct agg_row *row = erases ? find(eval, frame, step) : insert(eval, frame, step);
    if (row)
        agg_set(step->table, row, value);
    return !row && !erases;
}

bool eval_increase(struct eval *eval, int64_t *frame, const struct step *step)
{
    int64_t amount = operand_number(frame, &step->a);
    if (!amount && step->insn->var->zero_deletes)
        return false;
    struct agg_row *row = insert(eval, frame, step);
    if (row)
        agg_increase(step->table, row, amount);
    return !row;
}

bool eval_sample(struct eval *eval, int64_t *frame, const struct step *step)
{
    int64_t weight = step->b.kind == IR_VOID ? 1 : operand_number(frame, &step->b);
    struct agg_row *row = insert(eval, frame, step);
    if (row)
        agg_sample(step->table, row, operand_number(frame, &step->a), weight);
    return !row;
}

bool eval_delete(struct eval *eval, int64_t *frame, const struct step *step)
{
    if (count_wildcards(step) == step->insn->arg_count) {
        agg_remove_all(step->table);
        return false;
    }
    const struct datum *keys = fetch_keys(eval, frame, step);
    for (struct agg_row *row = next_match(step, keys, NULL), *next; row; row = next) {
        next = next_match(step, keys, row);
        agg_remove(step->table, row);
    }
    return false;
}

bool eval_extract(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct agg_row *row = find(eval, frame, step);
    int64_t bucket = operand_number(frame, &step->a);
    frame[step->dst.word] = row ? agg_extract(step->table, row, step->insn->part, bucket) : 0;
    return false;
}

void cursor_close(struct cursor *cursor)
{
    if (cursor->table)
        agg_release(cursor->table);
    vec_free(&cursor->rows);
    *cursor = (struct cursor){0};
}

/* A cursor's value is its place among the evaluator's cursors, from 1. */
bool eval_walk(struct eval *eval, int64_t *frame, const struct step *step)
{
    size_t index = vec_last(&eval->activations).cursors + step->cursor;
    struct cursor *cursor = &eval->cursors.items[index];
    cursor_close(cursor);
    const struct datum *keys = fetch_keys(eval, frame, step);
    for (struct agg_row *row = NULL; (row = next_match(step, keys, row));)
        vec_push(NULL, &cursor->rows, row);
    agg_sort(step->table, cursor->rows.items, cursor->rows.count, step->insn->order);
    cursor->table = step->table;
    agg_hold(cursor->table);
    frame[step->dst.word] = (int64_t)index + 1;
    return false;
}

/* NULL unless operand `a` is an open cursor of the step's variable. */
static struct cursor *cursor_of(struct eval *eval, const int64_t *frame, const struct step *step)
{
    uint64_t index = (uint64_t)operand_number(frame, &step->a) - 1;
    if (index >= eval->cursors.count || eval->cursors.items[index].table != step->table)
        return NULL;
    return &eval->cursors.items[index];
}

bool eval_next(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct cursor *cursor = cursor_of(eval, frame, step);
    if (!cursor)
        return true;
    while (cursor->passed < cursor->rows.count)
        if (!agg_is_removed(cursor->rows.items[cursor->passed++]))
            return false;
    cursor_close(cursor);
    return true;
}

bool eval_key(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct cursor *cursor = cursor_of(eval, frame, step);
    struct datum key = {0};
    if (cursor && cursor->passed)
        key = agg_key(step->table, cursor->rows.items[cursor->passed - 1], step->insn->number);
    eval_put(eval, frame, &step->dst, key);
    return false;
}
