/*
 * Inlines and translators. Each use checks the body anew, so it sees the probe of the clause that
 * uses it. An argument is evaluated once, however often the body names it.
 */
#include "lang/d/check/check.h"

/* A checker for a body, which sees its own scope and none of the user's parameters. */
static struct d_checker enter(const struct d_checker *k, struct d_scope *scope, struct span use)
{
    struct d_checker inner = *k;
    inner.scope = scope;
    inner.bindings = NULL;
    if (scope == &k->c->library)
        inner.use = use;
    return inner;
}

/* Gives the name to the value. Returns the binder to put around the body, or NULL for none. */
static struct d_expr *bind_name(struct d_checker *k, const char *name, struct d_expr *value)
{
    struct d_expr *binder = NULL;
    if (value->kind != X_INTEGER && value->kind != X_STRING && value->kind != X_BOUND) {
        binder = d_expr_new(k, (struct d_expr){X_BIND, .span = value->span, .a = value});
        value = d_expr_new(k, (struct d_expr){X_BOUND, value->may, .type = value->type,
                                              .span = value->span, .binder = binder});
    }
    struct d_binding binding = {name, value, k->bindings};
    k->bindings = arena_copy(k->c->arena, &binding, sizeof(binding));
    return binder;
}

/* A translation stays outermost, so that a member can still be taken from it; so does a cast
 * string. */
static struct d_expr *enclose(struct d_checker *k, struct d_expr *binder, struct d_expr *body)
{
    if (!binder)
        return body;
    if (body->kind == X_TRANSLATE) {
        struct d_expr translation = *body;
        translation.a = enclose(k, binder, body->a);
        return d_expr_new(k, translation);
    }
    if (d_string_behind(body))
        return d_convert(k, enclose(k, binder, d_string_behind(body)), body->type);
    binder->b = body;
    binder->type = body->type;
    binder->may = body->may | (binder->may & D_MAY_ASSIGN);
    return binder;
}

/* A value of which only the type is known, for checking a body where it is declared. */
static struct d_expr *some_value(struct d_checker *k, struct span span, const struct d_type *type)
{
    return d_expr_new(k, (struct d_expr){X_BOUND, .type = type, .span = span});
}

static struct d_expr *check_body(struct d_checker *k, const struct d_inline *definition)
{
    const struct d_type *type = definition->type;
    struct d_expr *body = d_check(k, definition->body);
    if (body->kind == X_TRANSLATE &&
        d_same_type(body->translator->output, type->kind == D_POINTER ? type->target : type))
        return body;
    if (!d_is_assignable(type, body))
        return d_reject(k, body->span, "D_OP_INCOMPAT", "an inline of type %s cannot be %s",
                        d_type_name(k->c->arena, type), d_type_of(k, body));
    return d_convert(k, body, type);
}

void d_check_inline(struct d_compiler *c, const struct d_inline *definition)
{
    struct d_checker k = d_checker_new(c, definition->scope);
    vec_each(parameter, &definition->parameters)
        bind_name(&k, parameter->name, some_value(&k, definition->body->span, parameter->type));
    check_body(&k, definition);
}

static struct d_expr *expand_from(struct d_checker *k, const struct d_inline *definition,
                                  const d_exprs *arguments, size_t index)
{
    if (index == arguments->count)
        return check_body(k, definition);
    const struct d_member *parameter = &definition->parameters.items[index];
    struct d_expr *binder =
        bind_name(k, parameter->name, d_convert(k, arguments->items[index], parameter->type));
    return enclose(k, binder, expand_from(k, definition, arguments, index + 1));
}

struct d_expr *d_expand_inline(struct d_checker *k, struct span span, const char *name,
                               const struct d_inline *definition, d_exprs arguments)
{
    const d_members *parameters = &definition->parameters;
    struct d_checker inner = enter(k, definition->scope, span);
    size_t least = parameters->count;
    while (least && parameters->items[least - 1].usual)
        least--;
    bool fits = d_count_fits(k, span, name, arguments.count, least, parameters->count);
    while (fits && arguments.count < parameters->count)
        vec_push(k->c->arena, &arguments,
                 d_check_value(&inner, parameters->items[arguments.count].usual));
    for (size_t i = 0; fits && i < arguments.count; i++)
        if (!d_is_assignable(parameters->items[i].type, arguments.items[i]))
            fits = d_wrong_argument(k, name, i, arguments.items[i],
                                    d_type_name(k->c->arena, parameters->items[i].type));
    if (!fits)
        return d_constant(k, span, &d_int, 0);
    return expand_from(&inner, definition, &arguments, 0);
}

