/* Random variables, and what the body does with them. Keys are few, so that elements meet again. */
#include "generator.h"

static const enum ir_part PARTS[] = {IR_PART_COUNT, IR_PART_SUM, IR_PART_MIN, IR_PART_MAX,
                                     IR_PART_MEAN};

static struct ir_stats any_stats(struct generator *g)
{
    static const int64_t BOUNDS[] = {INT64_MIN + 1, -100, -1, 0, 2, 10, 11, 1000, 1LL << 40};
    struct ir_stats stats = {.parts = IR_PART_COUNT | below(g, 2 * IR_PART_SQUARES)};
    stats.scale = below(g, IR_SCALE_BOUNDS + 1);
    if (stats.scale == IR_SCALE_LINEAR) {
        stats.base = (int64_t)below(g, 40) - 20;
        stats.step = 1 + below(g, 9);
        stats.levels = 1 + below(g, one_in(g, 4) ? 2000 : 10);
    } else if (stats.scale == IR_SCALE_BOUNDS) {
        uint32_t first = below(g, 3);
        stats.bounds = BOUNDS + first;
        stats.levels = 1 + below(g, COUNT_OF(BOUNDS) - first);
    }
    return stats;
}

static struct ir_type any_stored_type(struct generator *g, enum ir_kind kind)
{
    return kind != IR_INT ? any_type(g, kind) : one_in(g, 4) ? IR_U64 : IR_I64;
}

static void choose_type(struct generator *g, struct ir_var *var, enum role role)
{
    if (role == ROLE_SAMPLED || role == ROLE_EXTRACTED || (role == ROLE_WALKED && one_in(g, 4))) {
        var->type = (struct ir_type){.kind = IR_STATS};
        var->stats = any_stats(g);
        return;
    }
    var->type = any_stored_type(g, role == ROLE_ADDED_TO ? IR_INT : any_kind(g));
    var->zero_deletes = role != ROLE_BY_THREAD && one_in(g, 2);
}

static bool is_summed(enum role role)
{
    return role == ROLE_ADDED_TO || role == ROLE_SAMPLED;
}

void declare_variable(struct generator *g)
{
    struct ir_program *program = g->b.program;
    enum role role = one_in(g, 4) ? ROLE_ANY : below(g, ROLE_COUNT);
    if (g->variables.count && is_summed(vec_last(&g->variables).role) && one_in(g, 2))
        role = one_in(g, 2) ? ROLE_ADDED_TO : ROLE_SAMPLED;
    struct ir_type keys[MOST_KEYS] = {IR_I64};
    struct ir_var var = {.name = arena_printf(program->arena, "v%zu", program->vars.count),
                         .keys = keys};
    choose_type(g, &var, role);
    var.scope = role == ROLE_ANY && one_in(g, 2) ? IR_THREAD + below(g, 2) : IR_GLOBAL;
    var.atomic = var.scope == IR_GLOBAL && one_in(g, 3);
    if (role == ROLE_BY_THREAD)
        var.key_count = 1;
    else if (role == ROLE_WALKED || (var.scope != IR_FIRING && !one_in(g, 3)))
        var.key_count = one_in(g, 2) ? 1 : 1 + below(g, MOST_KEYS);
    for (uint32_t i = 0; role != ROLE_BY_THREAD && i < var.key_count; i++)
        keys[i] = any_stored_type(g, any_kind(g));
    if (is_summed(role) && g->variables.count && !one_in(g, 3)) {
        var.keys = vec_last(&g->variables).var->keys;
        var.key_count = vec_last(&g->variables).var->key_count;
    }
    if (role <= ROLE_WALKED && var.scope == IR_GLOBAL && var.key_count && one_in(g, 2)) {
        var.limit = 1 + below(g, 4);
        var.wraps = role == ROLE_WALKED && one_in(g, 2);
    }
    vec_push(program->arena, &g->variables, (struct variable){ir_var_new(program, var), role});
}

static struct ir_value any_key(struct generator *g, struct ir_type type)
{
    static const char *const TEXTS[] = {"", "a", "aaaaaaab", "aaaaaaabb"};
    if (type.kind == IR_BYTES || one_in(g, 4))
        return any_value_for(g, type);
    if (type.kind == IR_STRING)
        return ir_text(ANY_OF(g, TEXTS));
    return ir_op(&g->b, any_below(g, 3), IR_SUB, ir_const(one_in(g, 4)));
}

