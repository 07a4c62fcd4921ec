/* Stacks with weights, as a tree in which those that begin alike share their nodes. */
#pragma once

#include <stdbool.h>

#include "base/dict.h"

enum frame_kind {
    FRAME_KEY, /* no code, but what the stacks are grouped by */
    FRAME_USER,
    FRAME_KERNEL,
    FRAME_ACTIVITY,
};

struct call_node {
    const char *name;
    enum frame_kind kind;
    int64_t self, total; /* `total` is set by call_tree_sum */
    /* The children of a node are a search tree, which the bits of each name's hash lead through. */
    struct call_node *children, *siblings[2];
};

/* What a flame graph is drawn from. A zeroed one, with its texts, is empty. */
struct call_tree {
    const char *name, *title;
    const char *unit; /* of the weights: "ns", a plural noun, or "" */
    struct call_node root;
    size_t node_count;
    bool is_cut; /* it is full, so some stacks end early, in CUT_NAME */
    struct arena arena;
    struct dict names;
};

#define CUT_NAME "[cut]"

enum {
    CALL_TREE_NODES = 2 * 1000 * 1000
};

/* Finds or adds one. The name may have been traced, and is copied. */
struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
                                  const char *name, enum frame_kind kind);
/* A weight below 0 has no width, and is passed over. */
void call_node_add(struct call_node *node, int64_t weight);
void call_tree_sum(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/*
 * Visits each node below the root, whose children have depth 0, before its own children. Those are
 * passed over if `visit` returns false.
 */
void call_tree_walk(const struct call_tree *tree,
                    bool (*visit)(void *data, const struct call_node *node, uint32_t depth),
                    void *data);
