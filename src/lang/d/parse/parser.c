#include "lang/d/parse/parser.h"

/* Those of C's that D does not use stay reserved, as in DTrace. */
static const char *const KEYWORDS[] = {
    "auto",       "break",   "case",   "char",     "const",    "continue", "default", "do",
    "double",     "else",    "enum",   "extern",   "float",    "for",      "goto",    "if",
    "inline",     "int",     "long",   "offsetof", "register", "restrict", "self",    "short",
    "signed",     "sizeof",  "static", "string",   "stringof", "struct",   "switch",  "this",
    "translator", "typedef", "union",  "unsigned", "void",     "volatile", "while",   "xlate",
};

void d_advance(struct d_parser *p)
{
    p->last = p->token.span;
    if (!d_failed(p->c))
        p->token = d_lex(&p->lexer);
    if (d_failed(p->c))
        p->token = (struct d_token){.kind = T_END, .span = p->last, .text = ""};
}

struct d_token d_peek(const struct d_parser *p, int distance)
{
    struct d_lexer ahead = p->lexer;
    struct d_token token = p->token;
    ahead.is_looking_ahead = true;
    while (distance-- > 0)
        token = d_lex(&ahead);
    return token;
}

bool d_spells(const struct d_token *token, const char *spelling)
{
    return (token->kind == T_WORD || token->kind == T_MARK) && strcmp(token->text, spelling) == 0;
}

bool d_at(const struct d_parser *p, const char *spelling)
{
    return !d_failed(p->c) && d_spells(&p->token, spelling);
}

bool d_accept(struct d_parser *p, const char *spelling)
{
    bool found = d_at(p, spelling);
    if (found)
        d_advance(p);
    return found;
}

void d_unexpected(struct d_parser *p, const char *wanted)
{
    const struct d_token *token = &p->token;
    int length = (int)(token->span.end - token->span.start);
    if (token->kind == T_BAD)
        d_fail(p->c, token->span, token->tag, "%s", token->text);
    else if (token->kind == T_END)
        d_fail(p->c, token->span, "D_SYNTAX", "expected %s, but the script ends here", wanted);
    else
        d_fail(p->c, token->span, "D_SYNTAX", "expected %s before '%.*s'", wanted,
               length < 40 ? length : 40, token->span.source->text + token->span.start);
    d_advance(p);
}

void d_expect(struct d_parser *p, const char *spelling)
{
    if (!d_accept(p, spelling))
        d_unexpected(p, arena_printf(p->c->arena, "'%s'", spelling));
}

bool d_before(struct d_parser *p, const char *closer)
{
    if (p->token.kind != T_END && !d_at(p, closer) && !d_failed(p->c))
        return true;
    d_expect(p, closer);
    return false;
}

bool d_at_name(const struct d_parser *p)
{
    if (p->token.kind != T_WORD)
        return false;
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (strcmp(p->token.text, KEYWORDS[i]) == 0)
            return false;
    return true;
}

const char *d_expect_name(struct d_parser *p)
{
    const char *name = p->token.text;
    if (d_at_name(p))
        d_advance(p);
    else
        d_unexpected(p, "a name");
    return name;
}

bool d_nest(struct d_parser *p)
{
    if (++p->nesting > D_MAX_NESTING)
        d_fail(p->c, p->token.span, NULL, "this is nested more than %d deep", D_MAX_NESTING);
    return !d_failed(p->c);
}

struct d_node *d_node_new(struct d_parser *p, struct d_node model)
{
    model.span = span_join(model.span, p->last);
    return arena_copy(p->c->arena, &model, sizeof(model));
}
