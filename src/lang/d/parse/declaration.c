/* What stands between clauses: types, variables, inlines and translators. */
#include "lang/d/check/check.h"
#include "lang/d/parse/parser.h"

bool d_at_declaration(struct d_parser *p)
{
    struct d_token next = d_peek(p, 1);
    if (d_spells(&next, ":") || d_spells(&next, "-"))
        return false;
    if (d_at(p, "inline") || d_at(p, "translator") || d_at_specifier(p))
        return true;
    if (d_at(p, "provider"))
        return next.kind == T_WORD;
    bool is_apart = next.span.start > p->token.span.end;
    return d_at_name(p) && is_apart && (next.kind == T_WORD || d_spells(&next, "*")) &&
           d_kernel_typedef(p->c, p->token.text);
}

static bool same_keys(const d_slots *a, const d_slots *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!d_same_type(a->items[i].type, b->items[i].type))
            return false;
    return a->count == b->count;
}

static void declare_variable(struct d_parser *p, enum ir_scope scope,
                             const struct d_declarator *declared)
{
    struct d_compiler *c = p->c;
    const struct d_type *type = declared->type;
    struct d_variable model = {
        .name = d_scoped_name(c, scope, declared->name), .span = declared->span, .scope = scope};
    if (type->kind == D_MAP) {
        if (scope == IR_FIRING)
            d_fail(c, declared->span, "D_DECL_LOCASSC", "a this-> variable cannot have keys");
        vec_each(key, &type->members) {
            d_check_storable(c, key->type, declared->span);
            vec_push(c->arena, &model.keys, (struct d_slot){.type = key->type});
        }
        type = type->target;
    }
    d_check_storable(c, type, declared->span);
    model.value.type = type;

    const struct d_symbol *earlier = dict_get(&p->scope->symbols, model.name);
    if (!earlier || earlier->kind != D_IS_VARIABLE ||
        !d_same_type(earlier->variable->value.type, type) ||
        !same_keys(&earlier->variable->keys, &model.keys))
        d_define_variable(c, p->scope, model);
}

static void declare_type(struct d_parser *p, const struct d_declarator *declared)
{
    const struct d_symbol *earlier = dict_get(&p->scope->symbols, declared->name);
    if (earlier && earlier->kind == D_IS_TYPE && d_same_type(earlier->type, declared->type))
        return;
    d_define(p->c, p->scope, declared->name, declared->span,
             (struct d_symbol){.kind = D_IS_TYPE,
                               .type = d_alias_of(p->c, declared->type, declared->name)});
}

static void declare(struct d_parser *p, const struct d_specifiers *specifiers)
{
    const char *storage = specifiers->storage;
    bool is_typedef = strcmp(storage, "typedef") == 0;
    bool is_extern = strcmp(storage, "extern") == 0;
    struct d_declarator declared = d_parse_declarator(p, specifiers->type, is_typedef || is_extern);
    if (!declared.name)
        d_unexpected(p, "a name");
    else if (is_typedef)
        declare_type(p, &declared);
    else if (is_extern || declared.type->kind == D_ROUTINE)
        return; /* headers declare what a program links to; a script cannot reach it */
    else if (strcmp(storage, "self") == 0)
        declare_variable(p, IR_THREAD, &declared);
    else if (strcmp(storage, "this") == 0)
        declare_variable(p, IR_FIRING, &declared);
    else if (!*storage || strcmp(storage, "static") == 0)
        declare_variable(p, IR_GLOBAL, &declared);
    else
        d_fail(p->c, specifiers->span, "D_DECL_BADCLASS", "D has no %s variables", storage);
}

static void parse_plain(struct d_parser *p)
{
    struct d_specifiers specifiers = d_parse_specifiers(p);
    if (d_at(p, ";")) {
        if (!specifiers.names_tag)
            d_fail(p->c, specifiers.span, "D_DECL_USELESS", "this declares nothing");
        return;
    }
    do
        declare(p, &specifiers);
    while (d_accept(p, ","));
    if (d_at(p, "=")) {
        d_unexpected(p, "';'");
        error_hint(p->c->error, "a variable gets its first value in a BEGIN clause");
    }
}

static void parse_inline(struct d_parser *p)
{
    struct d_declarator declared = d_parse_declarator(p, d_parse_specifiers(p).type, false);
    struct d_inline *definition = arena_new(p->c->arena, struct d_inline);
    *definition = (struct d_inline){.type = declared.type, .scope = p->scope};
    if (declared.type->kind == D_MAP || declared.type->kind == D_ROUTINE) {
        definition->is_called = declared.type->kind == D_ROUTINE;
        definition->parameters = declared.type->members;
        definition->type = declared.type->target;
    }
    if (!declared.name)
        d_unexpected(p, "the inline's name");
    d_expect(p, "=");
    definition->body = d_parse_assignment(p);
    if (d_failed(p->c))
        return;
    if (p->scope != &p->c->library)
        d_check_inline(p->c, definition);
    d_define(p->c, p->scope, declared.name, declared.span,
             (struct d_symbol){.kind = D_IS_INLINE, .definition = definition});
}

static void parse_translator(struct d_parser *p)
{
    struct d_compiler *c = p->c;
    struct d_translator *translator = arena_new(c->arena, struct d_translator);
    struct span span = p->last;
    translator->scope = p->scope;
    translator->output = d_parse_type_name(p);
    span = span_join(span, p->last);
    d_expect(p, "<");
    struct d_declarator input = d_parse_declarator(p, d_parse_specifiers(p).type, true);
    translator->input = (struct d_member){.name = input.name, .type = input.type};
    d_expect(p, ">");
    d_expect(p, "{");
    while (d_before(p, "}")) {
        struct d_node member = {.kind = N_ASSIGN, .span = p->token.span};
        member.text = d_expect_name(p);
        d_expect(p, "=");
        member.b = d_parse_assignment(p);
        vec_push(c->arena, &translator->members, d_node_new(p, member));
        d_expect(p, ";");
    }
    if (d_at(p, ";") && p->scope != &c->library)
        d_check_translator(c, translator, span);
    vec_push(c->arena, &c->translators, translator);
}

/* Passes over what only a C compiler has a use for, through its closing brace. */
static void skip_definition(struct d_parser *p)
{
    while (d_before(p, "{"))
        d_advance(p);
    for (size_t depth = 1; depth && p->token.kind != T_END; d_advance(p))
        depth += d_at(p, "{") - d_at(p, "}");
}

void d_parse_declaration(struct d_parser *p)
{
    struct d_token next = d_peek(p, 1);
    if (d_at(p, "provider") || (d_at(p, "static") && d_spells(&next, "inline"))) {
        skip_definition(p);
        return;
    }
    if (d_accept(p, "inline"))
        parse_inline(p);
    else if (d_accept(p, "translator"))
        parse_translator(p);
    else
        parse_plain(p);
    d_expect(p, ";");
}
