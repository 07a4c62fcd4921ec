/* Statements. A semicolon is only ever an empty statement, or the optional end of one. */
#include "lang/stap/parser.h"

static struct node *statement(struct parser *p);

static void add(struct parser *p, struct node *parent, struct node *child)
{
    stap_add_child(p->arena, parent, child);
}

static struct node *variable(struct parser *p)
{
    return parser_at_name(p) ? parser_take(p, NODE_VARIABLE) : parser_expected(p, "a name");
}

static struct node *parenthesised(struct parser *p)
{
    parser_expect(p, "(");
    struct node *node = stap_parse_expression(p);
    parser_expect(p, ")");
    return node;
}

struct node *stap_parse_block(struct parser *p)
{
    struct node *block = stap_node(p->arena, NODE_BLOCK, p->at->span);
    parser_expect(p, "{");
    while (!parser_at_end(p) && !token_is(p->at, "}"))
        if (!parser_accept(p, ";"))
            add(p, block, statement(p));
    parser_expect(p, "}");
    return block;
}

static struct node *if_statement(struct parser *p)
{
    struct node *node = parser_take(p, NODE_IF);
    add(p, node, parenthesised(p));
    add(p, node, statement(p));
    add(p, node, parser_accept(p, "else") ? statement(p) : NULL);
    return node;
}

static struct node *while_statement(struct parser *p)
{
    struct node *node = parser_take(p, NODE_FOR);
    add(p, node, NULL);
    add(p, node, parenthesised(p));
    add(p, node, NULL);
    add(p, node, statement(p));
    return node;
}

static struct node *for_statement(struct parser *p)
{
    static const char *const CLOSERS[] = {";", ";", ")"};
    struct node *node = parser_take(p, NODE_FOR);
    parser_expect(p, "(");
    for (size_t i = 0; i < COUNT_OF(CLOSERS); i++) {
        add(p, node, token_is(p->at, CLOSERS[i]) ? NULL : stap_parse_expression(p));
        parser_expect(p, CLOSERS[i]);
    }
    add(p, node, statement(p));
    return node;
}

/* Takes a + or -, if there is one, as the loop's order. */
static bool sort_sign(struct parser *p, struct node *loop, struct ir_order order)
{
    struct span span = p->at->span;
    order.descending = parser_accept(p, "-");
    if (!order.descending && !parser_accept(p, "+"))
        return false;
    if (loop->order.by != IR_BY_INSERTION)
        parser_fail(p, span, "a foreach can be sorted by only one thing");
    loop->order = order;
    return true;
}

static node_list loop_keys(struct parser *p, struct node *loop)
{
    node_list keys = {0};
    bool bracketed = parser_accept(p, "[");
    do {
        vec_push(p->arena, &keys, variable(p));
        sort_sign(p, loop, (struct ir_order){.by = IR_BY_KEY, .key = keys.count - 1});
    } while (bracketed && parser_accept(p, ","));
    if (bracketed)
        parser_expect(p, "]");
    return keys;
}

static struct node *loop_collection(struct parser *p, struct node *loop)
{
    struct node *over = stap_parse_collection(p);
    if (over->kind == NODE_VARIABLE && parser_accept(p, "["))
        stap_parse_keys(p, over);
    enum ir_part part = stap_extractor(p->at);
    p->at += part != 0;
    if (!sort_sign(p, loop, (struct ir_order){.by = IR_BY_VALUE, .part = part}) && part)
        parser_expected(p, "'+' or '-'");
    return over;
}

static struct node *foreach_statement(struct parser *p)
{
    struct node *loop = parser_take(p, NODE_FOREACH), *value = NULL;
    parser_expect(p, "(");
    node_list keys = loop_keys(p, loop);
    if (keys.count == 1 && parser_accept(p, "=")) {
        value = keys.items[0];
        if (loop->order.by == IR_BY_KEY)
            loop->order.by = IR_BY_VALUE;
        keys = loop_keys(p, loop);
    }
    parser_expect(p, "in");
    add(p, loop, loop_collection(p, loop));
    add(p, loop, parser_accept(p, "limit") ? stap_parse_expression(p) : NULL);
    parser_expect(p, ")");
    add(p, loop, value);
    add(p, loop, statement(p));
    vec_each(key, &keys)
        add(p, loop, *key);
    return loop;
}

static struct node *try_statement(struct parser *p)
{
    struct node *node = parser_take(p, NODE_TRY), *message = NULL;
    add(p, node, stap_parse_block(p));
    parser_expect(p, "catch");
    if (parser_accept(p, "(")) {
        message = variable(p);
        parser_expect(p, ")");
    }
    add(p, node, message);
    add(p, node, stap_parse_block(p));
    return node;
}

static struct node *delete_statement(struct parser *p)
{
    struct node *node = parser_take(p, NODE_DELETE);
    add(p, node, stap_parse_expression(p));
    return node;
}

static struct node *return_statement(struct parser *p)
{
    if (!p->in_function)
        return parser_fail(p, p->at->span, "'return' is for functions; a handler ends with 'next'");
    struct node *node = parser_take(p, NODE_RETURN);
    add(p, node, token_is(p->at, ";") || token_is(p->at, "}") ? NULL : stap_parse_expression(p));
    return node;
}

static const struct {
    const char *keyword;
    struct node *(*parse)(struct parser *p);
    enum node_kind kind; /* of one that is only its keyword */
} STATEMENTS[] = {
    {"if", if_statement, 0},         {"while", while_statement, 0},
    {"for", for_statement, 0},       {"foreach", foreach_statement, 0},
    {"try", try_statement, 0},       {"delete", delete_statement, 0},
    {"return", return_statement, 0}, {"next", NULL, NODE_NEXT},
    {"break", NULL, NODE_BREAK},     {"continue", NULL, NODE_CONTINUE},
};

static struct node *any_statement(struct parser *p)
{
    if (token_is(p->at, ";"))
        return parser_take(p, NODE_BLOCK);
    struct node *node = token_is(p->at, "{") ? stap_parse_block(p) : NULL;
    for (size_t i = 0; !node && i < COUNT_OF(STATEMENTS); i++)
        if (token_is(p->at, STATEMENTS[i].keyword))
            node =
                STATEMENTS[i].parse ? STATEMENTS[i].parse(p) : parser_take(p, STATEMENTS[i].kind);
    if (!node)
        node = stap_parse_expression(p);
    parser_accept(p, ";");
    return node;
}

static struct node *statement(struct parser *p)
{
    return parser_nest(p, any_statement);
}
