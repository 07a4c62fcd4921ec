/* The words that start a declaration: its storage, and its base type with any definition. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/parse/parser.h"

static const char *const STORAGE[] = {"typedef",  "extern", "static", "auto",
                                      "register", "self",   "this",   NULL};
static const char *const QUALIFIERS[] = {"const", "volatile", "restrict", "userland", NULL};
static const char *const MODIFIERS[] = {"signed", "unsigned", "short", "long", NULL};
static const char *const BASES[] = {"void",   "char",   "int",   "float", "double",
                                    "string", "struct", "union", "enum",  NULL};

struct modifiers {
    int signs, unsigneds, shorts, longs;
};

static bool is_one_of(const struct d_token *token, const char *const *words)
{
    for (; *words; words++)
        if (d_spells(token, *words))
            return true;
    return false;
}

static bool is_name(const struct d_token *token)
{
    return token->kind == T_WORD || token->kind == T_SYMBOL;
}

static void open_module_of(struct d_parser *p, const struct d_token *token)
{
    if (token->module)
        catalogue_open_module(p->c->request->catalogue, token->module);
}

static const struct d_type *find_typedef(struct d_parser *p, const struct d_token *token,
                                         bool asks_kernel)
{
    if (!is_name(token))
        return NULL;
    const struct d_symbol *symbol = d_find_symbol(p->c, p->scope, token->text);
    if (symbol)
        return symbol->kind == D_IS_TYPE ? symbol->type : NULL;
    if (!asks_kernel || d_find_builtin(token->text))
        return NULL;
    open_module_of(p, token);
    return d_kernel_typedef(p->c, token->text);
}

bool d_starts_type(struct d_parser *p, const struct d_token *token)
{
    return is_one_of(token, QUALIFIERS) || is_one_of(token, MODIFIERS) || is_one_of(token, BASES) ||
           find_typedef(p, token, false);
}

/* Reading the kernel's types takes time, so they are only asked where a type would fit. */
bool d_type_is_ahead(struct d_parser *p, int distance, bool is_cast)
{
    struct d_token first = d_peek(p, distance);
    if (d_starts_type(p, &first) || !is_name(&first))
        return d_starts_type(p, &first);
    struct d_token next = d_peek(p, ++distance);
    bool is_pointer = d_spells(&next, "*");
    if (is_pointer)
        next = d_peek(p, ++distance);
    bool closes = d_spells(&next, ")") || (is_pointer && d_spells(&next, "*"));
    if (closes && is_cast && !is_pointer) {
        next = d_peek(p, ++distance);
        closes = next.kind != T_MARK || (!next.text[1] && strchr("(+-~!*&", *next.text));
    }
    if (!closes || find_typedef(p, &first, true))
        return closes;
    if (is_pointer ? d_spells(&next, ")") : is_cast && next.kind == T_WORD)
        d_fail(p->c, first.span, "D_SYNTAX", "neither the script nor the kernel has a type %s",
               first.text);
    return false;
}

static void parse_bit_field(struct d_parser *p, struct d_member *member)
{
    int64_t width;
    struct span span;
    if (!d_parse_constant(p, &width, &span) || width <= 0)
        d_fail(p->c, span, "D_DECL_BFCONST", "a bit-field's width must be a constant above 0");
    else if (member->type->kind != D_INTEGER)
        d_fail(p->c, span, "D_DECL_BFTYPE", "a bit-field must have an integer type");
    else if (width > 8 * (int64_t)member->type->size)
        d_fail(p->c, span, "D_DECL_BFSIZE", "this bit-field is wider than its type");
    else
        member->bit_size = width;
}

