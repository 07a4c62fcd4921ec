/* Expressions, with C's precedence. */
#include "lang/d/check/check.h"
#include "lang/d/parse/parser.h"

#define COMPUTES(with_sign, without) .if_signed = IR_##with_sign, .if_unsigned = IR_##without
#define COMPARES(with_sign, without) .signed_cond = IR_##with_sign, .unsigned_cond = IR_##without

static const struct d_operator OPERATORS[] = {
    {"||", 1, D_LOGICAL, COMPUTES(OR, OR)},        {"^^", 2, D_LOGICAL, COMPUTES(XOR, XOR)},
    {"&&", 3, D_LOGICAL, COMPUTES(AND, AND)},      {"|", 4, D_BITWISE, COMPUTES(OR, OR)},
    {"^", 5, D_BITWISE, COMPUTES(XOR, XOR)},       {"&", 6, D_BITWISE, COMPUTES(AND, AND)},
    {"==", 7, D_COMPARISON, COMPARES(EQ, EQ)},     {"!=", 7, D_COMPARISON, COMPARES(NE, NE)},
    {"<", 8, D_COMPARISON, COMPARES(LT, ULT)},     {"<=", 8, D_COMPARISON, COMPARES(LE, ULE)},
    {">", 8, D_COMPARISON, COMPARES(GT, UGT)},     {">=", 8, D_COMPARISON, COMPARES(GE, UGE)},
    {"<<", 9, D_SHIFT, COMPUTES(SHL, SHL)},        {">>", 9, D_SHIFT, COMPUTES(SAR, SHR)},
    {"+", 10, D_ARITHMETIC, COMPUTES(ADD, ADD)},   {"-", 10, D_ARITHMETIC, COMPUTES(SUB, SUB)},
    {"*", 11, D_ARITHMETIC, COMPUTES(MUL, MUL)},   {"/", 11, D_ARITHMETIC, COMPUTES(SDIV, UDIV)},
    {"%", 11, D_ARITHMETIC, COMPUTES(SMOD, UMOD)},
};

static const struct d_node *parse_unary(struct d_parser *p);

static const struct d_operator *find_operator(const char *spelling, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (strncmp(spelling, OPERATORS[i].spelling, length) == 0 && !OPERATORS[i].spelling[length])
            return &OPERATORS[i];
    return NULL;
}

const struct d_operator *d_find_operator(const char *spelling)
{
    return find_operator(spelling, strlen(spelling));
}

static const struct d_node *stand_in(struct d_parser *p)
{
    return d_node_new(p, (struct d_node){.kind = N_INTEGER, .span = p->last, .type = &d_int});
}

/* Members are in a name space of their own, where a keyword of D is just a word. */
static const char *parse_member_name(struct d_parser *p)
{
    const char *name = p->token.text;
    if (p->token.kind == T_WORD)
        d_advance(p);
    else
        d_unexpected(p, "a name");
    return name;
}

static void parse_offsetof(struct d_parser *p, struct d_node *node)
{
    node->kind = N_OFFSETOF;
    d_expect(p, "(");
    node->type = d_parse_type_name(p);
    d_expect(p, ",");
    node->text = parse_member_name(p);
    d_expect(p, ")");
}

static void parse_xlate(struct d_parser *p, struct d_node *node)
{
    node->kind = N_XLATE;
    d_expect(p, "<");
    node->type = d_parse_type_name(p);
    d_expect(p, ">");
    d_expect(p, "(");
    node->a = d_parse_expression(p);
    d_expect(p, ")");
}

/* The library has stand-ins for the variables of other kernels. */
static void prefer_library(struct d_parser *p, struct d_node *symbol)
{
    const char *name = arena_printf(p->c->arena, "__kernel_%s", symbol->text);
    if (d_find_symbol(p->c, &p->c->library, name)) {
        symbol->kind = N_NAME;
        symbol->text = name;
    }
}

static const struct d_node *parse_primary(struct d_parser *p)
{
    static const enum d_node_kind leaves[T_BAD + 1] = {
        [T_WORD] = N_NAME,     [T_AGGREGATION] = N_AGGREGATION, [T_SYMBOL] = N_SYMBOL,
        [T_STRING] = N_STRING, [T_INTEGER] = N_INTEGER,
    };
    const struct d_token token = p->token;
    struct d_node node = {.kind = leaves[token.kind],
                          .span = token.span,
                          .text = token.text,
                          .number = token.number,
                          .type = token.type};
    if (token.kind == T_SYMBOL)
        prefer_library(p, &node);
    if (d_accept(p, "(")) {
        node = *d_parse_expression(p);
        node.span = token.span;
        d_expect(p, ")");
    } else if (d_accept(p, "self") || d_accept(p, "this")) {
        node.scope = d_spells(&token, "self") ? IR_THREAD : IR_FIRING;
        d_expect(p, "->");
        node.text = d_scoped_name(p->c, node.scope, parse_member_name(p));
    } else if (d_accept(p, "offsetof")) {
        parse_offsetof(p, &node);
    } else if (d_accept(p, "xlate")) {
        parse_xlate(p, &node);
    } else if (d_at_name(p) || (token.kind > T_WORD && token.kind < T_MARK)) {
        d_advance(p);
    } else {
        d_unexpected(p, "an expression");
        if (d_spells(&token, "for") || d_spells(&token, "while") || d_spells(&token, "do"))
            error_hint(p->c->error, "D has no loops");
        return stand_in(p);
    }
    return d_node_new(p, node);
}

