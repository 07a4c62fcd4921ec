/* The parser's steps, and the declarations of a file. */
#include "lang/stap/parser.h"

static const char *const KEYWORDS[] = {
    "probe",    "global", "private", "function", "if",     "else",  "for",
    "foreach",  "in",     "limit",   "return",   "delete", "while", "break",
    "continue", "next",   "string",  "long",     "try",    "catch",
};

struct parser stap_parser(struct arena *arena, const token_list *tokens, struct unit *unit,
                          struct error *error)
{
    return (struct parser){.arena = arena,
                           .at = tokens->items,
                           .end = &vec_last(tokens),
                           .unit = unit,
                           .error = error};
}

bool parser_accept(struct parser *p, const char *text)
{
    bool found = token_is(p->at, text);
    p->at += found;
    return found;
}

void parser_expect(struct parser *p, const char *text)
{
    if (!parser_accept(p, text))
        parser_expected(p, arena_printf(p->arena, "'%s'", text));
}

static struct node *give_up(struct parser *p)
{
    p->at = p->end;
    return stap_number(p->arena, p->end->span, 0);
}

struct node *parser_expected(struct parser *p, const char *what)
{
    stap_expected(p->at, what, p->error);
    return give_up(p);
}

struct node *parser_fail(struct parser *p, struct span span, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(p->error, span, STAP_PARSE_ERROR, format, args);
    va_end(args);
    return give_up(p);
}

bool parser_at_end(const struct parser *p)
{
    return p->at == p->end;
}

bool parser_at_name(const struct parser *p)
{
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (token_is(p->at, KEYWORDS[i]))
            return false;
    return p->at->kind == TOKEN_NAME && !strchr("@$", p->at->text[0]);
}

static const struct token *expect_name(struct parser *p)
{
    if (parser_at_name(p))
        return p->at++;
    parser_expected(p, "a name");
    return p->end;
}

struct node *parser_nest(struct parser *p, struct node *(*rule)(struct parser *p))
{
    struct span span = p->at->span;
    struct node *node = ++p->depth <= STAP_MAX_NESTING ? rule(p) : NULL;
    p->depth--;
    if (!node || node->height > STAP_MAX_NESTING)
        return parser_fail(p, span, "this nests more than %d deep", STAP_MAX_NESTING);
    return node;
}

struct node *parser_take(struct parser *p, enum node_kind kind)
{
    struct node *node = stap_node(p->arena, kind, p->at->span);
    node->text = p->at->text;
    p->at += !parser_at_end(p);
    return node;
}

static enum stap_type optional_type(struct parser *p)
{
    if (!parser_accept(p, ":"))
        return TYPE_UNKNOWN;
    if (parser_accept(p, "string"))
        return TYPE_STRING;
    if (!parser_accept(p, "long"))
        parser_expected(p, "'long' or 'string'");
    return TYPE_LONG;
}

