/*
 * Moves what a prologue fetches to where the handler needs it. A handler mostly starts by asking
 * whether the event is of interest, and for the others nothing should be read or formatted.
 */
#include "lang/stap/bind.h"

static bool is_variable(const struct node *node, void *variable)
{
    return node->kind == NODE_VARIABLE && (!variable || node->variable == variable);
}

static bool mentions(const struct node *node, const struct node *fetch)
{
    return stap_any_node(node, is_variable, child_of(fetch, 0)->variable);
}

/* The index of the first child that mentions what is fetched. Sets whether any other does. */
static size_t first_mention(const struct node *node, const struct node *fetch, bool *is_only)
{
    size_t first = node->children.count, count = 0;
    for (size_t i = node->children.count; i--;)
        if (mentions(child_of(node, i), fetch)) {
            first = i;
            count++;
        }
    *is_only = count == 1;
    return first;
}

/* if (a && b) s   becomes   if (a) if (b) s */
static void split_condition(struct arena *arena, struct node *node, const struct node *fetch)
{
    struct node **parts = node->children.items;
    while (!child_of(node, 2) && parts[0]->kind == NODE_AND && mentions(parts[0], fetch)) {
        parts[1] = stap_binary(arena, NODE_IF, 0, child_of(parts[0], 1), parts[1]);
        parts[0] = child_of(parts[0], 0);
    }
}

/* Returns what stands in the place of `node`. */
static struct node *sink(struct arena *arena, struct node *node, struct node *fetch)
{
    if (node->kind == NODE_IF)
        split_condition(arena, node, fetch);
    bool is_only;
    size_t first = first_mention(node, fetch, &is_only);
    if (first == node->children.count ||
        !(node->kind == NODE_BLOCK || (node->kind == NODE_IF && is_only && first > 0)))
        return stap_binary(arena, NODE_BLOCK, 0, fetch, node);
    struct node **place = &node->children.items[first];
    *place =
        is_only ? sink(arena, *place, fetch) : stap_binary(arena, NODE_BLOCK, 0, fetch, *place);
    return node;
}

struct node *stap_put_before(struct arena *arena, struct node *statement, struct node *rest)
{
    bool is_fetch = statement->kind == NODE_ASSIGN && statement->op == IR_MOVE &&
                    !child_of(statement, 0)->variable->global &&
                    !stap_any_node(child_of(statement, 1), is_variable, NULL);
    return is_fetch ? sink(arena, rest, statement)
                    : stap_binary(arena, NODE_BLOCK, 0, statement, rest);
}
