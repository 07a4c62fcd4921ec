/* Handlers become clauses, with what must come before their own code. */
#include "lang/stap/lower.h"

enum {
    KERNEL_ACTIONS = 1000,
    MOMENT_ACTIONS_FACTOR = 10, /* begin and end may do this much more */
};

static const struct site *first_site(const struct stap_handler *handler)
{
    return handler->sites.items;
}

static enum probe_hook hook_of(const struct stap_handler *handler)
{
    return first_site(handler)->probe ? first_site(handler)->probe->hook : HOOK_NEVER;
}

static bool is_moment(const struct stap_handler *handler)
{
    return hook_of(handler) == HOOK_BEGIN || hook_of(handler) == HOOK_END;
}

static unsigned traits_of(const struct stap_handler *handler)
{
    return handler->body.traits | handler->at_entry.traits;
}

/* 0 for no limit. */
static int64_t action_limit(const struct stap_limits *limits, const struct stap_handler *handler)
{
    if (is_moment(handler))
        return limits->host_actions ? limits->host_actions
                                    : MOMENT_ACTIONS_FACTOR * limits->actions;
    return limits->actions || hook_of(handler) == HOOK_TICK ? limits->actions : KERNEL_ACTIONS;
}

/* Sites are numbered through all the handlers that ask about them. */
static uint32_t *number_sites(struct lowering *l)
{
    struct script *s = l->script;
    uint32_t *firsts = arena_array(s->arena, uint32_t, s->handlers.count);
    datum_list names[SITE_NAMES] = {0};
    for (size_t i = 0; i < s->handlers.count; i++) {
        const struct stap_handler *handler = s->handlers.items[i];
        l->traits |= traits_of(handler);
        firsts[i] = names[0].count;
        if (traits_of(handler) & TRAIT_ASKS_SITE)
            vec_each(site, &handler->sites)
                for (int kind = 0; kind < SITE_NAMES; kind++)
                    vec_push(s->arena, &names[kind], (struct datum){.bytes = site->names[kind]});
    }
    for (int kind = 0; kind < SITE_NAMES; kind++)
        l->site_names[kind] = stap_string_table(l, &names[kind]);
    return firsts;
}

/* A handler, or its part at entry, with the probes that it runs on. */
struct clause {
    const struct stap_handler *handler;
    const struct body *body;
    uint32_t *probes;
    uint32_t first_site;
};

static struct ir_value site_number(struct emitter *e, const struct clause *clause)
{
    size_t count = clause->handler->sites.count;
    if (count == 1)
        return ir_const(clause->first_site);
    struct arena *arena = e->b.program->arena;
    struct ir_table *table = arena_new(arena, struct ir_table);
    for (size_t i = 0; i < count; i++)
        table->count = clause->probes[i] < table->count ? table->count : clause->probes[i] + 1;
    struct datum *numbers = arena_array(arena, struct datum, table->count);
    for (size_t i = 0; i < count; i++)
        numbers[clause->probes[i]].number = (int64_t)(clause->first_site + i);
    table->type = IR_I64;
    table->items = numbers;
    return ir_pick(&e->b, table, ir_context(&e->b, IR_CTX_PROBE, 0));
}

static struct emitter open_clause(struct lowering *l, const struct clause *clause)
{
    const struct stap_handler *handler = clause->handler;
    unsigned traits = clause->body->traits;
    struct emitter e = emitter_new(l, first_site(handler)->names[SITE_ALIAS], IR_NO_TYPE, NULL, 0);
    e.b.span = e.b.function->span = handler->decl->points.items[0].span;
    e.exits.on_next = ir_label_new(&e.b);
    emitter_declare(&e, clause->body);
    if (!is_moment(handler) && hook_of(handler) != HOOK_TICK)
        e.mode |= MODE_KERNEL;

    int64_t actions = action_limit(&l->script->options->limits, handler);
    if (actions && traits & (TRAIT_LOOPS | TRAIT_RECURSES)) {
        e.mode |= MODE_COUNTED;
        emitter_set(&e, FIRING_ACTIONS, ir_const(actions));
    }
    if (traits & TRAIT_ASKS_SITE) {
        e.site = site_number(&e, clause);
        emitter_set(&e, FIRING_SITE, e.site);
    }
    for (int i = 0; traits & TRAIT_ASKS_ARGUMENTS && i < SAVED_ARGUMENTS; i++)
        emitter_set(&e, FIRING_ARGUMENT + i,
                    e.mode & MODE_KERNEL ? ir_context(&e.b, IR_CTX_ARG, i) : ir_const(0));
    return e;
}

static struct ir_function *close_clause(struct emitter *e)
{
    ir_place(&e->b, e->exits.on_next);
    ir_return(&e->b, IR_NO_VALUE);
    stap_finish_faults(e);
    return e->b.function;
}

/* What @entry saves, in each thread: a stack of values, as a function may recurse. */
struct saved {
    struct ir_var *depth;
    struct ir_var **values;
    struct ir_var *failures; /* a bit for each value that an error kept from being saved */
};

