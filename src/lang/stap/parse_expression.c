/* Expressions. Unary operators are built from binary ones: -x is 0 - x, and ++x is x += 1. */
#include "lang/stap/format.h"
#include "lang/stap/parser.h"

static const struct {
    const char *name;
    enum ir_part part;
} EXTRACTORS[] = {
    {"@count", IR_PART_COUNT}, {"@sum", IR_PART_SUM},  {"@min", IR_PART_MIN},
    {"@max", IR_PART_MAX},     {"@avg", IR_PART_MEAN}, {"@variance", IR_PART_VARIANCE},
};

/* Each takes an expression, unless its kind is NODE_SYMBOL, and then some literals. */
static const struct at_operator {
    const char *name;
    enum node_kind kind;
    enum node_kind literal;
    size_t fewest, most;
} AT_OPERATORS[] = {
    {"@hist_log", NODE_HISTOGRAM, NODE_NUMBER, 0, 0},
    {"@hist_linear", NODE_HISTOGRAM, NODE_NUMBER, 3, 3},
    {"@cast", NODE_CAST, NODE_STRING, 1, 2},
    {"@var", NODE_SYMBOL, NODE_STRING, 1, 2},
    {"@defined", NODE_DEFINED, NODE_NUMBER, 0, 0},
    {"@entry", NODE_ENTRY, NODE_NUMBER, 0, 0},
    {"@variance", NODE_EXTRACT, NODE_NUMBER, 0, 1},
};

enum {
    PRECEDENCE_OF_IN = 6
};

enum ir_part stap_extractor(const struct token *token)
{
    for (size_t i = 0; i < COUNT_OF(EXTRACTORS); i++)
        if (token_is(token, EXTRACTORS[i].name))
            return EXTRACTORS[i].part;
    return 0;
}

static struct node *strings(struct parser *p)
{
    struct node *node = stap_node(p->arena, NODE_STRING, p->at->span);
    struct strbuf text = {0};
    for (; p->at->kind == TOKEN_STRING; p->at++)
        strbuf_add(&text, p->at->text, p->at->number);
    node->text = arena_strndup(p->arena, strbuf_text(&text), text.length);
    node->number = (int64_t)text.length;
    strbuf_free(&text);
    return node;
}

struct node *stap_parse_literal(struct parser *p)
{
    if (p->at->kind == TOKEN_STRING)
        return strings(p);
    bool negative = parser_accept(p, "-");
    if (p->at->kind != TOKEN_NUMBER)
        return parser_expected(p, negative ? "a number" : "a number or a string");
    const struct token *token = p->at++;
    return stap_number(p->arena, token->span,
                       negative ? ir_arithmetic(IR_SUB, 0, token->number) : token->number);
}

static struct node *literal_of(struct parser *p, enum node_kind kind)
{
    if ((kind == NODE_STRING) != (p->at->kind == TOKEN_STRING))
        return parser_expected(p, kind == NODE_STRING ? "a literal string" : "a number");
    return stap_parse_literal(p);
}

void stap_parse_keys(struct parser *p, struct node *node)
{
    do
        stap_add_child(p->arena, node,
                       token_is(p->at, "*") ? parser_take(p, NODE_ANY) : stap_parse_expression(p));
    while (parser_accept(p, ","));
    parser_expect(p, "]");
}

static struct node *at_operator(struct parser *p)
{
    enum ir_part part = stap_extractor(p->at);
    struct at_operator form = {.kind = NODE_EXTRACT};
    for (size_t i = 0; i < COUNT_OF(AT_OPERATORS); i++)
        if (token_is(p->at, AT_OPERATORS[i].name))
            form = AT_OPERATORS[i];
    if (!form.name && !part)
        return parser_fail(p, p->at->span, "there is no operator or macro '%s'", p->at->text);

