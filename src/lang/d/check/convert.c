/* Which types go together, and the conversions between them. */
#include "lang/d/check/check.h"

static bool pointers_agree(const struct d_type *a, const struct d_type *b)
{
    if (!d_points(a) || !d_points(b))
        return false;
    a = a->target;
    b = b->target;
    return a->kind == D_VOID || b->kind == D_VOID || d_same_type(a, b) ||
           (a->kind == D_INTEGER && b->kind == D_INTEGER && a->size == b->size);
}

bool d_is_assignable(const struct d_type *type, const struct d_expr *value)
{
    const struct d_type *from = value->type;
    if (type->kind == D_INTEGER)
        return from->kind == D_INTEGER;
    if (d_is_zero(value) && (type->kind == D_POINTER || type->kind == D_STRING))
        return true;
    if (d_is_text(type) && d_is_text(from))
        return true;
    if (type->kind == D_POINTER)
        return pointers_agree(type, from) ||
               (from->kind == D_STRING && type->target->kind == D_VOID);
    return d_has_values(type) && d_same_type(type, from);
}

struct d_expr *d_decay(struct d_checker *k, struct d_expr *value)
{
    if (value->type->kind != D_ARRAY)
        return value;
    return d_address_of(k, value, d_pointer_to(k->c, value->type->target));
}

struct d_expr *d_string_behind(const struct d_expr *pointer)
{
    if (pointer->kind != X_CONVERT || pointer->type->kind != D_POINTER || !d_is_text(pointer->type))
        return NULL;
    return pointer->a->type->kind == D_STRING ? pointer->a : d_string_behind(pointer->a);
}

struct d_expr *d_convert(struct d_checker *k, struct d_expr *value, const struct d_type *type)
{
    /* A narrow value may be held beyond its type, so even a conversion to that type narrows it. */
    if (d_is_scalar(type) ? value->type == type && type->size >= 4 : d_same_type(value->type, type))
        return value;
    if (type->kind == D_STRING && d_string_behind(value))
        return d_expr_new(k, (struct d_expr){X_CONVERT, D_MAY_BE_TRACED, .type = type,
                                             .span = value->span, .a = d_string_behind(value)});
    if (type->kind == D_ARRAY && d_is_text(type))
        value = d_convert(k, value, &k->c->string);
    else if (type->kind != D_STRING)
        value = d_decay(k, value);
    if (value->kind == X_INTEGER && d_is_scalar(type))
        return d_constant(k, value->span, type,
                          ir_extended(value->number, type->size, type->is_signed));

    struct d_expr conversion = {X_CONVERT, .type = type, .span = value->span, .a = value};
    if (value->type->kind == D_STRING && d_is_scalar(type))
        conversion.may = D_MAY_BE_OWN;
    else if (type->kind == D_STRING)
        conversion.may = d_is_zero(value) ? D_MAY_BE_NULL : D_MAY_BE_TRACED;
    return d_expr_new(k, conversion);
}

static bool has_address_value(const struct d_type *type)
{
    return d_is_scalar(type) || type->kind == D_ARRAY || type->kind == D_STRING;
}

struct d_expr *d_check_cast(struct d_checker *k, const struct d_node *node)
{
    struct d_expr *value = d_check_value(k, node->a);
    const struct d_type *type = node->type;
    struct span span = d_span_of(k, node);
    bool converts = (d_is_scalar(type) || type->kind == D_STRING) && has_address_value(value->type);
    if (!converts && (value->type->kind == D_OPAQUE ||
                      (type->kind != D_VOID && !d_same_type(type, value->type))))
        return d_reject(k, span, "D_CAST_INVAL", "cannot cast %s to %s", d_type_of(k, value),
                        d_type_name(k->c->arena, type));
    struct d_expr *cast = d_convert(k, value, type);
    if (cast != value)
        cast->span = span;
    return cast;
}

/* As in DTrace, and unlike C, two narrow operands give a narrow type. */
static const struct d_type *common_integer(const struct d_type *a, const struct d_type *b)
{
    if (a->size != b->size)
        return a->size > b->size ? a : b;
    return a->is_signed ? b : a;
}

const struct d_type *d_common_type(struct d_checker *k, const struct d_expr *a,
                                   const struct d_expr *b)
{
    const struct d_type *string = &k->c->string;
    if (a->type->kind == D_INTEGER && b->type->kind == D_INTEGER)
        return common_integer(a->type, b->type);
    if (a->type == string || b->type == string)
        return d_is_assignable(string, a) && d_is_assignable(string, b) ? string : NULL;
    if (d_points(a->type) && (d_is_zero(b) || pointers_agree(a->type, b->type)))
        return d_pointer_to(k->c, a->type->target);
    if (d_points(b->type) && d_is_zero(a))
        return d_pointer_to(k->c, b->type->target);
    return d_has_values(a->type) && d_same_type(a->type, b->type) ? a->type : NULL;
}
