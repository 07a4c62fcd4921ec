/* Unary and binary operators and ?:, with the folding of constants. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/check/check.h"

struct operation {
    struct span span;
    struct d_expr *a;
    const struct d_operator *op;
    struct d_expr *b;
};

static struct d_expr *mismatch(struct d_checker *k, const struct operation *o, const char *tag)
{
    return d_reject(k, o->span, tag, "operator %s cannot take %s and %s", o->op->spelling,
                    d_type_of(k, o->a), d_type_of(k, o->b));
}

/* A signed constant that outgrows its type becomes a long: scripts write 60 * 1000000000. */
static struct d_expr *fold(struct d_checker *k, struct span span, const struct d_type *type,
                           int64_t value)
{
    int64_t narrowed = ir_extended(value, type->size, type->is_signed);
    if (narrowed != value && (type->is_signed || type->size < 4))
        return d_constant(k, span, value == (int32_t)value ? &d_int : &d_long, value);
    return d_constant(k, span, type, narrowed);
}

struct d_expr *d_arith(struct d_checker *k, const struct d_type *type, struct d_expr *a,
                       enum ir_op op, struct d_expr *b)
{
    struct span span = span_join(a->span, b->span);
    if (op >= IR_SDIV && op <= IR_UMOD && d_is_zero(b))
        return d_reject(k, span, "D_DIV_ZERO", "this divides by zero");
    if (a->kind == X_INTEGER && b->kind == X_INTEGER)
        return fold(k, span, type, ir_arithmetic(op, a->number, b->number));
    return d_expr_new(
        k, (struct d_expr){X_ARITH, .type = type, .span = span, .a = a, .op = op, .b = b});
}

/* Narrow integers are worked on as ints, whatever the type of the result. */
static struct d_expr *operand_as(struct d_checker *k, struct d_expr *operand,
                                 const struct d_type *type)
{
    return type->kind == D_INTEGER && type->size < 4 ? operand : d_convert(k, operand, type);
}

static struct d_expr *integer_arithmetic(struct d_checker *k, const struct operation *o)
{
    if (o->a->type->kind != D_INTEGER || o->b->type->kind != D_INTEGER)
        return mismatch(k, o,
                        o->op->family != D_ARITHMETIC ? "D_OP_INT"
                        : o->op->if_signed <= IR_SUB  ? "D_OP_INCOMPAT"
                                                      : "D_OP_ARITH");
    bool shifts = o->op->family == D_SHIFT;
    const struct d_type *type = d_common_type(k, o->a, o->b);
    if (shifts && o->a->type->size >= 4 && o->a->type->size == type->size)
        type = o->a->type;
    enum ir_op op = (shifts ? o->a->type : type)->is_signed || type->size < 4 ? o->op->if_signed
                                                                              : o->op->if_unsigned;
    return d_arith(k, type, operand_as(k, o->a, type), op,
                   shifts ? o->b : operand_as(k, o->b, type));
}

static struct d_expr *element_size(struct d_checker *k, const struct operation *o,
                                   const struct d_type *pointer)
{
    if (!d_is_complete(k->c, pointer->target) || !pointer->target->size)
        return d_reject(k, o->span, "D_OP_INCOMPAT", "arithmetic on %s: its target has no size",
                        d_type_name(k->c->arena, pointer));
    return d_constant(k, o->span, &d_long, pointer->target->size);
}

static struct d_expr *move_pointer(struct d_checker *k, const struct operation *o,
                                   struct d_expr *pointer, struct d_expr *count)
{
    bool is_string = pointer->type->kind == D_STRING;
    pointer = is_string ? d_convert(k, pointer, &d_char_pointer) : d_decay(k, pointer);
    struct d_expr *bytes = d_arith(k, &d_long, count, IR_MUL, element_size(k, o, pointer->type));
    struct d_expr *moved = d_arith(k, pointer->type, pointer, o->op->if_signed, bytes);
    return is_string ? d_convert(k, moved, &k->c->string) : moved;
}

static bool can_move(const struct d_expr *pointer, const struct d_expr *count)
{
    return (d_points(pointer->type) || pointer->type->kind == D_STRING) &&
           count->type->kind == D_INTEGER;
}

static struct d_expr *arithmetic(struct d_checker *k, const struct operation *o)
{
    enum ir_op op = o->op->if_signed;
    if ((op == IR_ADD || op == IR_SUB) && can_move(o->a, o->b))
        return move_pointer(k, o, o->a, o->b);
    if (op == IR_ADD && can_move(o->b, o->a))
        return move_pointer(k, o, o->b, o->a);
    if (op == IR_SUB && d_points(o->a->type) && d_points(o->b->type) &&
        d_common_type(k, o->a, o->b)) {
        struct d_expr *bytes = d_arith(k, &d_long, d_decay(k, o->a), IR_SUB, d_decay(k, o->b));
        return d_arith(k, &d_long, bytes, IR_SDIV, element_size(k, o, o->a->type));
    }
    return integer_arithmetic(k, o);
}

