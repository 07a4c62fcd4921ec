/*
 * From one `probe` to handlers. Of the aliases' prologues only what the handler uses is kept, so
 * arguments that it ignores are never fetched. Sites that are then left with the same code, and
 * agree about the $variables in it, share a handler: `syscall.*` is most often just one.
 */
#include "lang/stap/bind.h"
#include "lang/stap/format.h"
#include "lang/stap/parser.h"

enum {
    MANY_SITES = 32
};

/* The locals that the code after some point may read. */
struct demand {
    struct script *script;
    struct unit *unit; /* of the code that is being looked at */
    struct dict set;
    words names;
    /* Those that this code has assigned on every path so far, in order. */
    struct dict is_assigned;
    words assigned;
};

static bool is_local(const struct demand *d, const struct node *node)
{
    return node->kind == NODE_VARIABLE && !stap_find_global(d->script, d->unit, node->text);
}

/* Forgets all but the first `count` of the assigned variables. */
static void unassign(struct demand *d, size_t count)
{
    while (d->assigned.count > count)
        dict_set(d->script->arena, &d->is_assigned, d->assigned.items[--d->assigned.count], NULL);
}

static void assign(struct demand *d, const char *name)
{
    if (dict_get(&d->is_assigned, name))
        return;
    dict_set(d->script->arena, &d->is_assigned, name, d);
    vec_push(d->script->arena, &d->assigned, name);
}

static void note_reads(struct demand *d, const struct node *node);

/* Of two arms, one runs: what both assign is assigned. */
static void note_either(struct demand *d, const struct node *first, const struct node *second)
{
    size_t before = d->assigned.count;
    words both = {0};
    note_reads(d, first);
    for (size_t i = before; i < d->assigned.count; i++)
        vec_push(NULL, &both, d->assigned.items[i]);
    unassign(d, before);
    note_reads(d, second);
    vec_each(name, &both)
        *name = dict_get(&d->is_assigned, *name) ? *name : NULL;
    unassign(d, before);
    vec_each(name, &both)
        if (*name)
            assign(d, *name);
    vec_free(&both);
}

/* Demands each variable of which the code may read the value that it had before. */
static void note_reads(struct demand *d, const struct node *node)
{
    struct arena *arena = d->script->arena;
    if (!node)
        return;
    if (node->kind == NODE_CONTEXT)
        dict_set(arena, &d->set, arena_printf(arena, STAP_CONTEXT_PREFIX "%s", node->text + 1), d);
    if (node->kind == NODE_VARIABLE && !dict_get(&d->is_assigned, node->text) &&
        !dict_get(&d->set, node->text)) {
        dict_set(arena, &d->set, node->text, d);
        vec_push(arena, &d->names, node->text);
    }
    if (node->kind == NODE_ASSIGN && node->op == IR_MOVE &&
        child_of(node, 0)->kind == NODE_VARIABLE && !child_of(node, 0)->children.count) {
        note_reads(d, child_of(node, 1));
        assign(d, child_of(node, 0)->text);
        return;
    }
    if (node->kind == NODE_IF) {
        note_reads(d, child_of(node, 0));
        note_either(d, child_of(node, 1), child_of(node, 2));
        return;
    }
    bool branches = node->kind == NODE_CHOICE || node->kind == NODE_AND || node->kind == NODE_OR ||
                    node->kind == NODE_FOR;
    size_t certain = branches ? 1 : node->kind <= NODE_BLOCK ? node->children.count : 0;
    for (size_t i = 0; i < node->children.count; i++) {
        size_t before = d->assigned.count;
        note_reads(d, child_of(node, i));
        if (i >= certain)
            unassign(d, before);
    }
}

/* The library's prologues call functions only for their results, or as whole statements. */
static bool matters(const struct node *node, void *demand)
{
    struct demand *d = demand;
    switch (node->kind) {
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        return !is_local(d, child_of(node, 0)) || dict_get(&d->set, child_of(node, 0)->text);
    case NODE_CALL:
        return d->unit->origin != UNIT_LIBRARY;
    case NODE_PRINT:
        return !node->format->to_string;
    case NODE_BLOCK:
    case NODE_IF:
        for (size_t i = node->kind == NODE_IF; i < node->children.count; i++)
            if (child_of(node, i) && child_of(node, i)->kind == NODE_CALL)
                return true;
        return false;
    default:
        return node->kind > NODE_BLOCK || node->kind == NODE_MATCH;
    }
}

