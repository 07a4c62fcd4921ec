/*
 * Types, by unification over the whole script. The same walk notes what is read, what is written,
 * and which parts of statistics are asked for.
 */
#include <assert.h>

#include "lang/stap/builtins.h"
#include "lang/stap/format.h"

enum {
    MAX_LINEAR_STEPS = 126
};

struct inference {
    struct script *script;
    struct function *function;
    struct stap_handler *handler;
};

static const char *const TYPE_NAMES[] = {
    [TYPE_LONG] = "a number",
    [TYPE_STRING] = "a string",
    [TYPE_STATS] = "statistics",
    [TYPE_VOID] = "no value",
};

static void infer(struct inference *in, struct node *node, bool used);

static struct type_cell *root_of(struct type_cell *cell)
{
    while (cell->parent) {
        if (cell->parent->parent)
            cell->parent = cell->parent->parent;
        cell = cell->parent;
    }
    return cell;
}

enum stap_type stap_type_of(const struct type_cell *cell)
{
    enum stap_type type = root_of((struct type_cell *)cell)->type;
    return type ? type : TYPE_LONG;
}

static void settle(struct script *s, struct span span, struct type_cell *cell, enum stap_type type)
{
    cell = root_of(cell);
    if (cell->type && cell->type != type)
        script_fail(s, span, "type mismatch: this has %s, where %s is needed",
                    TYPE_NAMES[cell->type], TYPE_NAMES[type]);
    cell->type = type;
}

static void unify(struct script *s, struct span span, struct type_cell *given,
                  struct type_cell *wanted)
{
    given = root_of(given);
    wanted = root_of(wanted);
    if (wanted->type)
        settle(s, span, given, wanted->type);
    else if (given != wanted)
        wanted->parent = given;
}

static void expect(struct inference *in, struct node *node, enum stap_type type)
{
    if (node) {
        infer(in, node, true);
        settle(in->script, node->span, &node->type, type);
    }
}

static void expect_like(struct inference *in, struct node *node, struct type_cell *cell)
{
    infer(in, node, true);
    unify(in->script, node->span, &node->type, cell);
}

static void set_key_count(struct script *s, const struct node *node, size_t count)
{
    struct variable *variable = node->variable;
    const struct global_decl *decl = variable->global;
    if (count > STAP_MAX_KEYS)
        script_fail(s, node->span, "an array has at most %d keys", STAP_MAX_KEYS);
    else if (count && !decl)
        script_fail(s, node->span, "'%s' is used as an array, so it must be declared global",
                    node->text);
    else if (!count && decl && (decl->size || decl->wraps))
        script_fail(s, node->span, "'%s' is declared as an array, so it needs keys", node->text);
    else if (variable->key_count >= 0 && (size_t)variable->key_count != count)
        script_fail(s, node->span, "'%s' has %zu key%s here, but %d elsewhere", node->text, count,
                    count == 1 ? "" : "s", variable->key_count);
    else
        variable->key_count = (int)count;
}

/* A variable or one element, or with `wildcards`, several. */
static struct variable *element(struct inference *in, struct node *node, bool wildcards)
{
    set_key_count(in->script, node, node->children.count);
    for (size_t i = 0; !in->script->error->set && i < node->children.count; i++)
        if (child_of(node, i)->kind != NODE_ANY || !wildcards)
            expect_like(in, child_of(node, i), &node->variable->keys[i]);
    unify(in->script, node->span, &node->type, &node->variable->type);
    return node->variable;
}

static struct variable *statistics(struct inference *in, struct node *node, unsigned part)
{
    struct variable *variable = element(in, node, false);
    settle(in->script, node->span, &node->type, TYPE_STATS);
    if (!variable->global)
        script_fail(in->script, node->span, "'%s' holds statistics, so it must be declared global",
                    node->text);
    variable->stats.parts |= part;
    return variable;
}

static void assignment(struct inference *in, struct node *node, bool used)
{
    struct node *target = child_of(node, 0), *value = child_of(node, 1);
    struct variable *variable =
        node->op == IR_SAMPLE ? statistics(in, target, 0) : element(in, target, false);
    variable->is_written = true;
    if (!variable->first_target)
        variable->first_target = target;
    variable->is_read |= used && node->op != IR_MOVE && node->op != IR_SAMPLE;
    if (node->op != IR_MOVE)
        settle(in->script, node->span, &node->type, node->op == IR_JOIN ? TYPE_STRING : TYPE_LONG);
    if (node->op != IR_SAMPLE)
        unify(in->script, target->span, &target->type, &node->type);
    expect_like(in, value, &node->type);
}

