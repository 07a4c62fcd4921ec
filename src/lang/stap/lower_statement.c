/* Statements, and the count of them that MAXACTION limits. */
#include "lang/stap/lower.h"

static bool is_counted(const struct emitter *e)
{
    return e->mode & MODE_COUNTED &&
           !(e->function && e->function->decl->unit->origin == UNIT_LIBRARY);
}

void stap_count_actions(struct emitter *e, const struct node *at, bool check)
{
    if (is_counted(e) && (e->uncounted || check)) {
        struct ir_value left =
            ir_op(&e->b, emitter_get(e, FIRING_ACTIONS), IR_SUB, ir_const(e->uncounted));
        emitter_set(e, FIRING_ACTIONS, left);
        if (check)
            ir_branch(&e->b, left, IR_LT, ir_const(0),
                      stap_fault(e, at, "MAXACTION exceeded", FAULT_FATAL));
    }
    e->uncounted = 0;
}

/* Code that other code joins: what it has run must be counted by its end. */
static void branch_of(struct emitter *e, const struct node *node)
{
    stap_lower_statement(e, node);
    stap_count_actions(e, node, false);
}

static void leave(struct emitter *e, const struct node *node, ir_label target)
{
    stap_count_actions(e, node, false);
    ir_jump(&e->b, target);
}

static void if_statement(struct emitter *e, const struct node *node)
{
    ir_label otherwise = ir_label_new(&e->b), end = ir_label_new(&e->b);
    stap_count_actions(e, node, false);
    stap_lower_branch(e, child_of(node, 0), false, otherwise);
    branch_of(e, child_of(node, 1));
    if (child_of(node, 2))
        ir_jump(&e->b, end);
    ir_place(&e->b, otherwise);
    if (child_of(node, 2))
        branch_of(e, child_of(node, 2));
    ir_place(&e->b, end);
}

struct loop {
    ir_label head;
    struct exits outer;
};

static struct loop open_loop(struct emitter *e, const struct node *node)
{
    struct loop loop = {ir_label_new(&e->b), e->exits};
    e->exits.on_break = ir_label_new(&e->b);
    e->exits.on_continue = ir_label_new(&e->b);
    stap_count_actions(e, node, false);
    ir_place(&e->b, loop.head);
    e->uncounted = 1;
    stap_count_actions(e, node, true);
    return loop;
}

static void close_loop(struct emitter *e, struct loop loop, const struct node *body,
                       const struct node *step)
{
    branch_of(e, body);
    ir_place(&e->b, e->exits.on_continue);
    if (step)
        stap_lower_effect(e, step);
    ir_jump(&e->b, loop.head);
    ir_place(&e->b, e->exits.on_break);
    e->exits = loop.outer;
}

static void for_statement(struct emitter *e, const struct node *node)
{
    if (child_of(node, 0))
        stap_lower_statement(e, child_of(node, 0));
    struct loop loop = open_loop(e, node);
    if (node->is_repeating)
        e->exits.on_next = e->exits.on_continue;
    if (child_of(node, 1))
        stap_lower_branch(e, child_of(node, 1), false, e->exits.on_break);
    close_loop(e, loop, child_of(node, 3), child_of(node, 2));
}

/* A local that has the loop's limit, or none. */
static struct ir_value rounds_left(struct emitter *e, const struct node *node)
{
    const struct node *limit = child_of(node, FOREACH_LIMIT);
    return limit ? ir_copy_of(&e->b, stap_lower_value(e, limit)) : IR_NO_VALUE;
}

static void take_round(struct emitter *e, struct ir_value left)
{
    if (left.form == IR_NONE)
        return;
    ir_branch(&e->b, left, IR_LE, ir_const(0), e->exits.on_break);
    ir_update(&e->b, left, IR_SUB, ir_const(1));
}

/* The keys of a variable that may have been written without any, so that all match. */
static struct ir_value *pattern_of(struct emitter *e, const struct node *array)
{
    return array->children.count ? stap_lower_children(e, array)
                                 : arena_array(e->b.program->arena, struct ir_value, STAP_MAX_KEYS);
}