static bool statement_matters(const struct node *node, struct demand *d)
{
    return node->kind == NODE_CALL || stap_any_node(node, matters, d);
}

/* The list is built from its end. */
static void keep(struct demand *d, fragment_list *code, struct fragment fragment)
{
    d->unit = fragment.unit;
    note_reads(d, fragment.code);
    unassign(d, 0);
    vec_push(d->script->arena, code, fragment);
}

static void keep_prologue(struct demand *d, fragment_list *code, struct fragment prologue, bool all)
{
    d->unit = prologue.unit;
    for (size_t i = prologue.code->children.count; i--;)
        if (all || statement_matters(child_of(prologue.code, i), d))
            keep(d, code, (struct fragment){child_of(prologue.code, i), prologue.unit});
}

/* One text is one tree, so that equal code can be told by its address. */
static struct fragment assignment(struct script *s, const char *name, const char *value)
{
    return stap_fragment_of(s, "<syscall>", arena_printf(s->arena, "%s = %s", name, value));
}

/* The statements to run after the conditions, last first. With no `decl`, every prologue's. */
static fragment_list code_of(struct script *s, const struct probe_decl *decl,
                             const struct match *match)
{
    struct demand d = {.script = s};
    fragment_list code = {0};
    vec_each(epilogue, &match->epilogues)
        keep(&d, &code, *epilogue);
    if (decl)
        keep(&d, &code, (struct fragment){decl->body, decl->unit});
    for (size_t i = match->prologues.count; i--;)
        keep_prologue(&d, &code, match->prologues.items[i], !decl);
    words names = decl ? d.names : stap_syscall_variables(s, &match->site);
    for (size_t i = names.count; i--;) {
        const char *value = stap_syscall_variable(s, &match->site, names.items[i]);
        if (value)
            vec_push(s->arena, &code, assignment(s, names.items[i], value));
    }
    return code;
}

static bool repeats_rest(const struct node *statement)
{
    const struct node *body = statement->kind == NODE_FOR ? child_of(statement, 3) : NULL;
    return body && body->kind == NODE_CALL && strcmp(body->text, STAP_REST) == 0;
}

/* Each round starts with the locals that are first named after the loop empty. */
static struct node *repeat(struct binder *b, struct node *loop, size_t earlier_locals,
                           struct node *rest)
{
    struct arena *arena = b->script->arena;
    struct node *round = stap_node(arena, NODE_BLOCK, loop->span);
    for (size_t i = earlier_locals; i < b->body->locals.count; i++) {
        struct node *local = stap_node(arena, NODE_VARIABLE, loop->span);
        struct node *deletion = stap_node(arena, NODE_DELETE, loop->span);
        local->variable = b->body->locals.items[i];
        local->text = local->variable->name;
        stap_add_child(arena, deletion, local);
        stap_add_child(arena, round, deletion);
    }
    stap_add_child(arena, round, rest);
    loop->children.items[3] = round;
    loop->is_repeating = true;
    return loop;
}

/* Binds in the order of running, in which pointers learn their types. */
static struct node *bind_code(struct binder *b, const fragment_list *code, struct span span)
{
    struct arena *arena = b->script->arena;
    struct node **bound = arena_array(arena, struct node *, code->count);
    size_t *local_counts = arena_array(arena, size_t, code->count);
    for (size_t i = code->count; i--;) {
        b->unit = code->items[i].unit;
        bound[i] = stap_bind(b, code->items[i].code);
        local_counts[i] = b->body->locals.count;
    }
    struct node *block = stap_node(arena, NODE_BLOCK, span);
    size_t own = 0; /* the library's prologues come before all that is the script's */
    for (size_t i = 0; i < code->count; i++)
        own = code->items[i].unit->origin == UNIT_LIBRARY ? own : i + 1;
    for (size_t i = own; i--;)
        stap_add_child(arena, block, bound[i]);
    for (size_t i = own; i < code->count && !b->script->error->set; i++)
        block = repeats_rest(bound[i]) ? repeat(b, bound[i], local_counts[i], block)
                                       : stap_put_before(arena, bound[i], block);
    return block;
}