static void linear_scale(struct script *s, const struct node *node, struct ir_stats *scale)
{
    int64_t start = child_of(node, 1)->number, stop = child_of(node, 2)->number;
    int64_t step = child_of(node, 3)->number;
    uint64_t steps = step > 0 ? ((uint64_t)stop - (uint64_t)start) / step : 0;
    if (step == 0)
        script_fail(s, child_of(node, 3)->span, "histogram: interval cannot be zero");
    else if (step < 0 || stop < start || steps >= MAX_LINEAR_STEPS)
        script_fail(s, node->span,
                    "histogram: Number of buckets, (stop - start) / interval + 1, must be between "
                    "1 and %d",
                    MAX_LINEAR_STEPS);
    *scale = (struct ir_stats){
        .scale = IR_SCALE_LINEAR, .base = start, .step = step, .levels = steps + 1};
}

static void histogram(struct inference *in, struct node *node)
{
    struct variable *variable = statistics(in, child_of(node, 0), 0);
    struct ir_stats *stats = &variable->stats, wanted = {.scale = IR_SCALE_POWER};
    if (child_of(node, 1))
        linear_scale(in->script, node, &wanted);
    if (stats->scale && (stats->scale != wanted.scale || stats->base != wanted.base ||
                         stats->step != wanted.step || stats->levels != wanted.levels))
        script_fail(in->script, node->span, "'%s' has a different histogram elsewhere",
                    variable->name);
    wanted.parts = stats->parts;
    *stats = wanted;
    variable->is_read = true;
}

static void print(struct inference *in, struct node *node)
{
    size_t index = 0;
    if (node->children.count != (size_t)node->number) {
        script_fail(in->script, node->span, "the format takes %ld value%s, but is given %zu",
                    node->number, node->number == 1 ? "" : "s", node->children.count);
        if (node->children.count > (size_t)node->number)
            error_hint(in->script->error,
                       "a conversion ends in one of d i u o x X p s c b m M; any other %% is text");
        return;
    }
    vec_each(piece, &node->format->pieces) {
        for (int i = (piece->width == FORMAT_STAR) + (piece->precision == FORMAT_STAR); i--;)
            expect(in, child_of(node, index++), TYPE_LONG);
        struct node *value = piece->conversion ? child_of(node, index++) : NULL;
        if (piece->conversion != FORMAT_ANY)
            expect(in, value, piece->conversion == 's' ? TYPE_STRING : TYPE_LONG);
        else if (value->kind == NODE_HISTOGRAM && node->children.count == 1)
            histogram(in, value);
        else
            infer(in, value, true);
    }
    settle(in->script, node->span, &node->type, node->format->to_string ? TYPE_STRING : TYPE_LONG);
}

static void call(struct inference *in, struct node *node, bool used)
{
    const struct builtin *builtin = node->builtin;
    for (size_t i = 0; i < node->children.count; i++)
        if (builtin)
            expect(in, child_of(node, i), builtin_type(builtin->parameters[i]));
        else
            expect_like(in, child_of(node, i),
                        &node->function->overloads.items[0]->locals.items[i]->type);
    if (builtin)
        node->type.type = builtin_type(builtin->result);
    else
        unify(in->script, node->span, &node->type, &node->function->result);
    if (used && stap_type_of(&node->type) == TYPE_VOID)
        script_fail(in->script, node->span, "%s() returns no value", node->text);
}

static void loop_variable(struct inference *in, struct node *node, struct type_cell *cell)
{
    element(in, node, false)->is_written = true;
    if (cell)
        unify(in->script, node->span, &node->type, cell);
    else
        settle(in->script, node->span, &node->type, TYPE_LONG);
}

static void foreach(struct inference *in, struct node *loop)
{
    struct node *over = child_of(loop, FOREACH_OVER), *value = child_of(loop, FOREACH_VALUE);
    size_t key_count = loop->children.count - FOREACH_KEYS;
    struct variable *array = over->kind == NODE_VARIABLE ? over->variable : NULL;
    if (array) {
        set_key_count(in->script, over, key_count);
        if (over->children.count)
            element(in, over, true);
        if (loop->order.part)
            settle(in->script, over->span, &array->type, TYPE_STATS);
        array->is_read = true;
        array->stats.parts |= loop->order.part;
    } else if (key_count != 1 || loop->order.by != IR_BY_INSERTION) {
        script_fail(in->script, loop->span, "a histogram's buckets have one key, and one order");
    } else {
        histogram(in, over);
    }
    for (size_t i = 0; !in->script->error->set && i < key_count; i++)
        loop_variable(in, child_of(loop, FOREACH_KEYS + i), array ? &array->keys[i] : NULL);
    if (value)
        loop_variable(in, value, array ? &array->type : NULL);
    expect(in, child_of(loop, FOREACH_LIMIT), TYPE_LONG);
    infer(in, child_of(loop, FOREACH_BODY), false);
}