static void parse_member(struct d_parser *p, struct d_type *record, const struct d_type *base)
{
    struct d_compiler *c = p->c;
    struct d_declarator declared = d_parse_declarator(p, base, true);
    struct d_member member = {.name = declared.name, .type = declared.type};
    struct d_member earlier;
    if (d_accept(p, ":"))
        parse_bit_field(p, &member);
    else if (!member.name && !d_is_record(member.type))
        d_unexpected(p, "the member's name");

    if (!d_is_complete(c, member.type))
        d_fail(c, declared.span, "D_DECL_INCOMPLETE", "%s is not defined yet",
               d_type_name(c->arena, member.type));
    else if (!d_has_values(member.type))
        d_fail(c, declared.span, "D_DECL_VOIDOBJ", "a member cannot have the type %s",
               d_type_name(c->arena, member.type));
    else if (record->members.count == D_MAX_MEMBERS)
        d_fail(c, declared.span, "D_UNKNOWN", "a type may have at most %d members", D_MAX_MEMBERS);
    else if (member.name && d_find_member(c, record, member.name, &earlier))
        d_fail(c, declared.span, "D_UNKNOWN", "there is already a member %s", member.name);
    else if ((uint64_t)record->size + member.type->size > D_MAX_TYPE_BYTES)
        d_fail(c, declared.span, "D_DECL_ARRBIG", "this makes the %s too large", record->name);
    else
        d_add_member(c, record, member);
}

static void parse_members(struct d_parser *p, struct d_type *record)
{
    record->state = D_BEING_DEFINED;
    while (d_before(p, "}")) {
        const struct d_type *base = d_parse_specifiers(p).type;
        do
            parse_member(p, record, base);
        while (d_accept(p, ","));
        d_expect(p, ";");
    }
    vec_push(p->c->arena, &p->c->layouts, record);
    record->state = D_DEFINED;
}

static void parse_enumerators(struct d_parser *p, struct d_type *type)
{
    int64_t value = 0;
    do {
        struct span span = p->token.span;
        struct span value_span = span;
        const char *name = d_expect_name(p);
        if (d_accept(p, "=") && !d_parse_constant(p, &value, &value_span))
            d_fail(p->c, value_span, "D_DECL_ENCONST", "%s must be an integer constant", name);
        if (value < INT32_MIN || value > INT32_MAX) {
            d_fail(p->c, value_span, "D_DECL_ENOFLOW", "%s does not fit in an int", name);
            return;
        }
        d_define(p->c, p->scope, name, span,
                 (struct d_symbol){.kind = D_IS_CONSTANT, .value = value});
        vec_push(p->c->arena, &type->enumerators, (struct d_enumerator){name, value++});
    } while (d_accept(p, ",") && !d_at(p, "}"));
    d_expect(p, "}");
    type->state = D_DEFINED;
}

static struct d_type *declare_tag(struct d_parser *p, const char *keyword, const char *tag)
{
    struct d_type *type = d_type_new(p->c, *keyword == 'e' ? d_int : (struct d_type){0});
    if (*keyword != 'e') {
        type->kind = *keyword == 'u' ? D_UNION : D_STRUCT;
        type->state = D_FORWARD;
    }
    type->name = keyword;
    type->tag = tag;
    if (tag)
        dict_set(p->c->arena, &p->scope->tags, arena_printf(p->c->arena, "%s %s", keyword, tag),
                 type);
    return type;
}

static const struct d_type *parse_definition(struct d_parser *p, const char *keyword,
                                             const char *tag, struct d_type *earlier)
{
    if (earlier && earlier->state != D_FORWARD && !earlier->kernel.id)
        d_fail(p->c, p->last, "D_DECL_TYPERED", "%s %s is already defined", keyword, tag);
    struct d_type *type =
        earlier && earlier->state == D_FORWARD ? earlier : declare_tag(p, keyword, tag);
    d_expect(p, "{");
    if (d_nest(p))
        (*keyword == 'e' ? parse_enumerators : parse_members)(p, type);
    p->nesting--;
    return type;
}

static const struct d_type *parse_tagged(struct d_parser *p, const char *keyword)
{
    if (d_at(p, "{"))
        return parse_definition(p, keyword, NULL, NULL);
    const char *tag = p->token.text;
    open_module_of(p, &p->token);
    if (is_name(&p->token))
        d_advance(p);
    else
        d_unexpected(p, "a tag or '{'");
    const char *full_name = arena_printf(p->c->arena, "%s %s", keyword, tag);
    if (d_at(p, "{"))
        return parse_definition(p, keyword, tag, dict_get(&p->scope->tags, full_name));
    const struct d_type *type = d_find_tag(p->c, p->scope, full_name);
    if (!type && *keyword == 'e' && !(type = d_kernel_enum(p->c, tag)))
        d_fail(p->c, p->last, "D_UNKNOWN", "there is no %s", full_name);
    return type ? type : declare_tag(p, keyword, tag);
}

