#include "lang/stap/lower.h"

#include "lang/stap/backtrace.h"

enum {
    WRAPPING_ARRAY_SIZE = 2048,
    HOST_NESTING = 1000,
};

struct pending_function {
    const struct function *function;
    struct emitter emitter;
};

struct emitter emitter_new(struct lowering *l, const char *name, struct ir_type result,
                           const struct ir_type *parameters, uint32_t count)
{
    struct emitter e = {.lowering = l, .depth = ir_const(0)};
    e.b.program = l->program;
    e.b.function = ir_function_new(l->program, name, result, parameters, count);
    e.exits.on_fault = ir_label_new(&e.b);
    vec_push(l->program->arena, &l->functions, e.b.function);
    return e;
}

static struct ir_type type_in(const struct ir_program *program, const struct type_cell *cell)
{
    switch (stap_type_of(cell)) {
    case TYPE_STRING:
        return IR_STRING_OF(program->string_size);
    case TYPE_STATS:
        return (struct ir_type){.kind = IR_STATS, .size = 8, .is_signed = true};
    case TYPE_VOID:
        return IR_NO_TYPE;
    default:
        return IR_I64;
    }
}

struct ir_type emitter_type(const struct emitter *e, const struct type_cell *cell)
{
    return type_in(e->b.program, cell);
}

struct ir_type emitter_string(const struct emitter *e)
{
    return IR_STRING_OF(e->b.program->string_size);
}

void emitter_declare(struct emitter *e, const struct body *body)
{
    vec_each(local, &body->locals)
        (*local)->local = ir_local(&e->b, emitter_type(e, &(*local)->type));
}

static struct ir_var *firing_var(struct emitter *e, enum firing_var var)
{
    static const char *const NAMES[FIRING_VARS] = {
        "fault",  "place", "address", "actions", "site", "regex", [FIRING_MESSAGE] = "message",
        "subject"};
    struct ir_var **place = &e->lowering->firing[var];
    if (!*place)
        *place =
            ir_var_new(e->b.program,
                       (struct ir_var){.name = NAMES[var] ? NAMES[var] : "argument",
                                       .scope = IR_FIRING,
                                       .type = var < FIRING_MESSAGE ? IR_I64 : emitter_string(e)});
    return *place;
}

struct ir_value emitter_get(struct emitter *e, enum firing_var var)
{
    return ir_get(&e->b, firing_var(e, var), NULL);
}

void emitter_set(struct emitter *e, enum firing_var var, struct ir_value value)
{
    ir_set(&e->b, firing_var(e, var), NULL, value);
}

struct ir_table stap_string_table(const struct lowering *l, const datum_list *items)
{
    uint32_t size = 1, most = l->program->string_size;
    vec_each(item, items) {
        item->length = item->bytes ? strnlen(item->bytes, most - 1) : 0;
        if (item->bytes && item->bytes[item->length])
            item->bytes = arena_strndup(l->program->arena, item->bytes, item->length);
        size = item->length < size ? size : item->length + 1;
    }
    return (struct ir_table){IR_STRING_OF(size), items->count, .items = items->items};
}

struct stap_action *stap_action_new(struct lowering *l, size_t size, struct ir_action action)
{
    struct stap_action *made = arena_alloc(l->program->arena, size);
    *made = (struct stap_action){action, l};
    return made;
}

struct ir_value emitter_ask(struct emitter *e, struct ir_type type, const struct ir_action *action,
                            const struct ir_value *args, uint32_t count)
{
    return ir_compute(
        &e->b, type,
        (struct ir_insn){
            .op = IR_ASK, .action = action, .args = (struct ir_value *)args, .arg_count = count});
}

void stap_answer(struct host *host, size_t start, struct datum *result)
{
    const char *text = strbuf_text(&host->out) + start;
    *result = (struct datum){.bytes = text, .length = strlen(text)};
    host->out.length = start;
}

/* One that may recurse takes the depth of its caller last. */
struct ir_function *stap_lowered_function(struct emitter *caller, struct function *function)
{
    struct lowering *l = caller->lowering;
    if (function->lowered[caller->mode])
        return function->lowered[caller->mode];
    size_t count = function->decl->parameters.count;
    struct ir_type *types = arena_array(l->program->arena, struct ir_type, count + 1);
    for (size_t i = 0; i < count; i++)
        types[i] = emitter_type(caller, &function->overloads.items[0]->locals.items[i]->type);
    if (function->traits & TRAIT_RECURSES)
        types[count++] = IR_I64;
    struct emitter e =
        emitter_new(l, function->decl->name, emitter_type(caller, &function->result), types, count);
    e.mode = caller->mode;
    e.function = function;
    e.b.span = e.b.function->span = function->decl->span;
    vec_push(l->program->arena, &l->pending, (struct pending_function){function, e});
    return function->lowered[caller->mode] = e.b.function;
}

static void limit_depth(struct emitter *e, const struct node *at)
{
    int64_t most = e->lowering->script->options->limits.nesting;
    if (!most)
        most = e->mode & MODE_KERNEL ? e->b.program->max_depth : HOST_NESTING;
    e->depth = ir_op(&e->b, ir_param(e->b.function->param_count - 1), IR_ADD, ir_const(1));
    ir_branch(&e->b, e->depth, IR_GT, ir_const(most), stap_fault(e, at, "MAXNESTING exceeded", 0));
    stap_count_actions(e, at, true);
}

