/* Expressions and statements. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/lower/lower.h"

const struct ir_value *d_lower_keys(struct d_lowering *l, const d_exprs *keys)
{
    struct ir_value *values = arena_array(l->c->arena, struct ir_value, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        const struct d_expr *key = keys->items[i];
        values[i] = d_lower(l, key);
        if (key->type->kind == D_STRING && (key->may & D_MAY_BE_NULL))
            values[i] = d_replace_string(l, values[i], D_NULL_STRING, ir_text(""));
    }
    return values;
}

static struct ir_value lower_argument(struct d_lowering *l, int64_t index)
{
    if (l->probe->id == PROBE_ERROR)
        return index >= 1 && index <= D_ERROR_ARGUMENTS ? ir_param(index - 1) : ir_const(0);
    if (l->probe->hook == HOOK_BEGIN || l->probe->hook == HOOK_END)
        return ir_const(0);
    return index == D_RESULT ? ir_context(&l->b, IR_CTX_RESULT, 0)
                             : ir_context(&l->b, IR_CTX_ARG, index);
}

static struct ir_value lower_call(struct d_lowering *l, const struct d_expr *call)
{
    const struct d_builtin *builtin = call->builtin;
    struct ir_value *args = arena_array(l->c->arena, struct ir_value, call->list.count);
    for (size_t i = 0; i < call->list.count; i++) {
        const struct d_expr *argument = call->list.items[i];
        args[i] = d_lower(l, argument);
        if (i >= D_MAX_PARAMETERS || builtin->parameters[i] != D_TEXT_OR_NULL)
            d_require_string(l, argument, args[i], ir_const(0));
    }
    if (builtin->lower)
        return builtin->lower(l, call, args);
    d_fail(l->c, call->span, NULL, "sonde does not support %s", builtin->name);
    return call->type->kind == D_STRING ? ir_text("") : ir_const(0);
}

static struct ir_value lower_arithmetic(struct d_lowering *l, const struct d_expr *expr)
{
    struct ir_value a = d_lower(l, expr->a);
    struct ir_value b = d_lower(l, expr->b);
    if (expr->op >= IR_SDIV && expr->op <= IR_UMOD && b.form != IR_CONST)
        ir_branch(&l->b, b, IR_EQ, ir_const(0), d_fault(l, D_FAULT_DIVISION, ir_const(0), NULL));
    struct ir_value result = ir_op(&l->b, a, expr->op, b);
    return ir_extend(&l->b, result,
                     expr->type->size < 4 ? d_ir_type(&d_int) : d_ir_type(expr->type));
}

static void jump_on_comparison(struct d_lowering *l, const struct d_expr *expr, enum ir_cond cond,
                               ir_label target)
{
    struct ir_builder *b = &l->b;
    struct ir_value x = d_lower(l, expr->a);
    struct ir_value y = d_lower(l, expr->b);
    if (expr->a->type->kind != D_STRING || !(expr->may & D_MAY_BE_NULL) || cond <= IR_NE) {
        ir_branch(b, x, cond, y, target);
        return;
    }
    /* NULL comes before every string. */
    struct ir_value has_x = ir_test(b, x, IR_NE, D_NULL_STRING);
    struct ir_value has_y = ir_test(b, y, IR_NE, D_NULL_STRING);
    ir_label done = ir_label_new(b);
    ir_label alike = ir_if(b, has_x, IR_NE, has_y);
    ir_branch(b, has_x, cond, has_y, target);
    ir_jump(b, done);
    ir_place(b, alike);
    ir_branch(b, x, cond, y, target);
    ir_place(b, done);
}

static void jump_on_logic(struct d_lowering *l, const struct d_expr *expr, bool when,
                          ir_label target)
{
    bool decisive = expr->kind == X_OR; /* the truth of the first operand that settles it */
    ir_label done = ir_label_new(&l->b);
    d_lower_jump(l, expr->a, decisive, decisive == when ? target : done);
    l->branches++;
    d_lower_jump(l, expr->b, when, target);
    l->branches--;
    ir_place(&l->b, done);
}

void d_lower_jump(struct d_lowering *l, const struct d_expr *condition, bool when, ir_label target)
{
    if (condition->kind == X_AND || condition->kind == X_OR)
        jump_on_logic(l, condition, when, target);
    else if (condition->kind == X_COMPARE && condition->cond <= IR_NE && d_is_zero(condition->b))
        d_lower_jump(l, condition->a, when == (condition->cond == IR_NE), target);
    else if (condition->kind == X_COMPARE)
        jump_on_comparison(l, condition, when ? condition->cond : ir_cond_negate(condition->cond),
                           target);
    else
        ir_branch(&l->b, d_lower(l, condition), when ? IR_NE : IR_EQ, ir_const(0), target);
}

static struct ir_value lower_truth(struct d_lowering *l, const struct d_expr *condition)
{
    if (condition->kind == X_COMPARE && condition->a->type->kind != D_STRING) {
        struct ir_value a = d_lower(l, condition->a);
        return ir_test(&l->b, a, condition->cond, d_lower(l, condition->b));
    }
    struct ir_value truth = ir_copy_of(&l->b, ir_const(0));
    ir_label done = ir_label_new(&l->b);
    d_lower_jump(l, condition, false, done);
    ir_move(&l->b, truth, ir_const(1));
    ir_place(&l->b, done);
    return truth;
}

/* Returns the room that the arm's value needs. */
static uint32_t lower_arm(struct d_lowering *l, const struct d_expr *arm, struct ir_value result)
{
    if (result.form == IR_NONE) {
        if (arm)
            d_lower_statement(l, arm);
        return 0;
    }
    struct ir_value value = d_lower(l, arm);
    ir_move(&l->b, result, value);
    return ir_type_of(l->b.function, value).size;
}