static const struct d_type *parse_base(struct d_parser *p)
{
    const struct d_type *const plain[] = {&d_void,  &d_char,   &d_int,
                                          &d_float, &d_double, &p->c->string};
    const char *keyword = p->token.text;
    d_advance(p);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (strcmp(keyword, plain[i]->name) == 0)
            return plain[i];
    return parse_tagged(p, keyword);
}

static const struct d_type *modify(struct d_compiler *c, const struct d_type *base,
                                   struct modifiers m, struct span span)
{
    bool has_sign = m.signs || m.unsigneds;
    bool has_length = m.shorts || m.longs;
    if (base == &d_double && m.longs == 1 && !has_sign && !m.shorts)
        return &d_ldouble;
    if (base == &d_void && (has_sign || has_length))
        d_fail(c, span, "D_DECL_VOIDATTR", "void has no sign or length");
    else if (base == &d_char && has_length)
        d_fail(c, span, "D_DECL_CHARATTR", "a char cannot be short or long");
    else if (base != &d_int && base != &d_char && has_sign)
        d_fail(c, span, "D_DECL_SIGNINT", "only an integer can be signed or unsigned");
    else if (base != &d_int && has_length)
        d_fail(c, span, "D_DECL_LONGINT", "only an integer can be short or long");
    else if (m.signs + m.unsigneds > 1 || m.shorts > 1 || m.longs > (m.shorts ? 0 : 2))
        d_fail(c, span, "D_UNKNOWN", "there is no such integer type");

    if (base == &d_char && has_sign)
        return m.signs ? &d_schar : &d_uchar;
    if (base != &d_int)
        return base;
    if (m.longs == 2)
        return m.unsigneds ? &d_ullong : &d_llong;
    return d_integer_type(m.shorts ? 2 : m.longs ? 8 : 4, !m.unsigneds);
}

/* After `self` or `this`, a name with nothing more to come is the variable's, an int. */
static const struct d_type *typedef_here(struct d_parser *p, const char *storage)
{
    struct d_token next = d_peek(p, 1);
    return find_typedef(p, &p->token, !*storage || is_name(&next) || d_spells(&next, "*"));
}

struct d_specifiers d_parse_specifiers(struct d_parser *p)
{
    struct d_specifiers found = {.storage = "", .span = p->token.span};
    struct modifiers m = {0};
    for (bool has_type = false; !d_failed(p->c);) {
        if (is_one_of(&p->token, BASES)) {
            if (found.type)
                d_fail(p->c, p->token.span, "D_DECL_COMBO",
                       "a second type in one declaration: is a ';' missing?");
            found.names_tag = d_at(p, "struct") || d_at(p, "union") || d_at(p, "enum");
            found.type = parse_base(p);
            has_type = true;
            continue;
        }
        if (is_one_of(&p->token, STORAGE)) {
            if (*found.storage)
                d_fail(p->c, p->token.span, "D_DECL_CLASS", "this is already %s", found.storage);
            found.storage = p->token.text;
        } else if (is_one_of(&p->token, MODIFIERS)) {
            m.signs += d_at(p, "signed");
            m.unsigneds += d_at(p, "unsigned");
            m.shorts += d_at(p, "short");
            m.longs += d_at(p, "long");
            has_type = true;
        } else if (!has_type && (found.type = typedef_here(p, found.storage))) {
            has_type = true;
        } else if (!is_one_of(&p->token, QUALIFIERS)) {
            if (!has_type && !*found.storage)
                d_unexpected(p, "a type");
            break;
        }
        d_advance(p);
    }
    found.span = span_join(found.span, p->last);
    found.type = modify(p->c, found.type ? found.type : &d_int, m, found.span);
    return found;
}

bool d_at_specifier(struct d_parser *p)
{
    return is_one_of(&p->token, STORAGE) || d_starts_type(p, &p->token);
}

void d_skip_qualifiers(struct d_parser *p)
{
    while (is_one_of(&p->token, QUALIFIERS))
        d_advance(p);
}
