/* Whole scripts: their clauses and statements. */
#include "lang/d/parse/parser.h"

static const struct d_node *parse_statement(struct d_parser *p);

/* The opening brace has been read. */
static const struct d_node *parse_block(struct d_parser *p)
{
    struct d_node block = {.kind = N_BLOCK, .span = p->last};
    while (d_before(p, "}")) {
        if (d_accept(p, ";"))
            continue;
        const struct d_node *statement = parse_statement(p);
        vec_push(p->c->arena, &block.list, statement);
    }
    return d_node_new(p, block);
}

static const struct d_node *parse_if(struct d_parser *p)
{
    struct d_node node = {.kind = N_IF, .span = p->last};
    d_expect(p, "(");
    node.a = d_parse_expression(p);
    d_expect(p, ")");
    node.b = parse_statement(p);
    if (d_accept(p, "else"))
        node.c = parse_statement(p);
    return d_node_new(p, node);
}

static const struct d_node *parse_statement(struct d_parser *p)
{
    const struct d_node *statement;
    d_nest(p);
    if (d_accept(p, "{")) {
        statement = parse_block(p);
    } else if (d_accept(p, "if")) {
        statement = parse_if(p);
    } else {
        if (!d_at_name(p) && d_starts_type(p, &p->token)) {
            d_unexpected(p, "a statement");
            error_hint(p->c->error, "variables are declared outside the clauses");
        }
        statement = d_parse_expression(p);
        if (!d_at(p, "}"))
            d_expect(p, ";");
    }
    p->nesting--;
    return statement;
}

static const struct d_node *parse_description(struct d_parser *p)
{
    struct d_token token = p->token;
    if (token.kind != T_END)
        token = d_lex_description(&p->lexer, &p->token);
    if (token.span.end > token.span.start)
        p->token = token;
    if (token.kind == T_WORD && token.span.end > token.span.start)
        d_advance(p);
    else
        d_unexpected(p, "a probe description or a declaration");
    return d_node_new(p, (struct d_node){.kind = N_STRING, .span = token.span, .text = token.text});
}

static void parse_clause(struct d_parser *p)
{
    struct d_compiler *c = p->c;
    struct d_clause *clause = arena_new(c->arena, struct d_clause);
    *clause = (struct d_clause){.script = p->script, .scope = p->scope};
    do {
        const struct d_node *description = parse_description(p);
        vec_push(c->arena, &clause->descriptions, description);
    } while (d_accept(p, ","));
    clause->span = clause->descriptions.items[0]->span;
    if (d_accept(p, "/")) {
        clause->predicate = d_parse_expression(p);
        d_expect(p, "/");
    }
    if (p->token.kind == T_END && p->script && p->script->is_inline) {
        clause->body = d_node_new(p, (struct d_node){.kind = N_BLOCK, .span = p->last});
    } else {
        d_expect(p, "{");
        clause->body = parse_block(p);
    }
    d_clauses *clauses = p->scope == &c->library ? &c->library_clauses : &c->clauses;
    vec_push(c->arena, clauses, clause);
}

static void start(struct d_parser *p, struct span text)
{
    p->lexer.c = p->c;
    p->lexer.rest = text;
    p->token.span = (struct span){text.source, text.start, text.start};
    d_advance(p);
}

static void parse_all(struct d_parser *p)
{
    while (p->token.kind != T_END && !d_failed(p->c)) {
        if (d_at_declaration(p))
            d_parse_declaration(p);
        else if (!d_accept(p, ";"))
            parse_clause(p);
    }
}

static void parse(struct d_parser p, struct span text)
{
    start(&p, text);
    parse_all(&p);
}

struct d_parser d_parser_of(struct d_compiler *c, struct d_script *script)
{
    struct d_parser p = {.c = c, .scope = &c->script, .script = script};
    struct span text = {script->source, 0, script->source->length};
    if (c->options->preprocesses) {
        d_sources pieces = {0};
        d_preprocess(c, script->source, &pieces);
        p.lexer = (struct d_lexer){.more = pieces.items, .more_count = pieces.count};
        text.end = 0;
    }
    start(&p, text);
    return p;
}

void d_parse_script(struct d_compiler *c, struct d_script *script)
{
    struct d_parser p = d_parser_of(c, script);
    if (p.token.kind == T_END && !c->options->allows_empty)
        d_fail(c, (struct span){0}, "D_EMPTY", "%s is empty: it has no clause or declaration",
               script->source->name);
    parse_all(&p);
}

void d_parse_declarations(struct d_compiler *c, const struct source *source)
{
    parse((struct d_parser){.c = c, .scope = &c->script}, (struct span){source, 0, source->length});
}

void d_parse_library(struct d_compiler *c, struct span part)
{
    parse((struct d_parser){.c = c, .scope = &c->library}, part);
}

const struct d_node *d_parse_library_expression(struct d_compiler *c, const char *text)
{
    struct source *source = arena_new(c->arena, struct source);
    *source = (struct source){"<library>", text, .length = strlen(text)};
    struct d_parser p = {.c = c, .scope = &c->library};
    start(&p, (struct span){source, 0, source->length});
    return d_parse_expression(&p);
}