/* `next` goes on to the next overload. */
static void lower_function(struct emitter *e, const struct function *function)
{
    const struct node *first = function->overloads.items[0]->code;
    enum ir_kind result = e->b.function->result.kind;
    if (function->traits & TRAIT_RECURSES)
        limit_depth(e, first);
    vec_each(body, &function->overloads) {
        emitter_declare(e, *body);
        for (size_t i = 0; i < function->decl->parameters.count; i++)
            if (function->overloads.count == 1)
                (*body)->locals.items[i]->local = ir_param(i);
            else
                ir_move(&e->b, (*body)->locals.items[i]->local, ir_param(i));
        e->exits.on_next = ir_label_new(&e->b);
        stap_lower_statement(e, (*body)->code);
        stap_count_actions(e, first, false);
        ir_return(&e->b, result == IR_STRING ? ir_text("")
                         : result == IR_INT  ? ir_const(0)
                                             : IR_NO_VALUE);
        ir_place(&e->b, e->exits.on_next);
    }
    ir_jump(&e->b, stap_fault(e, first, "all functions exhausted", 0));
    stap_finish_faults(e);
}

/* Scripts extract the mean and the variance; the sums behind them are what is kept. */
static unsigned kept_parts(unsigned asked)
{
    unsigned kept = IR_PART_COUNT | (asked & (IR_PART_SUM | IR_PART_MIN | IR_PART_MAX));
    if (asked & (IR_PART_MEAN | IR_PART_VARIANCE))
        kept |= IR_PART_SUM;
    return asked & IR_PART_VARIANCE ? kept | IR_PART_SQUARES : kept;
}

static void declare_global(struct lowering *l, struct variable *global)
{
    const struct global_decl *decl = global->global;
    struct ir_type keys[STAP_MAX_KEYS];
    struct ir_var var = {
        .name = global->name,
        .span = global->span,
        .scope = decl->scope,
        .type = type_in(l->program, &global->type),
        .stats = global->stats,
        .keys = keys,
        .key_count = global->key_count < 0 ? 0 : global->key_count,
        .wraps = decl->wraps,
        .atomic = decl->unit->origin != UNIT_LIBRARY, /* target_set_pid() must not cost a lock */
        .zero_deletes = l->script->prologue && decl->scope == IR_THREAD, /* lets it lie inline */
        .remedy = "declare a larger size, or raise -DMAXMAPENTRIES",
    };
    var.stats.parts = var.type.kind == IR_STATS ? kept_parts(global->stats.parts) : 0;
    for (uint32_t i = 0; i < var.key_count; i++)
        keys[i] = type_in(l->program, &global->keys[i]);
    if (var.key_count)
        var.limit = decl->size ? decl->size : l->script->options->limits.map_entries;
    if (var.wraps && !var.limit)
        var.limit = WRAPPING_ARRAY_SIZE;
    global->ir = ir_var_new(l->program, var);
}

static void declare_result(struct lowering *l, const struct variable *global)
{
    struct ir_var *var = global->ir;
    if (global->global->unit != l->script->main || l->script->prologue || !global->first_target ||
        var->type.kind == IR_STRING)
        return;
    struct ir_result *result = arena_new(l->program->arena, struct ir_result);
    *result = (struct ir_result){
        .name = var->name,
        .var = var,
        .measure = var->type.kind == IR_STATS ? IR_MEASURE_SAMPLES : IR_MEASURE_NUMBER,
        .keys = arena_array(l->program->arena, struct ir_result_key, var->key_count),
        .parse_stack = stap_parse_backtrace,
    };
    for (uint32_t i = 0; i < var->key_count; i++) {
        const struct node *key = child_of(global->first_target, i);
        if (key->kind == NODE_VARIABLE || key->kind == NODE_CALL)
            result->keys[i].name = key->text;
    }
    vec_push(l->program->arena, &l->program->results, result);
}

static struct ir_program *new_program(const struct script *s)
{
    const struct stap_limits *limits = &s->options->limits;
    struct ir_program *program = ir_program_new(s->arena, limits->string_size);
    if (limits->nesting)
        program->max_depth = limits->nesting;
    struct ir_loss *losses = program->losses.items;
    losses[IR_LOSS_RECORD].remedy = "enlarge it with -s MEGABYTES";
    losses[IR_LOSS_DELTA].remedy = losses[IR_LOSS_RECORD].remedy;
    losses[IR_LOSS_CUT].remedy = "raise -DMAXSTRINGLEN";
    losses[IR_LOSS_LOCK].remedy = "<<< and ++ need no lock where only timers and `end` read them";
    return program;
}

struct ir_program *stap_lower(struct script *s)
{
    struct lowering *l = arena_new(s->arena, struct lowering);
    l->script = s;
    l->program = s->joins ? s->joins : new_program(s);
    l->fault_messages.type = IR_STRING_OF(l->program->string_size);
    l->first_var = l->program->vars.count;
    vec_each(global, &s->globals) {
        declare_global(l, *global);
        declare_result(l, *global);
    }
    stap_lower_handlers(l);
    for (size_t i = 0; i < l->pending.count; i++) {
        struct pending_function next = l->pending.items[i];
        lower_function(&next.emitter, next.function);
    }
    stap_finish_fault_messages(l);
    stap_shrink_strings(l);
    return s->error->set ? NULL : l->program;
}
