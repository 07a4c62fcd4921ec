/* Variables, clauses, and the record in which a clause sends all of its output at once. */
#include "lang/d/lower/lower.h"

enum {
    ROW_OVERHEAD = 8 /* the bytes that DTrace counts for an element beside its keys and value */
};

/* `budget`, if it is set, is what aggsize or dynvarsize allows. */
static struct ir_var *add_var(struct d_unit *unit, struct ir_var model, const d_slots *keys,
                              int64_t budget)
{
    struct ir_type *types = arena_array(unit->c->arena, struct ir_type, keys->count);
    int64_t row_bytes = ROW_OVERHEAD + (model.type.kind == IR_STATS ? 8 : model.type.size);
    for (size_t i = 0; i < keys->count; i++) {
        types[i] = d_ir_type(keys->items[i].type);
        row_bytes += types[i].size;
    }
    model.keys = types;
    model.key_count = keys->count;
    if (budget && keys->count) {
        model.limit = budget / row_bytes < INT32_MAX ? budget / row_bytes : INT32_MAX;
        if (!model.limit) {
            d_fail(unit->c, model.span, NULL, "one element of %s needs %ld bytes, and has %ld",
                   model.name, row_bytes, budget);
            error_hint(unit->c->error, "%s", model.remedy);
        }
    }
    return ir_var_new(unit->program, model);
}

static void add_variables(struct d_unit *unit)
{
    struct d_compiler *c = unit->c;
    vec_each(each, &c->variables) {
        struct d_variable *variable = *each;
        struct ir_var model = {.name = variable->name,
                               .span = variable->span,
                               .scope = variable->is_carried ? IR_THREAD : variable->scope,
                               .type = d_ir_type(variable->value.type),
                               .zero_deletes = d_is_dynamic(variable),
                               .remedy = "raise -x dynvarsize"};
        variable->var = add_var(unit, model, &variable->keys, c->options->variable_bytes);
    }
    vec_each(each, &c->aggregations) {
        struct d_aggregation *aggregation = *each;
        struct ir_var model = {.name = aggregation->name,
                               .span = aggregation->span,
                               .type = {.kind = IR_STATS},
                               .stats = aggregation->summary.stats,
                               .remedy = "raise -x aggsize, or leave it unset"};
        aggregation->var = add_var(unit, model, &aggregation->keys, c->options->aggregation_bytes);
        aggregation->result.var = aggregation->var;
        vec_push(c->arena, &unit->program->results, &aggregation->result);
    }
}

void d_record_step(struct d_lowering *l, d_step_function *step, const void *detail,
                   const struct ir_value *values, size_t count)
{
    struct arena *arena = l->c->arena;
    struct d_step added = {.run = step, .detail = detail, .is_guarded = l->branches > 0};
    if (added.is_guarded)
        vec_push(arena, &l->recorded, ir_copy_of(&l->b, ir_const(1)));
    added.first = l->recorded.count;
    for (size_t i = 0; i < count; i++) {
        vec_push(arena, &l->recorded, values[i]);
        l->record->bytes +=
            values[i].form == IR_CONST ? 8 : align_up(ir_type_of(l->b.function, values[i]).size, 8);
    }
    vec_push(arena, &l->record->steps, added);
}

/* A clause that only assigns says nothing; an empty one shows which probe fired. */
static void emit_record(struct d_lowering *l)
{
    const struct d_instance *instance = l->instance;
    struct d_record *record = l->record;
    record->shows_probe =
        (instance->deeds & (D_RECORDS | D_SPECULATES)) || !instance->clause->body->list.count;
    record->is_error = l->probe->id == PROBE_ERROR;
    record->is_derived = l->probe->hook == HOOK_DERIVED;
    record->probe_index = l->recorded.count;
    if (record->is_derived)
        vec_push(l->c->arena, &l->recorded, ir_context(&l->b, IR_CTX_PROBE, 0));
    if (record->steps.count ||
        (record->shows_probe && (!l->c->options->quiet || l->c->sets_options)))
        ir_emit(&l->b, &record->action, l->recorded.items, l->recorded.count);
}