static struct ir_insn on_any_element(struct generator *g, enum ir_op op, struct variable variable)
{
    struct ir_var *var = variable.var;
    bool wildcards =
        variable.role == ROLE_WALKED && (op == IR_HAS || op == IR_DELETE || op == IR_WALK);
    struct ir_value *keys = arena_array(g->b.program->arena, struct ir_value, var->key_count);
    for (uint32_t i = 0; i < var->key_count; i++) {
        if (variable.role == ROLE_BY_THREAD)
            keys[i] = ir_context(&g->b, IR_CTX_TID, 0);
        else if (!wildcards || one_in(g, op == IR_WALK ? 5 : 2))
            keys[i] = any_key(g, var->keys[i]);
    }
    return ir_on_element(op, var, keys);
}

/* Completes a SET, INCREASE or SAMPLE. */
static void write_change(struct generator *g, struct ir_insn insn)
{
    insn.a = any_value_for(g, insn.op == IR_SET ? insn.var->type : IR_I64);
    if (insn.op == IR_SAMPLE)
        insn.b = one_in(g, 3) ? any_value(g, IR_INT) : ir_const(1);
    if (one_in(g, 2))
        write_fallible(g, insn);
    else
        ir_add(&g->b, insn);
}

static void keep(struct generator *g, struct ir_type type, struct ir_insn insn)
{
    insn.dst = type.kind == IR_BYTES ? ir_local(&g->b, type) : any_local(g, type.kind);
    ir_add(&g->b, insn);
    show_one(g, insn.dst);
}

static enum ir_part any_part(struct generator *g, const struct ir_stats *stats,
                             enum ir_part otherwise)
{
    enum ir_part part = ANY_OF(g, PARTS);
    return stats->parts & (part == IR_PART_MEAN ? IR_PART_SUM : part) ? part : otherwise;
}

static void write_extract(struct generator *g, struct variable variable)
{
    const struct ir_stats *stats = &variable.var->stats;
    struct ir_insn insn = on_any_element(g, IR_EXTRACT, variable);
    insn.part = any_part(g, stats, stats->scale == IR_SCALE_NONE ? IR_PART_COUNT : IR_PART_BUCKET);
    if (insn.part == IR_PART_BUCKET && stats->scale == IR_SCALE_POWER && !one_in(g, 4))
        insn.a = ir_op(&g->b, any_below(g, 4), IR_ADD, ir_const(IR_POWER_ZERO_BUCKET));
    else if (insn.part == IR_PART_BUCKET)
        insn.a = any_offset(g, ir_bucket_count(stats));
    keep(g, IR_I64, insn);
}

static struct ir_order any_order(struct generator *g, const struct ir_var *var)
{
    struct ir_order order = {.by = below(g, IR_BY_VALUE + 1)};
    order.key = below(g, var->key_count);
    order.part = any_part(g, &var->stats, IR_PART_COUNT);
    if ((order.by == IR_BY_KEY ? var->keys[order.key] : var->type).kind == IR_BYTES)
        order.by = IR_BY_INSERTION;
    order.descending = order.by != IR_BY_INSERTION && one_in(g, 2);
    return order;
}

static void write_walk(struct generator *g, struct variable variable)
{
    struct ir_builder *b = &g->b;
    struct ir_var *var = variable.var;
    struct ir_insn walk = on_any_element(g, IR_WALK, variable);
    walk.order = any_order(g, var);
    struct ir_value cursor = ir_compute(b, IR_I64, walk);
    ir_label next = ir_label_new(b);
    ir_label done = ir_label_new(b);
    ir_place(b, next);
    ir_add(b, (struct ir_insn){.op = IR_NEXT, .var = var, .a = cursor, .target = done});
    struct ir_value row[MOST_KEYS + 1];
    for (uint32_t i = 0; i < var->key_count; i++)
        row[i] = ir_compute(b, var->keys[i],
                            (struct ir_insn){.op = IR_KEY, .var = var, .a = cursor, .number = i});
    struct ir_insn count = ir_on_element(IR_EXTRACT, var, row);
    count.part = IR_PART_COUNT;
    row[var->key_count] =
        var->type.kind == IR_STATS ? ir_compute(b, IR_I64, count) : ir_get(b, var, row);
    show(g, row, var->key_count + 1);
    g->scope.walking = true;
    write_loop_body(g, next, done);
    g->scope.walking = false;
    ir_jump(b, next);
    ir_place(b, done);
}

