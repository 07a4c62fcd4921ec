/* From a node of syntax to the part of the checker that knows its kind. */
#include "lang/d/builtin/builtin.h"

static struct d_expr *check_sizeof(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    const struct d_expr *operand = node->a ? d_check(k, node->a) : NULL;
    const struct d_type *type = operand ? operand->type : node->type;
    if (operand && operand->kind == X_STRING)
        return d_constant(k, span, &d_ulong, (int64_t)strlen(operand->text) + 1);
    if (operand && operand->kind == X_PART && operand->bits.count)
        return d_reject(k, span, "D_SIZEOF_BITFIELD", "a bit-field has no size in bytes");
    if (!d_is_complete(k->c, type) || !d_has_values(type))
        return d_reject(k, span, "D_SIZEOF_TYPE", "the size of %s is not known",
                        d_type_name(k->c->arena, type));
    return d_constant(k, span, &d_ulong, type->size);
}

static struct d_expr *check_offsetof(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    const char *name = d_type_name(k->c->arena, node->type);
    struct d_member member;
    if (!d_is_record(node->type) || !d_is_complete(k->c, node->type))
        return d_reject(k, span, "D_OFFSETOF_TYPE", "%s is not a known struct or union", name);
    if (!d_find_member(k->c, node->type, node->text, &member))
        return d_reject(k, span, "D_UNKNOWN", "%s has no member %s", name, node->text);
    if (member.bit_size)
        return d_reject(k, span, "D_OFFSETOF_BITFIELD", "a bit-field has no offset in bytes");
    return d_constant(k, span, &d_ulong, member.bit_offset / 8);
}

static struct d_expr *check_stringof(struct d_checker *k, const struct d_node *node)
{
    /* Only a string's worth of such a copy is used, and a whole one may not fit in scratch memory.
     */
    const struct d_node *call = node->a;
    if (call->kind == N_CALL && strcmp(call->a->text, "copyin") == 0 && call->list.count == 2)
        return d_call_builtin(k, d_span_of(k, call), d_find_builtin("copyinstr"),
                              d_check_list(k, &call->list));
    struct d_expr *operand = d_check_value(k, node->a);
    if (!d_is_scalar(operand->type) && !d_points(operand->type) && !d_is_text(operand->type))
        return d_reject(k, operand->span, "D_STRINGOF_TYPE", "stringof needs an address, not %s",
                        d_type_of(k, operand));
    return d_convert(k, operand, &k->c->string);
}

static struct d_expr *check_binary(struct d_checker *k, const struct d_node *node)
{
    struct d_expr *a = d_check_value(k, node->a);
    return d_binary(k, d_span_of(k, node), a, node->op, d_check_value(k, node->b));
}

static struct d_expr *check_comma(struct d_checker *k, const struct d_node *node)
{
    struct d_expr sequence = {X_SEQUENCE, .span = d_span_of(k, node)};
    vec_each(item, &node->list) {
        bool is_last = item == &vec_last(&node->list);
        struct d_expr *next = (is_last ? d_check_value : d_check_statement)(k, *item);
        vec_push(k->c->arena, &sequence.list, next);
        sequence.type = next->type;
    }
    return d_expr_new(k, sequence);
}

static struct d_expr *check_node(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    switch (node->kind) {
    case N_INTEGER:
        return d_constant(k, span, node->type, node->number);
    case N_STRING:
        return d_expr_new(
            k, (struct d_expr){X_STRING, .type = &k->c->string, .span = span, .text = node->text});
    case N_NAME:
        return d_check_name(k, node, NULL, span);
    case N_AGGREGATION:
        return d_check_aggregation(k, node);
    case N_SYMBOL:
        return d_check_kernel_symbol(k, node);
    case N_INDEX:
        return d_check_index(k, node);
    case N_CALL:
        return d_check_call(k, node);
    case N_MEMBER:
    case N_ARROW:
        return d_check_member(k, node);
    case N_PREFIX:
        return *node->text == '&' ? d_check_address(k, node) : d_check_prefix(k, node);
    case N_STEP:
    case N_ASSIGN:
        return d_aggregation_in(node->a) ? d_check_sample(k, node) : d_check_assignment(k, node);
    case N_BINARY:
        return check_binary(k, node);
    case N_CHOICE:
        return d_check_choice(k, node);
    case N_CAST:
        return d_check_cast(k, node);
    case N_STRINGOF:
        return check_stringof(k, node);
    case N_SIZEOF:
        return check_sizeof(k, node);
    case N_OFFSETOF:
        return check_offsetof(k, node);
    case N_XLATE:
        return d_check_xlate(k, node);
    default:
        return check_comma(k, node);
    }
}

struct d_expr *d_check(struct d_checker *k, const struct d_node *node)
{
    if (d_failed(k->c) || k->depth >= D_MAX_DEPTH)
        return d_reject(k, d_span_of(k, node), NULL, "this expression is more than %d levels deep",
                        D_MAX_DEPTH);
    k->depth++;
    struct d_expr *expr = check_node(k, node);
    k->depth--;
    return expr;
}

struct d_expr *d_check_value(struct d_checker *k, const struct d_node *node)
{
    struct d_expr *expr = d_check(k, node);
    return expr->kind == X_TRANSLATE && d_is_record(expr->type) ? d_translate_whole(k, expr) : expr;
}

struct d_expr *d_check_condition(struct d_checker *k, const struct d_node *node, const char *tag)
{
    struct d_expr *condition = d_check_value(k, node);
    if (d_is_scalar(condition->type))
        return condition;
    return d_reject(k, condition->span, tag, "a condition must be a number or a pointer, not %s",
                    d_type_of(k, condition));
}

d_exprs d_check_list(struct d_checker *k, const d_nodes *nodes)
{
    d_exprs list = {0};
    vec_each(node, nodes) {
        struct d_expr *item = d_check_value(k, *node);
        vec_push(k->c->arena, &list, item);
    }
    return list;
}

bool d_check_constant(struct d_compiler *c, struct d_scope *scope, const struct d_node *node,
                      int64_t *value)
{
    struct d_checker k = d_checker_new(c, scope);
    const struct d_expr *expr = d_check_value(&k, node);
    *value = expr->kind == X_INTEGER ? expr->number : 0;
    return expr->kind == X_INTEGER;
}
