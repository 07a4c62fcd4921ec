#include "analysis/call_tree.h"

#include <string.h>

static struct call_node **place_among(struct call_node *parent, const char *name,
                                      enum frame_kind kind)
{
    struct call_node **place = &parent->children;
    for (uint64_t bits = hash_bytes(name, strlen(name));
         *place && ((*place)->kind != kind || strcmp((*place)->name, name) != 0); bits >>= 1)
        place = &(*place)->siblings[bits & 1];
    return place;
}

struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
                                  const char *name, enum frame_kind kind)
{
    struct call_node **place = place_among(parent, name, kind);
    if (!*place && tree->node_count >= CALL_TREE_NODES) {
        tree->is_cut = true;
        if (parent->name && strcmp(parent->name, CUT_NAME) == 0)
            return parent;
        place = place_among(parent, name = CUT_NAME, kind = FRAME_KEY);
    }
    if (*place)
        return *place;
    *place = arena_new(&tree->arena, struct call_node);
    **place = (struct call_node){dict_intern(&tree->arena, &tree->names, name, strlen(name)),
                                 .kind = kind};
    tree->node_count++;
    return *place;
}

static int64_t saturated_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

void call_node_add(struct call_node *node, int64_t weight)
{
    if (weight > 0)
        node->self = saturated_sum(node->self, weight);
}

/* Returns the total of the node and of the siblings below it. */
static int64_t sum_from(struct call_node *node)
{
    if (!node)
        return 0;
    node->total = saturated_sum(node->self, sum_from(node->children));
    return saturated_sum(node->total,
                         saturated_sum(sum_from(node->siblings[0]), sum_from(node->siblings[1])));
}

void call_tree_sum(struct call_tree *tree)
{
    sum_from(&tree->root);
}

static void walk_from(const struct call_node *node, uint32_t depth,
                      bool (*visit)(void *, const struct call_node *, uint32_t), void *data)
{
    for (; node; node = node->siblings[1]) {
        if (visit(data, node, depth))
            walk_from(node->children, depth + 1, visit, data);
        walk_from(node->siblings[0], depth, visit, data);
    }
}

void call_tree_walk(const struct call_tree *tree,
                    bool (*visit)(void *data, const struct call_node *node, uint32_t depth),
                    void *data)
{
    walk_from(tree->root.children, 0, visit, data);
}

void call_tree_free(struct call_tree *tree)
{
    arena_free(&tree->arena);
}