    struct node *node = parser_take(p, form.kind);
    node->op = part;
    parser_expect(p, "(");
    if (form.kind != NODE_SYMBOL)
        stap_add_child(p->arena, node, stap_parse_expression(p));
    for (size_t i = 0; i < form.fewest || (i < form.most && token_is(p->at, ",")); i++) {
        if (node->children.count)
            parser_expect(p, ",");
        stap_add_child(p->arena, node, literal_of(p, form.literal));
    }
    parser_expect(p, ")");
    return node;
}

struct node *stap_parse_collection(struct parser *p)
{
    if (token_is(p->at, "@hist_log") || token_is(p->at, "@hist_linear"))
        return at_operator(p);
    return parser_at_name(p) ? parser_take(p, NODE_VARIABLE) : parser_expected(p, "an array");
}

static struct node *call(struct parser *p, struct node *node)
{
    node->kind = NODE_CALL;
    if (!parser_accept(p, ")")) {
        do
            stap_add_child(p->arena, node, stap_parse_expression(p));
        while (parser_accept(p, ","));
        parser_expect(p, ")");
    }
    if (stap_is_print(node->text) && stap_make_print(p->arena, node, p->error))
        p->at = p->end;
    return node;
}

static struct node *named(struct parser *p)
{
    struct node *node = parser_take(p, NODE_VARIABLE);
    if (parser_accept(p, "("))
        return call(p, node);
    if (stap_is_print(node->text))
        return parser_expected(p, "'('");
    if (parser_accept(p, "["))
        stap_parse_keys(p, node);
    return node;
}

/* A name that ends in $ or $$ asks for its value as text. */
static struct node *with_dollars(struct parser *p, struct node *node)
{
    size_t length = strlen(node->text), dollars = 0;
    while (dollars + 2 <= length && node->text[length - dollars - 1] == '$')
        dollars++;
    if (!dollars)
        return node;
    node->text = arena_strndup(p->arena, node->text, length - dollars);
    struct node *pretty = stap_unary(p->arena, NODE_PRETTY, node);
    pretty->number = (int64_t)dollars;
    return pretty;
}

static struct node *primary(struct parser *p)
{
    const struct token *token = p->at;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_STRING)
        return stap_parse_literal(p);
    if (parser_accept(p, "(")) {
        struct node *node = stap_parse_expression(p);
        parser_expect(p, ")");
        return node;
    }
    if (token->kind == TOKEN_NAME && token->text[0] == '@')
        return at_operator(p);
    if (token->kind == TOKEN_NAME && token->text[0] == '$')
        return with_dollars(p, parser_take(p, NODE_CONTEXT));
    return parser_at_name(p) ? named(p) : parser_expected(p, "an expression");
}

static struct node *member(struct parser *p, struct node *pointer)
{
    if (p->at->kind != TOKEN_NAME)
        return parser_expected(p, "a member's name");
    struct node *node = parser_take(p, NODE_MEMBER);
    stap_add_child(p->arena, node, pointer);
    return with_dollars(p, node);
}

static struct node *selection(struct parser *p)
{
    struct node *node = primary(p);
    while (node->height <= STAP_MAX_NESTING) {
        if (parser_accept(p, "->")) {
            node = member(p, node);
        } else if (node->kind > NODE_STRING && parser_accept(p, "[")) {
            node = stap_binary(p->arena, NODE_SUBSCRIPT, 0, node, stap_parse_expression(p));
            parser_expect(p, "]");
        } else if (token_is(p->at, "$") || token_is(p->at, "$$")) {
            node = stap_unary(p->arena, NODE_PRETTY, node);
            node->number = (int64_t)strlen(p->at++->text);
        } else {
            break;
        }
    }
    return node;
}

static struct node *operation(struct parser *p, const struct token *sign, enum node_kind kind,
                              int op, struct node *left, struct node *right)
{
    struct node *node = stap_binary(p->arena, kind, op, left, right);
    node->text = sign->text;
    node->span = sign->span;
    return node;
}

static struct node *step(struct parser *p, const struct token *sign, enum node_kind kind,
                         struct node *variable)
{
    return operation(p, sign, kind, token_is(sign, "++") ? IR_ADD : IR_SUB, variable,
                     stap_number(p->arena, sign->span, 1));
}