static void parameters(struct parser *p, struct function_decl *function)
{
    parser_expect(p, "(");
    if (parser_accept(p, ")"))
        return;
    do {
        const struct token *name = expect_name(p);
        vec_each(other, &function->parameters)
            if (strcmp(other->name, name->text) == 0)
                parser_fail(p, name->span, "there is already a parameter '%s'", name->text);
        vec_push(p->arena, &function->parameters, (struct parameter){name->text, optional_type(p)});
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
}

static int64_t number_within(struct parser *p, int64_t low, int64_t high, const char *what)
{
    struct node *literal = stap_parse_literal(p);
    if (literal->kind != NODE_NUMBER || literal->number < low || literal->number > high)
        parser_fail(p, literal->span, "%s must be a number from %ld to %ld", what, low, high);
    return literal->number;
}

static void function(struct parser *p, bool is_private)
{
    const struct token *name = expect_name(p);
    struct function_decl *decl = arena_new(p->arena, struct function_decl);
    *decl = (struct function_decl){
        .name = name->text, .span = name->span, .is_private = is_private, .unit = p->unit};
    decl->result = optional_type(p);
    parameters(p, decl);
    decl->priority = parser_accept(p, ":") ? number_within(p, 1, INT32_MAX, "a priority") : 1;
    decl->prefers_host = p->unit->origin == UNIT_LIBRARY && parser_accept(p, "prefers_host");
    decl->is_replaceable = p->unit->origin == UNIT_LIBRARY && parser_accept(p, "replaceable");
    p->in_function = true;
    decl->body = stap_parse_block(p);
    p->in_function = false;
    decl->namesake = dict_get(&p->unit->functions, decl->name);
    dict_set(p->arena, &p->unit->functions, decl->name, decl);
}

static void globals(struct parser *p, struct global_decl model)
{
    do {
        const struct token *name = expect_name(p);
        struct global_decl *decl = arena_copy(p->arena, &model, sizeof(model));
        decl->name = name->text;
        decl->span = name->span;
        decl->unit = p->unit;
        if (dict_get(&p->unit->globals_by_name, name->text))
            parser_fail(p, name->span, "there is already a global '%s'", name->text);
        dict_set(p->arena, &p->unit->globals_by_name, name->text, decl);
        decl->wraps = parser_accept(p, "%");
        if (parser_accept(p, "[")) {
            decl->size = number_within(p, 1, INT32_MAX, "an array's size");
            parser_expect(p, "]");
        } else if (!decl->wraps && parser_accept(p, "=")) {
            decl->initial = stap_parse_literal(p);
        }
        vec_push(p->arena, &p->unit->globals, decl);
    } while (parser_accept(p, ","));
}

static void add_alias(struct parser *p, struct probe_decl *decl)
{
    vec_push(p->arena, &p->unit->aliases, decl);
    vec_each(name, &decl->names) {
        if (!name->components.count)
            continue;
        const char *head = name->components.items[0].name;
        probe_decl_list **list =
            (probe_decl_list **)dict_place(p->arena, &p->unit->aliases_by_head, head, strlen(head));
        *list = *list ? *list : arena_new(p->arena, probe_decl_list);
        if (!(*list)->count || vec_last(*list) != decl)
            vec_push(p->arena, *list, decl);
    }
}

static void probe(struct parser *p)
{
    struct probe_decl *decl = arena_new(p->arena, struct probe_decl);
    decl->unit = p->unit;
    decl->points = stap_parse_points(p);
    decl->is_epilogue = parser_accept(p, "+=");
    if (decl->is_epilogue || parser_accept(p, "=")) {
        decl->names = decl->points;
        vec_each(name, &decl->names)
            if (name->optional || name->sufficient || name->condition)
                parser_fail(p, name->span, "the name of an alias takes no ?, ! or condition");
        decl->points = stap_parse_points(p);
    }
    if (decl->names.count && parser_accept(p, ";"))
        decl->body = stap_node(p->arena, NODE_BLOCK, p->at->span);
    else
        decl->body = stap_parse_block(p);
    if (decl->names.count)
        add_alias(p, decl);
    else
        vec_push(p->arena, &p->unit->handlers, decl);
}

static void declaration(struct parser *p)
{
    bool in_library = p->unit->origin == UNIT_LIBRARY;
    bool is_private = parser_accept(p, "private");
    if (!is_private && parser_accept(p, "probe"))
        probe(p);
    else if (parser_accept(p, "function"))
        function(p, is_private);
    else if (in_library && parser_accept(p, "per_thread"))
        globals(p, (struct global_decl){.scope = IR_THREAD, .is_private = true});
    else if (in_library && parser_accept(p, "per_firing"))
        globals(p, (struct global_decl){.scope = IR_FIRING, .is_private = true});
    else if (parser_accept(p, "global") || is_private)
        globals(p, (struct global_decl){.is_private = is_private});
    else
        parser_expected(p, "'probe', 'global', 'private' or 'function'");
}

void stap_parse_unit(struct parser *p)
{
    if (parser_at_end(p) && p->unit->origin == UNIT_SCRIPT)
        parser_fail(p, p->at->span, "the script is empty");
    while (!parser_at_end(p)) {
        declaration(p);
        parser_accept(p, ";");
    }
}