static struct d_expr *compare(struct d_checker *k, struct span span, struct d_expr *a,
                              enum ir_cond cond, struct d_expr *b)
{
    if (a->kind == X_INTEGER && b->kind == X_INTEGER)
        return d_constant(k, span, &d_int, ir_holds(cond, a->number, b->number));
    return d_expr_new(
        k, (struct d_expr){X_COMPARE, .type = &d_int, .span = span, .a = a, .cond = cond, .b = b});
}

/*
 * Scripts from Solaris test a system call's result against -1, where Linux gives a negative error
 * number. This returns the result, without its casts, if the comparison is such a test.
 */
static struct d_expr *failure_test(const struct d_checker *k, const struct operation *o,
                                   struct d_expr *result, const struct d_expr *other)
{
    while (result->kind == X_CONVERT && result->type->size >= 4)
        result = result->a;
    bool is_equality = o->op->signed_cond == IR_EQ || o->op->signed_cond == IR_NE;
    return k->probe && k->probe->hook == HOOK_SYSCALL_RETURN && is_equality &&
                   result->kind == X_ARGUMENT && other->kind == X_INTEGER && other->number == -1
               ? result
               : NULL;
}

static struct d_expr *comparison(struct d_checker *k, const struct operation *o)
{
    struct d_expr *result = failure_test(k, o, o->a, o->b);
    if (result || (result = failure_test(k, o, o->b, o->a)))
        return compare(k, o->span, result, o->op->signed_cond == IR_EQ ? IR_UGE : IR_ULT,
                       d_constant(k, o->span, &d_long, -D_MAX_ERRNO));
    const struct d_type *type = d_common_type(k, o->a, o->b);
    if (!type || (!d_is_scalar(type) && type->kind != D_STRING))
        return mismatch(k, o, "D_OP_INCOMPAT");
    bool is_signed = type->is_signed || type->size < 4 || type->kind == D_STRING;
    return compare(k, o->span, operand_as(k, o->a, type),
                   is_signed ? o->op->signed_cond : o->op->unsigned_cond,
                   operand_as(k, o->b, type));
}

static struct d_expr *truth(struct d_checker *k, struct d_expr *value, enum ir_cond cond)
{
    return compare(k, value->span, value, cond, d_constant(k, value->span, &d_int, 0));
}

static struct d_expr *logic(struct d_checker *k, const struct operation *o)
{
    enum ir_op op = o->op->if_signed;
    if (!d_is_scalar(o->a->type) || !d_is_scalar(o->b->type))
        return mismatch(k, o, "D_OP_SCALAR");
    if (op == IR_XOR)
        return d_arith(k, &d_int, truth(k, o->a, IR_NE), op, truth(k, o->b, IR_NE));
    if (o->a->kind == X_INTEGER)
        return truth(k, (o->a->number != 0) == (op == IR_AND) ? o->b : o->a, IR_NE);
    return d_expr_new(k, (struct d_expr){op == IR_AND ? X_AND : X_OR, .type = &d_int,
                                         .span = o->span, .a = o->a, .b = o->b});
}

struct d_expr *d_binary(struct d_checker *k, struct span span, struct d_expr *a,
                        const struct d_operator *op, struct d_expr *b)
{
    const struct operation o = {span, a, op, b};
    switch (op->family) {
    case D_LOGICAL:
        return logic(k, &o);
    case D_COMPARISON:
        return comparison(k, &o);
    default:
        return arithmetic(k, &o);
    }
}

struct d_expr *d_check_prefix(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_expr *operand = d_check_value(k, node->a);
    const struct d_type *type = operand->type;
    char op = *node->text;
    if (op == '*')
        return d_dereference(k, span, operand);
    if (op == '!' ? !d_is_scalar(type) : type->kind != D_INTEGER)
        return d_reject(k, span,
                        op == '!'   ? "D_OP_SCALAR"
                        : op == '~' ? "D_OP_INT"
                                    : "D_OP_ARITH",
                        "operator %c cannot take %s", op, d_type_of(k, operand));
    if (op == '!')
        return truth(k, operand, IR_EQ);
    struct d_expr *other = d_constant(k, span, type, op == '~' ? -1 : 0);
    return d_arith(k, type, other, op == '~' ? IR_XOR : op == '-' ? IR_SUB : IR_ADD, operand);
}

/* A constant condition chooses before the other side is checked, so that side may be anything. */
struct d_expr *d_check_choice(struct d_checker *k, const struct d_node *node)
{
    struct d_expr choice = {X_CHOICE, .span = d_span_of(k, node)};
    choice.a = d_check_condition(k, node->a, "D_OP_SCALAR");
    if (choice.a->kind == X_INTEGER)
        return d_check(k, choice.a->number ? node->b : node->c);
    struct d_expr *yes = d_check_value(k, node->b);
    struct d_expr *no = d_check_value(k, node->c);
    if (yes->type->kind == D_VOID || no->type->kind == D_VOID)
        return d_reject(k, choice.span, "D_OP_ACT", "?: cannot choose an action; use if");
    if (!(choice.type = d_common_type(k, yes, no)))
        return d_reject(k, choice.span, "D_OP_INCOMPAT", "?: cannot choose between %s and %s",
                        d_type_of(k, yes), d_type_of(k, no));
    choice.b = d_convert(k, yes, choice.type);
    choice.c = d_convert(k, no, choice.type);
    return d_expr_new(k, choice);
}