static void write_part(struct generator *g, struct ir_var *var)
{
    struct ir_insn insn = {.op = IR_LOAD, .var = var, .type = any_type(g, IR_INT)};
    insn.b = any_offset(g, var->type.size);
    if (one_in(g, 2)) {
        keep(g, IR_I64, insn);
        return;
    }
    insn.op = IR_STORE;
    insn.a = any_value(g, IR_INT);
    ir_add(&g->b, insn);
}

static enum ir_op sum_for(const struct ir_var *var)
{
    return var->type.kind == IR_STATS ? IR_SAMPLE : IR_INCREASE;
}

static enum ir_op any_change(struct generator *g, const struct ir_var *var)
{
    enum ir_kind kind = var->type.kind;
    return kind == IR_STATS || (kind == IR_INT && one_in(g, 2)) ? sum_for(var) : IR_SET;
}

/* The code generator looks such an element up only once. */
static void write_read_and_set(struct generator *g, struct variable variable)
{
    struct ir_insn set = on_any_element(g, IR_SET, variable);
    struct ir_value step = any_value(g, IR_INT);
    struct ir_value old = ir_get(&g->b, variable.var, set.args);
    set.a = ir_op(&g->b, old, one_in(g, 2) ? IR_XOR : IR_SUB, step);
    ir_add(&g->b, set);
}

static void write_any_use(struct generator *g, struct variable variable)
{
    struct ir_var *var = variable.var;
    uint32_t choice = below(g, g->scope.walking && var->key_count ? 3 : 10);
    if (choice == 0 && var->key_count)
        keep(g, IR_I64, on_any_element(g, IR_HAS, variable));
    else if (choice == 0 && var->type.kind == IR_BYTES && var->scope == IR_GLOBAL)
        write_part(g, var);
    else if (choice < 3 && var->type.kind == IR_STATS)
        write_extract(g, variable);
    else if (choice < 3)
        keep(g, var->type, on_any_element(g, IR_GET, variable));
    else if (choice == 3)
        ir_add(&g->b, on_any_element(g, IR_DELETE, variable));
    else if (choice < 6 && variable.role == ROLE_WALKED)
        write_walk(g, variable);
    else if (choice == 6 && var->type.kind == IR_INT && !var->limit)
        write_read_and_set(g, variable);
    else
        write_change(g, on_any_element(g, any_change(g, var), variable));
}

static bool have_same_keys(const struct ir_var *a, const struct ir_var *b)
{
    for (uint32_t i = 0; i < a->key_count && i < b->key_count; i++)
        if (a->keys[i].kind != b->keys[i].kind || a->keys[i].size != b->keys[i].size)
            return false;
    return a->key_count == b->key_count;
}

/* Several under the same keys, which the optimiser gathers into one lookup. */
static void write_sums(struct generator *g, struct variable variable)
{
    struct ir_insn first = on_any_element(g, sum_for(variable.var), variable);
    write_change(g, first);
    vec_each(other, &g->variables)
        if (is_summed(other->role) && have_same_keys(other->var, variable.var) && one_in(g, 2))
            write_change(g, ir_on_element(sum_for(other->var), other->var, first.args));
}

void write_variable_use(struct generator *g)
{
    struct variable variable = ANY_IN(g, &g->variables);
    if (is_summed(variable.role))
        write_sums(g, variable);
    else if (variable.role == ROLE_STORED_TO)
        write_change(g, on_any_element(g, IR_SET, variable));
    else
        write_any_use(g, variable);
}

void write_initial_value(struct generator *g)
{
    struct variable variable = ANY_IN(g, &g->variables);
    if (variable.var->scope == IR_GLOBAL && variable.role != ROLE_BY_THREAD)
        write_change(g, on_any_element(g, any_change(g, variable.var), variable));
}

void write_lookups(struct generator *g)
{
    vec_each(variable, &g->variables)
        if (variable->var->limit)
            keep(g, IR_I64, on_any_element(g, IR_HAS, (struct variable){variable->var, ROLE_ANY}));
}