static struct saved declare_saved(struct emitter *e, const struct stap_handler *handler)
{
    const node_list *expressions = &handler->at_entry.code->children;
    struct ir_var var = {.name = "@entry",
                         .span = e->b.span,
                         .scope = IR_THREAD,
                         .type = IR_I64,
                         .zero_deletes = true};
    struct saved saved = {
        .depth = ir_var_new(e->b.program, var),
        .values = arena_array(e->b.program->arena, struct ir_var *, expressions->count)};
    var.keys = &IR_I64;
    var.key_count = hook_of(handler) != HOOK_SYSCALL_RETURN;
    saved.failures = ir_var_new(e->b.program, var);
    for (size_t i = 0; i < expressions->count; i++) {
        var.type = emitter_type(e, &expressions->items[i]->type);
        saved.values[i] = ir_var_new(e->b.program, var);
    }
    return saved;
}

/* An error here counts only if the handler of the return goes on to use the value. */
static void save_value(struct emitter *e, struct saved saved, struct ir_value depth,
                       const struct node *expression, size_t index)
{
    ir_label outer = e->exits.on_fault, failed = ir_label_new(&e->b), end = ir_label_new(&e->b);
    e->exits.on_fault = failed;
    ir_set(&e->b, saved.values[index], &depth, stap_lower_value(e, expression));
    e->exits.on_fault = outer;
    ir_jump(&e->b, end);
    ir_place(&e->b, failed);
    stap_catch(e, NULL);
    ir_set(&e->b, saved.failures, &depth,
           ir_op(&e->b, ir_get(&e->b, saved.failures, &depth), IR_OR, entry_bit(index)));
    ir_place(&e->b, end);
}

static struct saved lower_entry(struct lowering *l, struct clause clause)
{
    const struct stap_handler *handler = clause.handler;
    clause.body = &handler->at_entry;
    clause.probes = arena_array(l->program->arena, uint32_t, handler->sites.count);
    for (size_t i = 0; i < handler->sites.count; i++)
        clause.probes[i] = stap_entry_site(l->script, &handler->sites.items[i]).probe->id;

    struct emitter e = open_clause(l, &clause);
    struct saved saved = declare_saved(&e, handler);
    struct ir_value depth = ir_get(&e.b, saved.depth, NULL);
    ir_set(&e.b, saved.depth, NULL, ir_op(&e.b, depth, IR_ADD, ir_const(1)));
    for (size_t i = 0; i < clause.body->code->children.count; i++)
        save_value(&e, saved, depth, child_of(clause.body->code, i), i);
    ir_clause_add(l->program, close_clause(&e), clause.probes, handler->sites.count);
    return saved;
}

/* A call that began before tracing did has saved nothing, so its return is not seen. */
static void restore_saved(struct emitter *e, struct saved saved, size_t count)
{
    struct ir_value depth = ir_op(&e->b, ir_get(&e->b, saved.depth, NULL), IR_SUB, ir_const(1));
    ir_branch(&e->b, depth, IR_LT, ir_const(0), e->exits.on_next);
    ir_set(&e->b, saved.depth, NULL, depth);
    e->entry_failures = ir_get(&e->b, saved.failures, &depth);
    ir_label none = ir_if(&e->b, e->entry_failures, IR_NE, ir_const(0));
    ir_set(&e->b, saved.failures, &depth, ir_const(0));
    ir_place(&e->b, none);
    e->entries = arena_array(e->b.program->arena, struct ir_value, count);
    for (size_t i = 0; i < count; i++) {
        e->entries[i] = ir_get(&e->b, saved.values[i], &depth);
        if (saved.values[i]->key_count)
            ir_add(&e->b, ir_on_element(IR_DELETE, saved.values[i], &depth));
    }
}

/* Ends the handler of a randomized timer, but for the firing that its turn has come to. */
static void await_turn(struct emitter *e, const struct site *site)
{
    struct ir_builder *b = &e->b;
    /* `waited` starts from what the last interval drew, and so the first interval is the mean. */
    struct ir_var *waited = ir_var_new(
        b->program, (struct ir_var){.name = "randomize", .span = b->span, .type = IR_I64});
    struct ir_value now = ir_op(b, ir_get(b, waited, NULL), IR_ADD, ir_const(1));
    ir_set(b, waited, NULL, now);
    ir_branch(b, now, IR_LT, ir_const(site->steps.mean), e->exits.on_next);
    struct ir_value drawn =
        ir_op(b, ir_context(b, IR_CTX_RANDOM, 0), IR_UMOD, ir_const(2 * site->steps.spread + 1));
    ir_set(b, waited, NULL, ir_op(b, drawn, IR_SUB, ir_const(site->steps.spread)));
}

static bool may_leave(const struct node *node, void *unused)
{
    (void)unused;
    return node->kind == NODE_NEXT || node->kind == NODE_RETURN;
}

