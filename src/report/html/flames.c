/* The page's flame graphs. One that is too large loses its narrowest frames. */
#include "report/html/page.h"

enum {
    MAX_GRAPHS = 100
};

struct pruning {
    struct page_list list;
    int64_t least; /* the weight of a frame that is kept */
    bool fits;
};

static bool add_frame(void *data, const struct call_node *node, uint32_t depth)
{
    struct pruning *pruning = data;
    struct strbuf *out = pruning->list.out;
    if (!pruning->fits || node->total < pruning->least)
        return false;
    strbuf_printf(out, "[%u,%d,%lld,", depth, node->kind, (long long)node->total);
    page_text(out, node->name);
    strbuf_putc(out, ']');
    return pruning->fits = page_list_keep(&pruning->list);
}

/* Returns the least weight that is kept. */
static int64_t add_frames(struct strbuf *out, const struct call_tree *tree, size_t bytes)
{
    size_t start = out->length;
    for (int64_t least = 1;; least *= 2) {
        struct pruning pruning = {page_list_open(out, bytes), least, true};
        call_tree_walk(tree, add_frame, &pruning);
        page_list_close(&pruning.list);
        if (pruning.fits || least > INT64_MAX / 2)
            return least;
        out->length = start;
    }
}

void page_flames(struct page *page, struct call_tree *const *trees, size_t count, size_t bytes)
{
    struct strbuf *out = page->out;
    size_t shown = count < MAX_GRAPHS ? count : MAX_GRAPHS;
    size_t nodes = 0;
    for (size_t i = 0; i < shown; i++)
        nodes += trees[i]->node_count;
    for (size_t i = 0; i < shown; i++) {
        const struct call_tree *tree = trees[i];
        page_part(page, "flame");
        strbuf_puts(out, ",\"title\":");
        page_text(out, tree->title);
        strbuf_printf(out, ",\"unit\":\"%s\",\"total\":%lld,\"frames\":", tree->unit,
                      (long long)tree->root.total);
        /* Half of the bytes are shared equally, and half by need. */
        size_t half = bytes / 2;
        int64_t least = add_frames(out, tree, half / shown + half * tree->node_count / (nodes + 1));
        strbuf_printf(out, ",\"least\":%lld}", (long long)least);
        if (tree->is_cut)
            page_warning(page, "The flame graph '%s' has over %d frames. Later stacks end in %s.",
                         tree->title, CALL_TREE_NODES, CUT_NAME);
    }
    if (shown < count)
        page_warning(page, "%zu more flame graphs did not fit.", count - shown);
}