static d_nodes parse_arguments(struct d_parser *p, const char *closer)
{
    d_nodes list = {0};
    do {
        const struct d_node *argument = d_parse_assignment(p);
        vec_push(p->c->arena, &list, argument);
    } while (d_accept(p, ","));
    d_expect(p, closer);
    return list;
}

static const struct d_node *parse_postfix(struct d_parser *p)
{
    for (const struct d_node *operand = parse_primary(p);;) {
        struct d_node node = {.span = operand->span, .a = operand};
        const char *mark = p->token.text;
        if (d_accept(p, "[")) {
            node.kind = N_INDEX;
            node.list = parse_arguments(p, "]");
        } else if (d_accept(p, "(")) {
            node.kind = N_CALL;
            if (operand->kind != N_NAME)
                d_fail(p->c, operand->span, "D_FUNC_IDENT", "only a function's name can be called");
            if (!d_accept(p, ")"))
                node.list = parse_arguments(p, ")");
        } else if (d_accept(p, ".") || d_accept(p, "->")) {
            node.kind = *mark == '.' ? N_MEMBER : N_ARROW;
            node.text = parse_member_name(p);
        } else if (d_accept(p, "++") || d_accept(p, "--")) {
            node.kind = N_STEP;
            node.op = find_operator(mark, 1);
            node.number = true;
        } else {
            return operand;
        }
        operand = d_node_new(p, node);
    }
}

static const struct d_type *parse_type_in_parentheses(struct d_parser *p, bool is_cast)
{
    if (!d_at(p, "(") || !d_type_is_ahead(p, 1, is_cast))
        return NULL;
    d_advance(p);
    const struct d_type *type = d_parse_type_name(p);
    d_expect(p, ")");
    return type;
}

static const struct d_node *parse_prefixed(struct d_parser *p)
{
    struct d_node node = {.span = p->token.span, .text = p->token.text};
    if (d_accept(p, "++") || d_accept(p, "--")) {
        node.kind = N_STEP;
        node.op = find_operator(node.text, 1);
    } else if (p->token.kind == T_MARK && !node.text[1] && strchr("+-~!*&", *node.text)) {
        node.kind = N_PREFIX;
        d_advance(p);
    } else if (d_accept(p, "stringof")) {
        node.kind = N_STRINGOF;
    } else if (d_accept(p, "sizeof")) {
        node.kind = N_SIZEOF;
        if ((node.type = parse_type_in_parentheses(p, false)))
            return d_node_new(p, node);
    } else if ((node.type = parse_type_in_parentheses(p, true))) {
        node.kind = N_CAST;
    } else {
        return parse_postfix(p);
    }
    node.a = parse_unary(p);
    return d_node_new(p, node);
}

static const struct d_node *nested(struct d_parser *p,
                                   const struct d_node *(*parse)(struct d_parser *))
{
    const struct d_node *node = d_nest(p) ? parse(p) : stand_in(p);
    p->nesting--;
    return node;
}

static const struct d_node *parse_unary(struct d_parser *p)
{
    return nested(p, parse_prefixed);
}

/* A slash closes the predicate if no operand could follow it. */
static bool ends_predicate(const struct d_parser *p)
{
    struct d_token next = d_peek(p, 1);
    return next.kind == T_END || d_spells(&next, "{") || d_spells(&next, ";");
}

static const struct d_node *parse_binary(struct d_parser *p, int weakest)
{
    const struct d_node *left = parse_unary(p);
    while (p->token.kind == T_MARK) {
        const struct d_operator *op = d_find_operator(p->token.text);
        if (!op || op->precedence < weakest || (d_at(p, "/") && ends_predicate(p)))
            break;
        d_advance(p);
        const struct d_node *right = parse_binary(p, op->precedence + 1);
        left = d_node_new(
            p,
            (struct d_node){.kind = N_BINARY, .span = left->span, .a = left, .op = op, .b = right});
    }
    return left;
}

static const struct d_node *parse_choice(struct d_parser *p)
{
    const struct d_node *condition = parse_binary(p, 1);
    if (!d_accept(p, "?"))
        return condition;
    struct d_node node = {.kind = N_CHOICE, .span = condition->span, .a = condition};
    node.b = nested(p, d_parse_expression);
    d_expect(p, ":");
    node.c = nested(p, parse_choice);
    return d_node_new(p, node);
}

const struct d_node *d_parse_assignment(struct d_parser *p)
{
    const struct d_node *target = parse_choice(p);
    const char *mark = p->token.text;
    if (p->token.kind != T_MARK || mark[strlen(mark) - 1] != '=')
        return target;
    struct d_node node = {.kind = N_ASSIGN, .span = target->span, .a = target};
    node.op = find_operator(mark, strlen(mark) - 1);
    d_advance(p);
    node.b = nested(p, d_parse_assignment);
    return d_node_new(p, node);
}

const struct d_node *d_parse_expression(struct d_parser *p)
{
    const struct d_node *first = d_parse_assignment(p);
    if (!d_at(p, ","))
        return first;
    struct d_node node = {.kind = N_COMMA, .span = first->span};
    vec_push(p->c->arena, &node.list, first);
    while (d_accept(p, ",")) {
        const struct d_node *next = d_parse_assignment(p);
        vec_push(p->c->arena, &node.list, next);
    }
    return d_node_new(p, node);
}

bool d_parse_constant(struct d_parser *p, int64_t *value, struct span *span)
{
    const struct d_node *node = parse_choice(p);
    *span = node->span;
    return d_check_constant(p->c, p->scope, node, value);
}
