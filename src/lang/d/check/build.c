/* Making the nodes of typed trees. */
#include "lang/d/check/check.h"

struct d_checker d_checker_new(struct d_compiler *c, struct d_scope *scope)
{
    return (struct d_checker){
        .c = c, .scope = scope, .instance = arena_new(c->arena, struct d_instance)};
}

struct span d_span_of(const struct d_checker *k, const struct d_node *node)
{
    return k->use.source ? k->use : node->span;
}

static unsigned may_of(const struct d_expr *expr)
{
    return expr ? expr->may : 0;
}

struct d_expr *d_expr_new(struct d_checker *k, struct d_expr model)
{
    model.may |= may_of(model.a) | may_of(model.b) | may_of(model.c);
    vec_each(item, &model.list)
        model.may |= (*item)->may;
    if (++k->c->expression_count > D_MAX_EXPRESSIONS)
        d_fail(k->c, model.span, NULL, "the script has more than %d expressions",
               D_MAX_EXPRESSIONS);
    return arena_copy(k->c->arena, &model, sizeof(model));
}

struct d_expr *d_constant(struct d_checker *k, struct span span, const struct d_type *type,
                          int64_t value)
{
    return d_expr_new(k, (struct d_expr){X_INTEGER, .type = type, .span = span, .number = value});
}

struct d_expr *d_reject(struct d_checker *k, struct span span, const char *tag, const char *format,
                        ...)
{
    va_list args;
    va_start(args, format);
    error_vat(k->c->error, span, tag, format, args);
    va_end(args);
    return d_constant(k, span, &d_int, 0);
}

const char *d_type_of(struct d_checker *k, const struct d_expr *expr)
{
    return d_type_name(k->c->arena, expr->type);
}
