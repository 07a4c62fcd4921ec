/*
 * Speculations. The program keeps only which ids are taken. Speculative records travel to the host
 * like any others, and it holds their output until the record that commits or discards it.
 */
#include "lang/d/builtin/builtin.h"

/* The set of ids in use. */
static struct ir_var *taken(struct d_lowering *l)
{
    struct d_unit *unit = l->unit;
    if (unit->speculations)
        return unit->speculations;
    unit->no_speculation_loss = ir_loss_new(
        unit->program,
        (struct ir_loss){"speculations", "speculations refused: none was free", "raise -x nspec"});
    l->c->console.speculation_loss = ir_loss_new(
        unit->program, (struct ir_loss){"speculative_records",
                                        "speculative records dropped: their buffer was full",
                                        "raise -x specsize"});
    return unit->speculations =
               ir_var_new(unit->program, (struct ir_var){.name = "speculations",
                                                         .type = IR_I64,
                                                         .keys = &IR_I64,
                                                         .key_count = 1,
                                                         .limit = l->c->options->speculations + 1,
                                                         .zero_deletes = true,
                                                         .atomic = true});
}

static struct ir_value lower_speculation(struct d_lowering *l, const struct d_expr *call,
                                         const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_var *ids = taken(l);
    struct ir_value id = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b);
    ir_label done = ir_label_new(b);
    (void)call, (void)args;
    ir_place(b, next);
    ir_label none = ir_if(b, id, IR_LT, ir_const(l->c->options->speculations));
    ir_update(b, id, IR_ADD, ir_const(1));
    ir_branch(b, ir_get(b, ids, &id), IR_NE, ir_const(0), next);
    ir_set(b, ids, &id, ir_const(1));
    ir_jump(b, done);
    ir_place(b, none);
    ir_move(b, id, ir_const(0));
    ir_add(b, (struct ir_insn){.op = IR_LOSE, .number = l->unit->no_speculation_loss});
    ir_place(b, done);
    return id;
}

static struct ir_value lower_speculate(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    if (l->branches || l->recorded.count)
        d_fail(l->c, call->span, "D_SPEC_DREC",
               "speculate() must come before the clause's other actions, and not under if");
    ir_branch(&l->b, ir_get(&l->b, taken(l), args), IR_EQ, ir_const(0), l->done);
    l->record->is_speculative = true;
    vec_push(l->c->arena, &l->recorded, args[0]);
    return IR_NO_VALUE;
}

static struct ir_value lower_ending(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_var *ids = taken(l);
    ir_branch(b, args[0], IR_UGT, ir_const(l->c->options->speculations),
              d_fault(l, D_FAULT_ILLEGAL, args[0], "that is not the id of a speculation"));
    ir_label idle = ir_if(b, ir_get(b, ids, args), IR_NE, ir_const(0));
    ir_set(b, ids, args, ir_const(0));
    /* A record of its own, since the id is free from here on, even if the clause goes on to fault.
     */
    struct d_record *record = d_record_new(&l->c->console);
    vec_push(l->c->arena, &record->steps,
             (struct d_step){.run = call->builtin->deeds ? d_step_commit : d_step_discard});
    ir_emit(b, &record->action, args, 1);
    ir_place(b, idle);
    return IR_NO_VALUE;
}

const struct d_builtin d_speculation_builtins[] = {
    {"speculation", D_CALLED, &d_int, .lower = lower_speculation},
    {"speculate", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_SPECULATES, .lower = lower_speculate},
    {"commit", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_COMMITS, .lower = lower_ending},
    {"discard", D_CALLED, &d_void, {D_NUMBER}, .lower = lower_ending},
    {0},
};