struct d_expr *d_use_library(struct d_checker *k, struct span span, const char *name,
                             d_exprs arguments)
{
    const struct d_symbol *symbol = d_find_symbol(k->c, &k->c->library, name);
    return symbol && symbol->kind == D_IS_INLINE
               ? d_expand_inline(k, span, name, symbol->definition, arguments)
               : NULL;
}

static const struct d_translator *find_translator(struct d_compiler *c, const struct d_type *output,
                                                  const struct d_expr *input, bool is_exact)
{
    vec_each(translator, &c->translators) {
        const struct d_type *wanted = (*translator)->input.type;
        if (d_same_type((*translator)->output, output) &&
            (is_exact ? d_same_type(wanted, input->type) : d_is_assignable(wanted, input)))
            return *translator;
    }
    return NULL;
}

/* `k` has the translator's input bound. */
static struct d_expr *check_member(struct d_checker *k, const struct d_translator *translator,
                                   const struct d_node *assignment, struct d_member *member)
{
    struct span span = d_span_of(k, assignment);
    if (!d_find_member(k->c, translator->output, assignment->text, member))
        return d_reject(k, span, "D_XLATE_MEMB", "%s has no member %s",
                        d_type_name(k->c->arena, translator->output), assignment->text);
    struct d_expr *value = d_check_value(k, assignment->b);
    if (!d_is_assignable(member->type, value))
        return d_reject(k, span, "D_XLATE_INCOMPAT", "%s has the type %s, not %s", member->name,
                        d_type_name(k->c->arena, member->type), d_type_of(k, value));
    return d_convert(k, value, member->type);
}

void d_check_translator(struct d_compiler *c, const struct d_translator *translator,
                        struct span span)
{
    struct d_checker k = d_checker_new(c, translator->scope);
    struct d_expr *input = some_value(&k, span, translator->input.type);
    struct d_member member;
    if (!d_is_record(translator->output) || !d_is_complete(c, translator->output))
        d_fail(c, span, "D_XLATE_SOU", "a translator must give a struct or union that is defined");
    else if (find_translator(c, translator->output, input, true))
        d_fail(c, span, "D_XLATE_REDECL", "there is already such a translator");
    bind_name(&k, translator->input.name, input);
    vec_each(assignment, &translator->members)
        check_member(&k, translator, *assignment, &member);
}

struct d_expr *d_check_xlate(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_expr *input = d_check_value(k, node->a);
    bool gives_pointer = node->type->kind == D_POINTER;
    const struct d_type *output = gives_pointer ? node->type->target : node->type;
    const struct d_translator *translator = find_translator(k->c, output, input, true);
    if (!translator && !(translator = find_translator(k->c, output, input, false)))
        return d_reject(k, span, "D_XLATE_NONE", "there is no translator from %s to %s",
                        d_type_of(k, input), d_type_name(k->c->arena, output));
    return d_expr_new(k, (struct d_expr){X_TRANSLATE, .type = gives_pointer ? &d_opaque : output,
                                         .span = span, .translator = translator,
                                         .a = d_convert(k, input, translator->input.type)});
}

struct d_expr *d_translate_member(struct d_checker *k, struct span span,
                                  const struct d_expr *translation, const char *name)
{
    const struct d_translator *translator = translation->translator;
    struct d_checker inner = enter(k, translator->scope, span);
    struct d_expr *binder = bind_name(&inner, translator->input.name, translation->a);
    struct d_member member;
    vec_each(assignment, &translator->members)
        if (strcmp((*assignment)->text, name) == 0)
            return enclose(k, binder, check_member(&inner, translator, *assignment, &member));
    return d_reject(k, span, "D_XLATE_NOCONV", "the translator to %s does not give %s",
                    d_type_name(k->c->arena, translator->output), name);
}

struct d_expr *d_translate_whole(struct d_checker *k, const struct d_expr *translation)
{
    const struct d_translator *translator = translation->translator;
    struct d_checker inner = enter(k, translator->scope, translation->span);
    struct d_expr *binder = bind_name(&inner, translator->input.name, translation->a);
    struct d_expr record = {X_RECORD, .type = translator->output, .span = translation->span};
    vec_each(assignment, &translator->members) {
        struct d_member member;
        struct d_expr *value = check_member(&inner, translator, *assignment, &member);
        if (d_failed(k->c))
            return value;
        struct d_expr *part = d_part(k, record.span, NULL, &member);
        part->c = value;
        part->may = value->may;
        vec_push(k->c->arena, &record.list, part);
    }
    return enclose(k, binder, d_expr_new(k, record));
}