static void statement(struct inference *in, struct node *node)
{
    struct node *first = child_of(node, 0);
    switch (node->kind) {
    case NODE_FOREACH:
        foreach(in, node);
        return;
    case NODE_DELETE:
        if (first->children.count)
            element(in, first, true);
        first->variable->is_written = true;
        return;
    case NODE_RETURN:
        assert(in->function);
        if (first)
            expect_like(in, first, &in->function->result);
        else if (stap_type_of(&in->function->result) != TYPE_VOID)
            script_fail(in->script, node->span, "%s() must return a value",
                        in->function->decl->name);
        return;
    default:
        break;
    }
    for (size_t i = 0; i < node->children.count; i++) {
        struct node *child = child_of(node, i);
        if ((node->kind == NODE_IF && i == 0) || (node->kind == NODE_FOR && i == 1)) {
            expect(in, child, TYPE_LONG);
        } else if (node->kind == NODE_TRY && i == 1 && child) {
            element(in, child, false)->is_written = true;
            settle(in->script, child->span, &child->type, TYPE_STRING);
        } else if (child) {
            infer(in, child, false);
        }
    }
}

/* Those that give a number, whatever they take. */
static void numeric(struct inference *in, struct node *node)
{
    struct node *first = child_of(node, 0), *second = child_of(node, 1);
    switch (node->kind) {
    case NODE_COMPARE:
        infer(in, first, true);
        expect_like(in, second, &first->type);
        break;
    case NODE_MATCH:
        expect(in, first, TYPE_STRING);
        break;
    case NODE_IN:
        element(in, first, true)->is_read = true;
        break;
    case NODE_EXTRACT:
        statistics(in, first, node->op)->is_read = true;
        break;
    case NODE_SUBSCRIPT:
        histogram(in, first);
        expect(in, second, TYPE_LONG);
        break;
    case NODE_HISTOGRAM:
        script_fail(in->script, node->span,
                    "a histogram can only be printed by itself, indexed, or looped over");
        break;
    case NODE_ANY:
        script_fail(in->script, node->span, "a * key is for 'delete', 'in' and 'foreach'");
        break;
    default:
        expect(in, first, TYPE_LONG);
        expect(in, second, TYPE_LONG);
    }
    settle(in->script, node->span, &node->type, TYPE_LONG);
}

static void infer(struct inference *in, struct node *node, bool used)
{
    if (in->script->error->set)
        return;
    switch (node->kind) {
    case NODE_STRING:
    case NODE_JOIN:
        vec_each(child, &node->children)
            expect(in, *child, TYPE_STRING);
        settle(in->script, node->span, &node->type, TYPE_STRING);
        break;
    case NODE_VARIABLE:
        element(in, node, false)->is_read = true;
        break;
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        assignment(in, node, used);
        break;
    case NODE_CHOICE:
        expect(in, child_of(node, 0), TYPE_LONG);
        for (size_t i = 1; i <= 2; i++)
            if (used)
                expect_like(in, child_of(node, i), &node->type);
            else
                infer(in, child_of(node, i), false);
        break;
    case NODE_AND:
    case NODE_OR:
        if (used) {
            numeric(in, node);
        } else { /* as in `done && exit()` */
            expect(in, child_of(node, 0), TYPE_LONG);
            infer(in, child_of(node, 1), false);
        }
        break;
    case NODE_CALL:
        call(in, node, used);
        break;
    case NODE_PRINT:
        print(in, node);
        break;
    case NODE_ENTRY:
        assert(in->handler);
        expect_like(in, child_of(in->handler->at_entry.code, node->number), &node->type);
        break;
    default:
        if (node->kind >= NODE_BLOCK)
            statement(in, node);
        else
            numeric(in, node);
    }
}

int stap_infer_function(struct script *s, struct function *function)
{
    const struct body *first = function->overloads.items[0];
    vec_each(body, &function->overloads) {
        for (size_t i = 0; i < function->decl->parameters.count; i++)
            unify(s, (*body)->code->span, &(*body)->locals.items[i]->type,
                  &first->locals.items[i]->type);
        infer(&(struct inference){.script = s, .function = function}, (*body)->code, false);
    }
    return s->error->set ? -1 : 0;
}

int stap_infer_handler(struct script *s, struct stap_handler *handler)
{
    infer(&(struct inference){.script = s, .handler = handler}, handler->body.code, false);
    return s->error->set ? -1 : 0;
}

int stap_infer_global(struct script *s, struct variable *global)
{
    const struct node *initial = global->global->initial;
    if (initial) {
        global->type.type = initial->kind == NODE_STRING ? TYPE_STRING : TYPE_LONG;
        global->key_count = 0;
    }
    return s->error->set ? -1 : 0;
}