static void foreach_element(struct emitter *e, const struct node *node)
{
    const struct node *array = child_of(node, FOREACH_OVER), *value = child_of(node, FOREACH_VALUE);
    struct ir_var *var = array->variable->ir;
    struct ir_insn walk = ir_on_element(IR_WALK, var, pattern_of(e, array));
    walk.order = node->order;
    if (var->type.kind == IR_STATS && !walk.order.part)
        walk.order.part = IR_PART_COUNT;
    struct ir_value left = rounds_left(e, node), keys[STAP_MAX_KEYS];
    struct ir_value cursor = ir_compute(&e->b, IR_I64, walk);

    struct loop loop = open_loop(e, node);
    take_round(e, left);
    ir_add(&e->b,
           (struct ir_insn){.op = IR_NEXT, .var = var, .a = cursor, .target = e->exits.on_break});
    for (uint32_t i = 0; i < var->key_count; i++) {
        keys[i] = ir_compute(&e->b, var->keys[i],
                             (struct ir_insn){.op = IR_KEY, .var = var, .a = cursor, .number = i});
        stap_lower_store(e, child_of(node, FOREACH_KEYS + i), NULL, IR_SET, keys[i]);
    }
    if (value)
        stap_lower_store(e, value, NULL, IR_SET, ir_get(&e->b, var, keys));
    close_loop(e, loop, child_of(node, FOREACH_BODY), NULL);
}

static void foreach_bucket(struct emitter *e, const struct node *node)
{
    const struct node *element = child_of(child_of(node, FOREACH_OVER), 0);
    const struct node *value = child_of(node, FOREACH_VALUE);
    struct ir_value *keys = stap_lower_children(e, element);
    for (size_t i = 0; i < element->children.count; i++)
        keys[i] = ir_copy_of(&e->b, keys[i]);
    stap_need_samples(e, element, keys);
    struct ir_value left = rounds_left(e, node), index = ir_copy_of(&e->b, ir_const(-1));

    struct loop loop = open_loop(e, node);
    take_round(e, left);
    ir_update(&e->b, index, IR_ADD, ir_const(1));
    ir_branch(&e->b, index, IR_GE, ir_const(stap_bucket_count(element->variable)),
              e->exits.on_break);
    stap_lower_store(e, child_of(node, FOREACH_KEYS), NULL, IR_SET, index);
    if (value)
        stap_lower_store(e, value, NULL, IR_SET, stap_lower_bucket(e, element, keys, index));
    close_loop(e, loop, child_of(node, FOREACH_BODY), NULL);
}

static void try_statement(struct emitter *e, const struct node *node)
{
    ir_label outer = e->exits.on_fault, caught = ir_label_new(&e->b), end = ir_label_new(&e->b);
    e->exits.on_fault = caught;
    branch_of(e, child_of(node, 0));
    e->exits.on_fault = outer;
    ir_jump(&e->b, end);
    ir_place(&e->b, caught);
    stap_catch(e, child_of(node, 1));
    branch_of(e, child_of(node, 2));
    ir_place(&e->b, end);
}

static void delete_statement(struct emitter *e, const struct node *target)
{
    const struct variable *variable = target->variable;
    if (variable->global)
        ir_add(&e->b, ir_on_element(IR_DELETE, variable->ir, pattern_of(e, target)));
    else
        ir_move(&e->b, variable->local,
                stap_type_of(&variable->type) == TYPE_STRING ? ir_text("") : ir_const(0));
}

void stap_lower_statement(struct emitter *e, const struct node *node)
{
    const struct node *first = child_of(node, 0);
    e->b.span = node->span;
    e->uncounted += node->kind != NODE_BLOCK;
    switch (node->kind) {
    case NODE_BLOCK:
        vec_each(child, &node->children)
            stap_lower_statement(e, *child);
        break;
    case NODE_IF:
        if_statement(e, node);
        break;
    case NODE_FOR:
        for_statement(e, node);
        break;
    case NODE_FOREACH:
        (first->kind == NODE_HISTOGRAM ? foreach_bucket : foreach_element)(e, node);
        break;
    case NODE_TRY:
        try_statement(e, node);
        break;
    case NODE_DELETE:
        delete_statement(e, first);
        break;
    case NODE_RETURN:
        stap_count_actions(e, node, false);
        ir_return(&e->b, first ? stap_lower_value(e, first) : IR_NO_VALUE);
        break;
    case NODE_NEXT:
        leave(e, node, e->exits.on_next);
        break;
    case NODE_BREAK:
        leave(e, node, e->exits.on_break);
        break;
    case NODE_CONTINUE:
        leave(e, node, e->exits.on_continue);
        break;
    default:
        stap_lower_effect(e, node);
    }
}