static struct ir_value lower_choice(struct d_lowering *l, const struct d_expr *choice)
{
    struct ir_builder *b = &l->b;
    struct ir_value result = ir_local(b, d_ir_type(choice->type));
    ir_label otherwise = ir_label_new(b);
    ir_label done = ir_label_new(b);
    d_lower_jump(l, choice->a, false, otherwise);
    l->branches++;
    uint32_t yes_size = lower_arm(l, choice->b, result);
    ir_jump(b, done);
    ir_place(b, otherwise);
    uint32_t no_size = lower_arm(l, choice->c, result);
    l->branches--;
    ir_place(b, done);
    if (choice->type->kind == D_STRING)
        b->function->locals.items[result.local].size = yes_size > no_size ? yes_size : no_size;
    return result;
}

static struct ir_value lower_sequence(struct d_lowering *l, const struct d_expr *sequence)
{
    vec_each(item, &sequence->list) {
        if (item == &vec_last(&sequence->list) && sequence->type->kind != D_VOID)
            return d_lower(l, *item);
        d_lower_statement(l, *item);
    }
    return IR_NO_VALUE;
}

/* A binder is lowered before the uses of its value, so the tree can hold that meanwhile. */
static void hold(const struct d_expr *binder, struct ir_value value)
{
    ((struct d_expr *)binder)->held = value;
}

static struct ir_value lower_assignment(struct d_lowering *l, const struct d_expr *assignment)
{
    bool reads_first = assignment->detail;
    struct ir_value value = reads_first ? IR_NO_VALUE : d_lower(l, assignment->b);
    struct d_place place = d_lower_place(l, assignment->a);
    if (reads_first) {
        hold(assignment, d_load(l, &place));
        value = d_lower(l, assignment->b);
    }
    if (place.bits.count)
        value = d_bits_of(l, &place, value, 0);
    d_store(l, &place, value);
    return assignment->gives_old ? assignment->held : value;
}

static void lower_increase(struct d_lowering *l, const struct d_expr *assignment)
{
    struct d_place place = d_lower_place(l, assignment->a);
    struct ir_insn increase = ir_on_element(IR_INCREASE, place.variable->var, place.keys);
    increase.a = d_lower(l, assignment->c);
    increase.span = assignment->span;
    ir_add(&l->b, increase);
}

static struct ir_value lower_sample(struct d_lowering *l, const struct d_expr *expr)
{
    struct ir_insn sample =
        ir_on_element(IR_SAMPLE, expr->aggregation->var, d_lower_keys(l, &expr->list));
    sample.a = expr->a ? d_lower(l, expr->a) : ir_const(0);
    sample.b = expr->b ? d_lower(l, expr->b) : ir_const(1);
    ir_add(&l->b, sample);
    return IR_NO_VALUE;
}

static struct ir_value lower_bounded(struct d_lowering *l, const struct d_expr *expr)
{
    struct ir_value index = d_lower(l, expr->a);
    ir_branch(&l->b, index, IR_UGE, ir_const(expr->number), d_fault(l, D_FAULT_INDEX, index, NULL));
    return index;
}

static struct ir_value lower_record(struct d_lowering *l, const struct d_expr *record)
{
    struct d_place whole = {.where = D_IN_VALUE, .base = ir_local(&l->b, d_ir_type(record->type))};
    vec_each(part, &record->list) {
        struct d_place member = d_place_in(whole, ir_const((*part)->b->number), (*part)->type);
        member.bits = (*part)->bits;
        d_store(l, &member, d_lower(l, (*part)->c));
    }
    return whole.base;
}

static struct ir_value lower_at_place(struct d_lowering *l, const struct d_expr *expr)
{
    bool wants_address = expr->kind == X_ADDRESS;
    struct d_place place = d_lower_place(l, wants_address ? expr->a : expr);
    return wants_address ? d_address_of_place(l, &place) : d_load(l, &place);
}

static struct ir_value lower_node(struct d_lowering *l, const struct d_expr *expr)
{
    switch (expr->kind) {
    case X_INTEGER:
        return ir_const(expr->number);
    case X_STRING:
        return d_fit_string(l, ir_text(expr->text));
    case X_ARGUMENT:
        return lower_argument(l, expr->number);
    case X_CALL:
        return lower_call(l, expr);
    case X_CONVERT:
        return d_lower_conversion(l, expr);
    case X_ARITH:
        return lower_arithmetic(l, expr);
    case X_COMPARE:
    case X_AND:
    case X_OR:
        return lower_truth(l, expr);
    case X_CHOICE:
        return lower_choice(l, expr);
    case X_SEQUENCE:
        return lower_sequence(l, expr);
    case X_BIND:
        hold(expr, d_lower(l, expr->a));
        return d_lower(l, expr->b);
    case X_BOUND:
        return expr->binder->held;
    case X_ASSIGN:
        return lower_assignment(l, expr);
    case X_IN_BOUNDS:
        return lower_bounded(l, expr);
    case X_RECORD:
        return lower_record(l, expr);
    case X_SAMPLE:
        return lower_sample(l, expr);
    case X_AGGREGATION:
    case X_TRANSLATE:
        return IR_NO_VALUE;
    default:
        return lower_at_place(l, expr);
    }
}

struct ir_value d_lower(struct d_lowering *l, const struct d_expr *expr)
{
    struct span outer = l->b.span;
    l->b.span = expr->span;
    struct ir_value value = lower_node(l, expr);
    l->b.span = outer;
    return value;
}

void d_lower_statement(struct d_lowering *l, const struct d_expr *expr)
{
    if (expr->kind == X_ASSIGN && expr->c)
        lower_increase(l, expr);
    else
        d_lower(l, expr);
}
