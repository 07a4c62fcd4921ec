/* =~ and !~: a loop that takes the regular expression's automaton through the string. */
#include "lang/stap/lower.h"
#include "lang/stap/regex.h"

static struct ir_table *new_table(struct emitter *e, uint32_t count, struct datum **items)
{
    struct ir_table *table = arena_new(e->b.program->arena, struct ir_table);
    *items = arena_array(e->b.program->arena, struct datum, count);
    *table = (struct ir_table){IR_I64, count, .items = *items};
    return table;
}

/* States are kept multiplied by the number of classes, so that a move is one addition. */
static struct ir_value run_automaton(struct emitter *e, const struct stap_regex *regex,
                                     struct ir_value subject)
{
    struct ir_builder *b = &e->b;
    int64_t row = regex->class_count;
    struct datum *items;
    const struct ir_table *classes = new_table(e, COUNT_OF(regex->classes), &items);
    for (size_t i = 0; i < classes->count; i++)
        items[i].number = regex->classes[i];
    const struct ir_table *moves = new_table(e, regex->moves.count, &items);
    for (size_t i = 0; i < moves->count; i++)
        items[i].number = regex->moves.items[i] * row;

    struct ir_value state = ir_copy_of(b, ir_const(REGEX_FIRST_STATE * row));
    struct ir_value offset = ir_copy_of(b, ir_const(0));
    ir_label again = ir_label_new(b);
    ir_place(b, again);
    struct ir_value column = ir_pick(b, classes, ir_load(b, IR_U8, subject, offset));
    ir_move(b, state, ir_pick(b, moves, ir_op(b, state, IR_ADD, column)));
    ir_update(b, offset, IR_ADD, ir_const(1));
    ir_branch(b, state, IR_GE, ir_const(REGEX_FIRST_STATE * row), again);
    return ir_test(b, state, IR_NE, ir_const(REGEX_FAILED));
}

/* Groups are found only when they are asked for, from the subject that is kept here. */
struct ir_value stap_lower_match(struct emitter *e, const struct node *node)
{
    struct lowering *l = e->lowering;
    struct ir_value subject = stap_lower_value(e, child_of(node, 0));
    if (subject.form == IR_TEXT)
        subject = ir_copy_of(&e->b, subject);
    struct ir_value matched = run_automaton(e, node->regex, subject);
    if (l->traits & TRAIT_ASKS_GROUPS) {
        vec_push(l->program->arena, &l->regexes, node->regex);
        struct ir_value id =
            ir_const((int64_t)l->regexes.count * REGEX_GROUP_ROOM + node->regex->group_count);
        emitter_set(e, FIRING_REGEX, ir_op(&e->b, matched, IR_MUL, id));
        emitter_set(e, FIRING_SUBJECT, subject);
    }
    return node->op == IR_EQ ? matched : ir_op(&e->b, matched, IR_XOR, ir_const(1));
}