static bool empties_global(const struct node *node)
{
    const struct node *target = child_of(node, 0), *value = child_of(node, 1);
    bool zeroes =
        node->kind == NODE_ASSIGN && node->op == IR_MOVE &&
        (value->kind == NODE_NUMBER ? !value->number : value->kind == NODE_STRING && !*value->text);
    return (zeroes || node->kind == NODE_DELETE) && target->variable->global &&
           !target->children.count;
}

/* Notes the globals that a statement empties on every path. Returns whether the next is sure to
 * run. */
static bool note_emptied(struct emitter *e, const struct node *node)
{
    const struct function *callee = node->kind == NODE_CALL ? node->function : NULL;
    if (node->kind == NODE_BLOCK) {
        vec_each(child, &node->children)
            if (!note_emptied(e, *child))
                return false;
        return true;
    }
    if (empties_global(node))
        vec_push(e->b.program->arena, &e->b.function->empties, child_of(node, 0)->variable->ir);
    else if (callee && callee->overloads.count == 1 && callee->visitor != e->b.function) {
        node->function->visitor = e->b.function;
        note_emptied(e, callee->overloads.items[0]->code);
    }
    return !stap_any_node(node, may_leave, NULL);
}

static struct ir_function *lower_handler(struct lowering *l, const struct clause *clause)
{
    const struct stap_handler *handler = clause->handler;
    size_t saved_count = handler->at_entry.code->children.count;
    struct saved saved = saved_count ? lower_entry(l, *clause) : (struct saved){0};
    struct emitter e = open_clause(l, clause);
    if (saved_count)
        restore_saved(&e, saved, saved_count);
    if (first_site(handler)->steps.mean)
        await_turn(&e, first_site(handler));
    else if (hook_of(handler) == HOOK_TICK)
        note_emptied(&e, handler->body.code);
    if (hook_of(handler) == HOOK_END)
        ir_branch(&e.b, stap_has_failed(&e), IR_NE, ir_const(first_site(handler)->is_error),
                  e.exits.on_next);
    stap_lower_statement(&e, handler->body.code);
    return close_clause(&e);
}

static void add_plain_clause(struct emitter *e, uint32_t probe)
{
    ir_return(&e->b, IR_NO_VALUE);
    ir_clause_add(e->b.program, e->b.function, &probe, 1);
}

static void lower_initial_values(struct lowering *l)
{
    struct emitter e = emitter_new(l, "initial values", IR_NO_TYPE, NULL, 0);
    vec_each(global, &l->script->globals) {
        const struct node *initial = (*global)->global->initial;
        if (initial && (initial->kind == NODE_STRING ? *initial->text : initial->number != 0))
            ir_set(&e.b, (*global)->ir, NULL, stap_lower_value(&e, initial));
    }
    add_plain_clause(&e, PROBE_BEGIN);
}

struct moment {
    const struct site *site;
    struct ir_function *function;
};

static int by_sequence(const void *a, const void *b)
{
    const struct moment *x = a, *y = b;
    if (x->site->probe->id != y->site->probe->id)
        return x->site->probe->id < y->site->probe->id ? -1 : 1;
    if (x->site->sequence != y->site->sequence)
        return x->site->sequence < y->site->sequence ? -1 : 1;
    return x->function->id < y->function->id ? -1 : 1;
}

/* Handlers of one sequence number are one clause: all of them run, even if one ends the run. */
static void add_moments(struct lowering *l, struct moment *moments, size_t count)
{
    qsort(moments, count, sizeof(*moments), by_sequence);
    for (size_t i = 0; i < count;) {
        const struct site *site = moments[i].site;
        struct emitter e = emitter_new(l, site->names[SITE_POINT], IR_NO_TYPE, NULL, 0);
        while (i < count && moments[i].site->probe == site->probe &&
               moments[i].site->sequence == site->sequence)
            ir_call(&e.b, moments[i++].function, NULL, 0);
        add_plain_clause(&e, site->probe->id);
    }
}

void stap_lower_handlers(struct lowering *l)
{
    struct script *s = l->script;
    const uint32_t *first_sites = number_sites(l);
    struct moment *moments = arena_array(s->arena, struct moment, s->handlers.count);
    size_t moment_count = 0;
    lower_initial_values(l);
    for (size_t i = 0; i < s->handlers.count; i++) {
        const struct stap_handler *handler = s->handlers.items[i];
        if (hook_of(handler) == HOOK_NEVER)
            continue;
        uint32_t *probes = arena_array(s->arena, uint32_t, handler->sites.count);
        for (size_t k = 0; k < handler->sites.count; k++)
            probes[k] = handler->sites.items[k].probe->id;
        struct ir_function *function =
            lower_handler(l, &(struct clause){handler, &handler->body, probes, first_sites[i]});
        if (is_moment(handler))
            moments[moment_count++] = (struct moment){first_site(handler), function};
        else
            ir_clause_add(l->program, function, probes, handler->sites.count);
    }
    add_moments(l, moments, moment_count);
}