static struct node *unary(struct parser *p)
{
    const struct token *sign = p->at;
    if (token_is(sign, "-") && sign[1].kind == TOKEN_NUMBER)
        return stap_parse_literal(p);
    if (parser_accept(p, "-") || parser_accept(p, "+"))
        return operation(p, sign, NODE_ARITHMETIC, token_is(sign, "-") ? IR_SUB : IR_ADD,
                         stap_number(p->arena, sign->span, 0), parser_nest(p, unary));
    if (parser_accept(p, "!"))
        return operation(p, sign, NODE_COMPARE, IR_EQ, stap_number(p->arena, sign->span, 0),
                         parser_nest(p, unary));
    if (parser_accept(p, "~"))
        return operation(p, sign, NODE_ARITHMETIC, IR_XOR, stap_number(p->arena, sign->span, -1),
                         parser_nest(p, unary));
    if (parser_accept(p, "!~")) /* the lexer cannot tell this from the operator of matching */
        return operation(p, sign, NODE_COMPARE, IR_EQ, stap_number(p->arena, sign->span, -1),
                         parser_nest(p, unary));
    if (parser_accept(p, "++") || parser_accept(p, "--"))
        return step(p, sign, NODE_ASSIGN, selection(p));
    if (parser_accept(p, "&"))
        return stap_unary(p->arena, NODE_ADDRESS, selection(p));

    struct node *node = selection(p);
    sign = p->at;
    if (parser_accept(p, "++") || parser_accept(p, "--"))
        return step(p, sign, NODE_POSTFIX, node);
    return node;
}

/* What follows `in`. The children of `keys` are the keys. */
static struct node *membership(struct parser *p, const struct node *keys)
{
    if (!parser_at_name(p))
        return parser_expected(p, "an array");
    struct node *array = parser_take(p, NODE_VARIABLE);
    vec_each(key, &keys->children)
        stap_add_child(p->arena, array, *key);
    return stap_unary(p->arena, NODE_IN, array);
}

static struct node *first_operand(struct parser *p, int precedence)
{
    if (precedence > PRECEDENCE_OF_IN || !parser_accept(p, "["))
        return unary(p);
    struct node keys = {0};
    stap_parse_keys(p, &keys);
    parser_expect(p, "in");
    return membership(p, &keys);
}

/* Operators of at least this precedence. */
static struct node *binary(struct parser *p, int precedence)
{
    struct node *left = first_operand(p, precedence);
    const struct binary_operator *op;
    while ((op = stap_binary_operator(p->at)) && op->precedence >= precedence &&
           left->height <= STAP_MAX_NESTING) {
        const struct token *sign = p->at++;
        if (op->kind == NODE_IN)
            left = membership(p, stap_unary(p->arena, NODE_BLOCK, left));
        else if (op->kind == NODE_MATCH)
            left = operation(p, sign, op->kind, op->op, left, literal_of(p, NODE_STRING));
        else
            left = operation(p, sign, op->kind, op->op, left, binary(p, op->precedence + 1));
    }
    return left;
}

static struct node *choice(struct parser *p)
{
    struct node *condition = binary(p, 1);
    if (!token_is(p->at, "?"))
        return condition;
    struct node *node = parser_take(p, NODE_CHOICE);
    stap_add_child(p->arena, node, condition);
    stap_add_child(p->arena, node, stap_parse_expression(p));
    parser_expect(p, ":");
    stap_add_child(p->arena, node,
                   p->is_before_4 ? stap_parse_expression(p) : parser_nest(p, choice));
    return node;
}

static struct node *assignment(struct parser *p)
{
    struct node *left = choice(p);
    const struct token *sign = p->at;
    const struct binary_operator *op = stap_binary_operator(sign);
    if (!op || op->kind != NODE_ASSIGN)
        return left;
    p->at++;
    return operation(p, sign, NODE_ASSIGN, op->op, left, stap_parse_expression(p));
}

struct node *stap_parse_expression(struct parser *p)
{
    return parser_nest(p, assignment);
}
