/* Checking a format against what it is to show. */
#include "lang/d/builtin/builtin.h"

struct matcher {
    struct d_checker *k;
    const struct d_expr *call;
    d_exprs *values;
    size_t next;
    bool are_keys;
};

struct d_format *d_take_format(struct d_checker *k, struct d_expr *call)
{
    const struct d_expr *text = call->list.items[0];
    struct error why = {0};
    call->list.items++;
    call->list.count--;
    if (text->kind != X_STRING) {
        d_fail(k->c, text->span, "D_PRINTF_ARG_FMT", "a format must be a string constant");
        return NULL;
    }
    struct d_format *format = d_format_parse(k->c->arena, text->text, &why);
    if (!format)
        d_fail(k->c, text->span, "D_SYNTAX", "%s", why.message);
    return format;
}

static struct d_expr **next_value(struct matcher *m, const struct d_conversion *conversion,
                                  const char *tag)
{
    if (m->next < m->values->count)
        return &m->values->items[m->next++];
    d_fail(m->k->c, m->call->span, tag, "the format has a %%%c for which no %s is left",
           conversion->letter, m->are_keys ? "key" : "argument");
    return NULL;
}

static void match_size(struct matcher *m, const struct d_conversion *conversion)
{
    struct d_expr **size = next_value(m, conversion, "D_PRINTF_DYN_PROTO");
    if (size && (*size)->type->kind != D_INTEGER)
        d_fail(m->k->c, (*size)->span, "D_PRINTF_DYN_TYPE", "a * needs an integer, not %s",
               d_type_of(m->k, *size));
}

static void match_value(struct matcher *m, struct d_conversion *conversion)
{
    struct d_checker *k = m->k;
    if (conversion->flags & D_GIVEN_WIDTH)
        match_size(m, conversion);
    if (conversion->flags & D_GIVEN_PRECISION)
        match_size(m, conversion);
    struct d_expr **value = next_value(m, conversion, "D_PRINTF_ARG_PROTO");
    if (!value)
        return;
    bool shows_text = conversion->letter == 's' || conversion->letter == 'S';
    if (!m->are_keys)
        *value = shows_text && d_is_text((*value)->type) ? d_convert(k, *value, &k->c->string)
                                                         : d_decay(k, *value);
    if (conversion->letter == 'A' && d_is_scalar((*value)->type))
        *value = d_apply(k, "uaddr", *value);
    const char *wanted = d_conversion_wants(conversion, (*value)->type);
    if (shows_text && (*value)->type->kind == D_POINTER)
        wanted = "a string, as stringof gives";
    if (wanted)
        d_fail(k->c, (*value)->span, "D_PRINTF_ARG_TYPE", "%%%c needs %s, not %s",
               conversion->letter, wanted, d_type_of(k, *value));
    conversion->type = (*value)->type;
    conversion->is_traced =
        conversion->type->show ||
        (strchr("cCsS", conversion->letter) &&
         ((*value)->may & D_MAY_BE_TRACED || (!shows_text && (*value)->kind != X_INTEGER)));
}

static void match_aggregation(struct matcher *m, struct d_conversion *conversion)
{
    const char *wanted = d_conversion_wants(conversion, &d_long);
    conversion->type = &d_long;
    if (!m->are_keys)
        d_fail(m->k->c, m->call->span, "D_PRINTF_AGG_CONV", "only printa() takes %%@");
    else if (wanted || (conversion->flags & (D_GIVEN_WIDTH | D_GIVEN_PRECISION)))
        d_fail(m->k->c, m->call->span, "D_PRINTF_ARG_TYPE",
               "%%@ needs a conversion for integers, with no *");
}

void d_match_format(struct d_checker *k, const struct d_expr *call, struct d_format *format,
                    d_exprs *values, bool are_keys)
{
    struct matcher m = {k, call, values, 0, are_keys};
    vec_each(conversion, &format->conversions) {
        if (conversion->flags & D_OF_AGGREGATION)
            match_aggregation(&m, conversion);
        else if (conversion->letter)
            match_value(&m, conversion);
    }
    if (!are_keys && m.next < values->count)
        d_fail(k->c, values->items[m.next]->span, "D_PRINTF_ARG_EXTRA",
               "the format has no conversion for this argument");
}
