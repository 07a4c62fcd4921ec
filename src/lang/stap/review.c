/* The checks that need the whole script, and the traits that functions get from their callees. */
#include "lang/stap/script.h"

struct search {
    const struct variable *array;
    const struct node *loop; /* tells this search from others */
    const struct node *found;
};

static bool changes_array(const struct node *node, void *state)
{
    struct search *search = state;
    if (node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX || node->kind == NODE_DELETE) {
        search->found = child_of(node, 0);
        return search->found->variable == search->array;
    }
    if (node->kind != NODE_CALL || !node->function || node->function->visitor == search->loop)
        return false;
    node->function->visitor = search->loop;
    vec_each(body, &node->function->overloads)
        if (stap_any_node((*body)->code, changes_array, search))
            return true;
    return false;
}

static bool is_faulty_loop(struct script *s, const struct node *loop)
{
    const struct node *over = child_of(loop, FOREACH_OVER);
    struct search search = {over->kind == NODE_VARIABLE ? over->variable : NULL, loop, NULL};
    return search.array && stap_any_node(child_of(loop, FOREACH_BODY), changes_array, &search) &&
           script_fail(s, search.found->span, "'%s' is changed during a foreach over it",
                       over->text);
}

/* Statistics can only be sampled, extracted from, searched and deleted. */
static bool is_faulty(const struct node *node, void *script)
{
    bool takes_statistics = node->kind == NODE_EXTRACT || node->kind == NODE_HISTOGRAM ||
                            node->kind == NODE_IN || node->kind == NODE_DELETE ||
                            node->kind == NODE_FOREACH ||
                            (node->kind == NODE_ASSIGN && node->op == IR_SAMPLE);
    for (size_t i = takes_statistics; i < node->children.count; i++) {
        const struct node *child = child_of(node, i);
        if (child && child->kind == NODE_VARIABLE && stap_type_of(&child->type) == TYPE_STATS)
            return script_fail(
                script, child->span,
                "'%s' holds statistics: read it with @count, @sum, @min, @max or @avg",
                child->text);
    }
    return node->kind == NODE_FOREACH && is_faulty_loop(script, node);
}

static unsigned traits_of(struct body *body)
{
    vec_each(callee, &body->callees)
        body->traits |= (*callee)->traits;
    return body->traits;
}

/* Callees mostly come after their callers, so this takes few rounds. */
static void spread_traits(struct script *s)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = s->functions.count; i--;) {
            struct function *function = s->functions.items[i];
            unsigned before = function->traits;
            vec_each(body, &function->overloads)
                function->traits |= traits_of(*body);
            changed = changed || function->traits != before;
        }
    }
    vec_each(handler, &s->handlers) {
        traits_of(&(*handler)->body);
        traits_of(&(*handler)->at_entry);
    }
}

static void warn_of_unset(struct script *s, const struct body *body, struct strbuf *warnings)
{
    vec_each(local, &body->locals) {
        struct error warning = {0};
        if (s->options->no_warnings || !(*local)->is_read || (*local)->is_written)
            continue;
        error_at(&warning, (*local)->span, NULL, "the local variable '%s' is never assigned",
                 (*local)->name);
        error_render(warnings, &warning, "warning", false);
    }
}

/* fexit sees every return. A kretprobe that BPF is attached to has the room that the kernel picks.
 */
static void warn_of_maxactive(struct script *s, struct strbuf *warnings)
{
    vec_each(handler, &s->handlers) {
        vec_each(site, &(*handler)->sites) {
            struct error warning = {0};
            if (s->options->no_warnings || !site->wants_more_returns)
                continue;
            error_at(&warning, (*handler)->decl->points.items[0].span, NULL,
                     "maxactive cannot be set for %s; returns that are missed will be counted",
                     site->probe->function);
            error_render(warnings, &warning, "warning", false);
            return;
        }
    }
}

int stap_review(struct script *s, struct strbuf *warnings)
{
    vec_each(function, &s->functions)
        vec_each(body, &(*function)->overloads) {
            stap_any_node((*body)->code, is_faulty, s);
            if ((*function)->decl->unit == s->main)
                warn_of_unset(s, *body, warnings);
        }
    for (size_t i = 0; i < s->handlers.count; i++) {
        struct stap_handler **handler = &s->handlers.items[i];
        const struct probe_decl *decl = (*handler)->decl;
        stap_any_node((*handler)->body.code, is_faulty, s);
        stap_any_node((*handler)->at_entry.code, is_faulty, s);
        /* Where a probe has several handlers, another one's prologue may assign the variable. */
        if (decl->unit == s->main && (i == 0 || handler[-1]->decl != decl) &&
            (i + 1 == s->handlers.count || handler[1]->decl != decl))
            warn_of_unset(s, &(*handler)->body, warnings);
    }
    warn_of_maxactive(s, warnings);
    spread_traits(s);
    return s->error->set ? -1 : 0;
}