static struct stap_handler *bind_handler(struct script *s, const struct probe_decl *decl,
                                         const struct match *match, const fragment_list *code)
{
    struct stap_handler *handler = arena_new(s->arena, struct stap_handler);
    struct span span = decl ? decl->body->span : (struct span){0};
    handler->decl = decl;
    handler->at_entry.code = stap_node(s->arena, NODE_BLOCK, span);
    struct binder b = {
        .script = s, .body = &handler->body, .handler = handler, .site = &match->site};
    struct node *block = bind_code(&b, code, span);
    bool is_empty = code->count == 1 && decl && !decl->body->children.count;
    vec_each(condition, &match->conditions) {
        b.unit = condition->unit;
        struct node *test = stap_bind(&b, condition->code);
        if (!is_empty)
            block = stap_binary(s->arena, NODE_IF, 0, test, block);
    }
    handler->body.code = block;
    return handler;
}

struct stap_handler *stap_sample_handler(struct script *s, const struct match *match)
{
    fragment_list code = code_of(s, NULL, match);
    return bind_handler(s, NULL, match, &code);
}

struct likeness {
    struct script *script;
    const struct site *site;
    struct strbuf key;
};

static bool note_context(const struct node *node, void *likeness)
{
    struct likeness *l = likeness;
    if (node->kind == NODE_CONTEXT)
        stap_describe_context(l->script, l->site, node->text, &l->key);
    else if (node->kind == NODE_SYMBOL && stap_is_in_process(l->site))
        strbuf_printf(&l->key, "%u;", l->site->probe->id);
    else if (node->kind == NODE_CAST && stap_is_in_process(l->site))
        strbuf_printf(&l->key, "%s;", l->site->names[SITE_MODULE]);
    return false;
}

static void note_fragments(struct likeness *l, const fragment_list *fragments)
{
    vec_each(fragment, fragments) {
        strbuf_add(&l->key, fragment, sizeof(*fragment));
        stap_any_node(fragment->code, note_context, l);
    }
}

/* Where the handler that this match can share is kept. A handler has each probe only once. */
static void **shared_place(struct script *s, struct dict *groups, const struct match *match,
                           const fragment_list *code)
{
    const struct probe *probe = match->site.probe;
    struct likeness l = {s, &match->site, {0}};
    strbuf_printf(&l.key, "%d", probe->hook);
    note_fragments(&l, &match->conditions);
    note_fragments(&l, code);
    void **place;
    for (;; strbuf_putc(&l.key, '+')) {
        strbuf_add(&l.key, &probe->id, sizeof(probe->id));
        place = dict_place(s->arena, groups, l.key.data, l.key.length);
        l.key.length -= sizeof(probe->id);
        if (!*place)
            break;
    }
    *place = s;
    place = dict_place(s->arena, groups, l.key.data, l.key.length);
    strbuf_free(&l.key);
    return place;
}

int stap_add_handlers(struct script *s, const struct probe_decl *decl)
{
    match_list matches = {0};
    struct dict groups = {0};
    if (stap_match_points(s, decl, &matches))
        return -1;
    vec_each(match, &matches) {
        const struct probe *probe = match->site.probe;
        match->site.is_one_of_many = matches.count >= MANY_SITES;
        fragment_list code = code_of(s, decl, match);
        void *own = NULL, **place = &own;
        if (probe && probe->hook != HOOK_BEGIN && probe->hook != HOOK_END &&
            !match->site.steps.mean)
            place = shared_place(s, &groups, match, &code);
        if (!*place) {
            *place = bind_handler(s, decl, match, &code);
            vec_push(s->arena, &s->handlers, *place);
        }
        struct stap_handler *handler = *place;
        vec_push(s->arena, &handler->sites, match->site);
        if (s->error->set)
            return -1;
    }
    return 0;
}
