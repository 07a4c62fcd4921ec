#include "lang/stap/ast.h"

#include "base/strbuf.h"

// clang-format off
static const struct binary_operator OPERATORS[] = {
    {"=", 0, NODE_ASSIGN, IR_MOVE},     {"<<<", 0, NODE_ASSIGN, IR_SAMPLE},
    {".=", 0, NODE_ASSIGN, IR_JOIN},    {"+=", 0, NODE_ASSIGN, IR_ADD},
    {"-=", 0, NODE_ASSIGN, IR_SUB},     {"*=", 0, NODE_ASSIGN, IR_MUL},
    {"/=", 0, NODE_ASSIGN, IR_SDIV},    {"%=", 0, NODE_ASSIGN, IR_SMOD},
    {"<<=", 0, NODE_ASSIGN, IR_SHL},    {">>=", 0, NODE_ASSIGN, IR_SAR},
    {"&=", 0, NODE_ASSIGN, IR_AND},     {"^=", 0, NODE_ASSIGN, IR_XOR},
    {"|=", 0, NODE_ASSIGN, IR_OR},
    {"||", 1, NODE_OR, 0},
    {"&&", 2, NODE_AND, 0},
    {"|", 3, NODE_ARITHMETIC, IR_OR},
    {"^", 4, NODE_ARITHMETIC, IR_XOR},
    {"&", 5, NODE_ARITHMETIC, IR_AND},
    {"in", 6, NODE_IN, 0},
    {"==", 7, NODE_COMPARE, IR_EQ},     {"!=", 7, NODE_COMPARE, IR_NE},
    {"<", 7, NODE_COMPARE, IR_LT},      {"<=", 7, NODE_COMPARE, IR_LE},
    {">", 7, NODE_COMPARE, IR_GT},      {">=", 7, NODE_COMPARE, IR_GE},
    {"=~", 7, NODE_MATCH, IR_EQ},       {"!~", 7, NODE_MATCH, IR_NE},
    {"<<", 8, NODE_ARITHMETIC, IR_SHL}, {">>", 8, NODE_ARITHMETIC, IR_SAR},
    {".", 9, NODE_JOIN, IR_JOIN},
    {"+", 10, NODE_ARITHMETIC, IR_ADD}, {"-", 10, NODE_ARITHMETIC, IR_SUB},
    {"*", 11, NODE_ARITHMETIC, IR_MUL}, {"/", 11, NODE_ARITHMETIC, IR_SDIV},
    {"%", 11, NODE_ARITHMETIC, IR_SMOD},
};
// clang-format on

const struct binary_operator *stap_binary_operator(const struct token *token)
{
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (token_is(token, OPERATORS[i].text))
            return &OPERATORS[i];
    return NULL;
}

struct node *stap_node(struct arena *arena, enum node_kind kind, struct span span)
{
    struct node *node = arena_new(arena, struct node);
    node->kind = kind;
    node->span = span;
    node->text = "";
    return node;
}

void stap_add_child(struct arena *arena, struct node *parent, struct node *child)
{
    vec_push(arena, &parent->children, child);
    if (child && child->height >= parent->height)
        parent->height = child->height + 1;
}

struct node *stap_number(struct arena *arena, struct span span, int64_t number)
{
    struct node *node = stap_node(arena, NODE_NUMBER, span);
    node->number = number;
    return node;
}

struct node *stap_string(struct arena *arena, struct span span, const char *text)
{
    struct node *node = stap_node(arena, NODE_STRING, span);
    node->text = text;
    node->number = (int64_t)strlen(text);
    return node;
}

struct node *stap_unary(struct arena *arena, enum node_kind kind, struct node *child)
{
    struct node *node = stap_node(arena, kind, child->span);
    stap_add_child(arena, node, child);
    return node;
}

struct node *stap_binary(struct arena *arena, enum node_kind kind, int op, struct node *left,
                         struct node *right)
{
    struct node *node = stap_unary(arena, kind, left);
    stap_add_child(arena, node, right);
    node->op = op;
    return node;
}

bool stap_any_node(const struct node *node, bool (*test)(const struct node *node, void *state),
                   void *state)
{
    if (!node)
        return false;
    if (test(node, state))
        return true;
    vec_each(child, &node->children)
        if (stap_any_node(*child, test, state))
            return true;
    return false;
}

const char *stap_point_text(struct arena *arena, const struct point *point)
{
    struct strbuf text = {0};
    vec_each(component, &point->components) {
        const struct node *argument = component->argument;
        strbuf_puts(&text, text.length ? "." : "");
        strbuf_puts(&text, component->name);
        if (argument && argument->kind == NODE_STRING) {
            strbuf_puts(&text, "(\"");
            strbuf_puts(&text, argument->text);
            strbuf_puts(&text, "\")");
        } else if (argument) {
            strbuf_printf(&text, "(%ld)", argument->number);
        }
    }
    const char *kept = arena_strndup(arena, text.data, text.length);
    strbuf_free(&text);
    return kept;
}
