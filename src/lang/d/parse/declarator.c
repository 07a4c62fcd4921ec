/*
 * Declarators: the stars, brackets and parentheses around a name. They are read into a chain of
 * derivations, which is then applied to the base type from the outside in.
 */
#include "lang/d/parse/parser.h"

struct derivation {
    enum d_kind kind; /* a pointer, an array, a routine or a map */
    struct span span;
    int64_t count;
    d_members parameters;
    struct derivation *next; /* nearer to the name */
};

static void check_parameter(struct d_parser *p, const struct d_declarator *declared, bool is_key,
                            bool is_alone)
{
    const struct d_type *type = declared->type;
    if (type->kind == D_MAP || (is_key && !d_has_values(type)))
        d_fail(p->c, declared->span, "D_DECL_PROTO_TYPE", "a %s cannot have the type %s",
               is_key ? "key" : "parameter", d_type_name(p->c->arena, type));
    else if (type->kind == D_VOID && !is_alone)
        d_fail(p->c, declared->span, "D_DECL_PROTO_VOID", "void must be the only parameter");
    else if (type->kind == D_VOID && declared->name)
        d_fail(p->c, declared->span, "D_DECL_PROTO_NAME", "a void parameter cannot have a name");
}

static d_members parse_parameters(struct d_parser *p, bool are_keys)
{
    d_members parameters = {0};
    const char *closer = are_keys ? "]" : ")";
    if (d_accept(p, closer))
        return parameters;
    do {
        if (d_accept(p, "...")) {
            if (are_keys)
                d_fail(p->c, p->last, "D_DECL_PROTO_VARARGS", "an array has a fixed set of keys");
            break;
        }
        struct d_specifiers specifiers = d_parse_specifiers(p);
        if (*specifiers.storage && strcmp(specifiers.storage, "register") != 0)
            d_fail(p->c, specifiers.span, "D_DECL_PARMCLASS", "a parameter cannot be %s",
                   specifiers.storage);
        struct d_declarator declared = d_parse_declarator(p, specifiers.type, true);
        check_parameter(p, &declared, are_keys, !parameters.count && d_at(p, closer));
        struct d_member parameter = {.name = declared.name, .type = declared.type};
        if (!are_keys && d_accept(p, "="))
            parameter.usual = d_parse_assignment(p);
        if (declared.type->kind != D_VOID)
            vec_push(p->c->arena, &parameters, parameter);
    } while (d_accept(p, ","));
    d_expect(p, closer);
    return parameters;
}

static bool at_key_types(struct d_parser *p)
{
    if (d_at(p, "...") || d_starts_type(p, &p->token))
        return true;
    return d_at_name(p) && !d_find_symbol(p->c, p->scope, p->token.text) &&
           d_kernel_typedef(p->c, p->token.text);
}

static void parse_brackets(struct d_parser *p, struct derivation *step, bool may_be_unsized)
{
    step->kind = D_ARRAY;
    if (at_key_types(p)) {
        step->kind = D_MAP;
        step->parameters = parse_parameters(p, true);
        return;
    }
    if (d_at(p, "]") && !may_be_unsized)
        d_fail(p->c, step->span, "D_DECL_ARRNULL",
               "an array needs a size, or the types of its keys");
    if (!d_at(p, "]") &&
        (!d_parse_constant(p, &step->count, &step->span) || step->count < !may_be_unsized))
        d_fail(p->c, step->span, "D_DECL_ARRSUB", "an array's size must be a constant above 0");
    d_expect(p, "]");
}

static struct derivation *derive(struct d_parser *p, struct derivation *next)
{
    struct derivation step = {.kind = D_POINTER, .span = p->last, .next = next};
    return arena_copy(p->c->arena, &step, sizeof(step));
}

/* An opening parenthesis starts parameters unless a declarator follows. */
static bool at_inner_declarator(struct d_parser *p)
{
    struct d_token next = d_peek(p, 1);
    return d_at(p, "(") &&
           (d_spells(&next, "*") || (next.kind == T_WORD && !d_starts_type(p, &next)));
}

static struct derivation *parse_chain(struct d_parser *p, struct d_declarator *declared,
                                      bool may_be_unsized)
{
    struct derivation *chain = NULL;
    int outer_nesting = p->nesting;
    if (d_nest(p) && d_accept(p, "*")) {
        d_skip_qualifiers(p);
        chain = derive(p, parse_chain(p, declared, may_be_unsized));
    } else if (at_inner_declarator(p)) {
        d_advance(p);
        chain = parse_chain(p, declared, may_be_unsized);
        d_expect(p, ")");
    } else if (d_at_name(p)) {
        declared->span = p->token.span;
        declared->name = d_expect_name(p);
    }
    while ((d_at(p, "[") || d_at(p, "(")) && d_nest(p)) {
        bool is_routine = d_at(p, "(");
        d_advance(p);
        chain = derive(p, chain);
        chain->kind = D_ROUTINE;
        if (is_routine)
            chain->parameters = parse_parameters(p, false);
        else
            parse_brackets(p, chain, may_be_unsized);
    }
    p->nesting = outer_nesting;
    return chain;
}

static const struct d_type *apply(struct d_compiler *c, const struct derivation *step,
                                  const struct d_type *type)
{
    if (step->kind == D_POINTER)
        return d_pointer_to(c, type);
    if (step->kind != D_ARRAY)
        return d_type_new(
            c, (struct d_type){.kind = step->kind, .target = type, .members = step->parameters});
    if (!d_is_complete(c, type) || !d_has_values(type))
        d_fail(c, step->span, "D_DECL_INCOMPLETE", "an array cannot hold %s, which has no size",
               d_type_name(c->arena, type));
    else if (step->count > D_MAX_TYPE_BYTES / (type->size ? type->size : 1))
        d_fail(c, step->span, "D_DECL_ARRBIG", "this array is too large: a type may take %d MiB",
               (int)(D_MAX_TYPE_BYTES >> 20));
    return d_array_of(c, type, step->count);
}

struct d_declarator d_parse_declarator(struct d_parser *p, const struct d_type *base,
                                       bool may_be_unsized)
{
    struct d_declarator declared = {.type = base, .span = p->token.span};
    for (const struct derivation *step = parse_chain(p, &declared, may_be_unsized);
         step && !d_failed(p->c); step = step->next)
        declared.type = apply(p->c, step, declared.type);
    int depth = 0;
    for (const struct d_type *inner = declared.type; inner; inner = inner->target)
        depth++;
    if (depth > D_MAX_NESTING)
        d_fail(p->c, declared.span, NULL, "this type is nested more than %d deep", D_MAX_NESTING);
    return declared;
}

const struct d_type *d_parse_type_name(struct d_parser *p)
{
    struct d_declarator declared = d_parse_declarator(p, d_parse_specifiers(p).type, true);
    if (declared.name)
        d_fail(p->c, declared.span, "D_SYNTAX", "expected the end of the type before '%s'",
               declared.name);
    return declared.type;
}