static void skip_other_processes(struct d_lowering *l)
{
    const struct d_clause *clause = l->instance->clause;
    struct ir_builder *b = &l->b;
    struct ir_value id = ir_context(b, IR_CTX_PROBE, 0), pid = ir_context(b, IR_CTX_PID, 0);
    ir_label wanted = ir_label_new(b);
    vec_each(each, &clause->narrowed) {
        ir_label other = ir_if(b, id, IR_EQ, ir_const(each->probe->id));
        ir_branch(b, pid, IR_EQ, ir_const(each->pid), wanted);
        ir_place(b, other);
    }
    vec_each(each, &clause->narrowed)
        ir_branch(b, id, IR_EQ, ir_const(each->probe->id), l->done);
    ir_place(b, wanted);
}

static void lower_body(struct d_lowering *l)
{
    const struct d_instance *instance = l->instance;
    int64_t cpu = l->c->options->cpu;
    if (cpu >= 0 && l->probe->hook > HOOK_TICK)
        ir_branch(&l->b, ir_context(&l->b, IR_CTX_CPU, 0), IR_NE, ir_const(cpu), l->done);
    if (instance->clause->narrowed.count && hook_is_user(l->probe->hook))
        skip_other_processes(l);
    if (instance->predicate)
        d_lower_jump(l, instance->predicate, false, l->done);
    if (instance->scratch_bytes)
        d_open_scratch(l);
    d_lower_statement(l, instance->body);
    l->b.span = instance->clause->span;
    emit_record(l);
}

static void add_clause(struct d_unit *unit, struct ir_function *function, const probe_list *probes)
{
    uint32_t *ids = arena_array(unit->c->arena, uint32_t, probes->count);
    for (size_t i = 0; i < probes->count; i++)
        ids[i] = probes->items[i]->id;
    ir_clause_add(unit->program, function, ids, probes->count);
}

static void lower_instance(struct d_unit *unit, const struct d_instance *instance)
{
    struct d_compiler *c = unit->c;
    const struct probe *probe = instance->probes.items[0];
    const char *name = arena_printf(c->arena, "clause_%u", instance->clause->number);
    struct ir_function *function = probe->id == PROBE_ERROR
                                       ? d_error_function_new(unit->program, name)
                                       : ir_function_new(unit->program, name, IR_NO_TYPE, NULL, 0);
    function->span = instance->clause->span;
    struct d_lowering l = {
        .b = {unit->program, function, function->span},
        .unit = unit,
        .c = c,
        .instance = instance,
        .probe = probe,
        .record = d_record_new(&c->console),
    };
    l.done = ir_label_new(&l.b);
    lower_body(&l);
    ir_place(&l.b, l.done);
    ir_return(&l.b, IR_NO_VALUE);
    d_lower_faults(&l);

    if (probe->id == PROBE_ERROR)
        vec_push(c->arena, &unit->error_clauses, function);
    else
        add_clause(unit, function, &instance->probes);
}

/* A clause of END that runs one step of sonde's own. */
static struct d_record *add_ending(struct d_unit *unit, const char *name, d_step_function *step,
                                   const void *detail)
{
    struct d_record *record = d_record_new(&unit->c->console);
    struct ir_builder b = {.program = unit->program,
                           .function = ir_function_new(unit->program, name, IR_NO_TYPE, NULL, 0)};
    vec_push(unit->c->arena, &record->steps, (struct d_step){.run = step, .detail = detail});
    ir_emit(&b, &record->action, NULL, 0);
    ir_return(&b, IR_NO_VALUE);
    ir_clause_add(unit->program, b.function, &(uint32_t){PROBE_END}, 1);
    return record;
}

struct ir_program *d_lower_program(struct d_compiler *c, const d_instances *instances)
{
    struct d_unit unit = {
        .c = c, .program = ir_program_new(c->arena, c->string.size), .instances = instances};
    struct ir_loss *losses = unit.program->losses.items;
    losses[IR_LOSS_RECORD].remedy = "raise -x bufsize, or aggregate instead of printing";
    losses[IR_LOSS_DELTA].remedy = "raise -x bufsize";
    losses[IR_LOSS_CUT].remedy = "raise -x strsize";
    unit.scratch_address = d_new_region(c);
    add_variables(&unit);

    add_ending(&unit, "before_end", d_step_before_end, NULL);
    vec_each(instance, instances)
        if ((*instance)->probes.count)
            lower_instance(&unit, *instance);
    struct d_record *last = add_ending(&unit, "unprinted", d_step_print_the_rest, &c->aggregations);
    vec_each(aggregation, &c->aggregations)
        vec_push(c->arena, &last->action.vars, (*aggregation)->var);
    d_finish_faults(&unit);
    return d_failed(c) ? NULL : unit.program;
}
