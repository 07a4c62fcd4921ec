/*
 * Faults. Each is a jump to a few instructions behind its clause, which call one function: that
 * has the host report the fault, and then runs the clauses of ERROR.
 */
#include "lang/d/lower/lower.h"

/* In the order of ERROR's arguments. */
enum {
    PROBE,
    CLAUSE,
    SITE,
    FAULT,
    VALUE
};

struct ir_function *d_error_function_new(struct ir_program *program, const char *name)
{
    const struct ir_type parameters[D_ERROR_ARGUMENTS] = {IR_I64, IR_I64, IR_I64, IR_I64, IR_I64};
    return ir_function_new(program, name, IR_NO_TYPE, parameters, D_ERROR_ARGUMENTS);
}

ir_label d_fault(struct d_lowering *l, enum d_fault fault, struct ir_value value, const char *hint)
{
    struct d_unit *unit = l->unit;
    if (!unit->fault_report)
        unit->fault_report = d_fault_report_new(&l->c->console);
    struct d_pending_fault pending = {.label = ir_label_new(&l->b),
                                      .site = unit->fault_report->sites.count,
                                      .fault = fault,
                                      .value = value};
    vec_push(l->c->arena, &unit->fault_report->sites,
             (struct d_fault_site){.span = l->b.span, .hint = hint});
    vec_push(l->c->arena, &l->faults, pending);
    return pending.label;
}

void d_lower_faults(struct d_lowering *l)
{
    struct ir_builder *b = &l->b;
    bool in_error = l->probe->id == PROBE_ERROR;
    struct ir_function **on_fault = &l->unit->on_fault[in_error];
    if (!l->faults.count)
        return;
    if (!*on_fault)
        *on_fault = d_error_function_new(b->program, in_error ? "fault_in_error" : "fault");

    ir_label common = ir_label_new(b);
    struct ir_value args[D_ERROR_ARGUMENTS];
    for (int i = SITE; i <= VALUE; i++)
        args[i] = ir_local(b, IR_I64);
    vec_each(pending, &l->faults) {
        ir_place(b, pending->label);
        ir_move(b, args[SITE], ir_const(pending->site));
        ir_move(b, args[FAULT], ir_const(pending->fault));
        ir_move(b, args[VALUE], pending->value);
        ir_jump(b, common);
    }
    ir_place(b, common);
    args[PROBE] = in_error ? ir_const(PROBE_ERROR) : ir_context(b, IR_CTX_PROBE, 0);
    args[CLAUSE] = ir_const(l->instance->clause->number);
    ir_call(b, *on_fault, args, 0);
    ir_return(b, IR_NO_VALUE);
}

/* An exit() in one ERROR clause keeps the later ones from running, as with any other probe. */
static void call_error_clauses(struct d_unit *unit, struct ir_builder *b,
                               const struct ir_value *args)
{
    ir_label done = ir_label_new(b);
    struct ir_value was_stopped = ir_context(b, IR_CTX_STOPPED, 0);
    vec_each(clause, &unit->error_clauses) {
        if (clause != unit->error_clauses.items)
            ir_branch(b, ir_context(b, IR_CTX_STOPPED, 0), IR_NE, was_stopped, done);
        ir_call(b, *clause, args, 0);
    }
    ir_place(b, done);
}

void d_finish_faults(struct d_unit *unit)
{
    struct ir_value args[D_ERROR_ARGUMENTS];
    for (uint32_t i = 0; i < D_ERROR_ARGUMENTS; i++)
        args[i] = ir_param(i);
    for (int in_error = 0; in_error < 2; in_error++) {
        struct ir_builder b = {.program = unit->program, .function = unit->on_fault[in_error]};
        if (!b.function)
            continue;
        ir_emit(&b, &unit->fault_report->action, args, D_ERROR_ARGUMENTS);
        if (!in_error)
            call_error_clauses(unit, &b, args);
        ir_return(&b, IR_NO_VALUE);
    }
}
