/* The actions that steer the run, or the traced process. */
#include <signal.h>

#include "lang/d/builtin/builtin.h"

static struct ir_value lower_exit(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    (void)call;
    ir_add(&l->b, (struct ir_insn){.op = IR_STOP, .a = args[0]});
    return IR_NO_VALUE;
}

static struct d_expr *check_setopt(struct d_checker *k, struct d_expr *call)
{
    k->c->sets_options = true;
    return call;
}

static struct ir_value lower_setopt(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_value values[] = {args[0], d_argument_or(call, args, 1, ir_text(""))};
    d_record_step(l, d_step_set_option, NULL, values, COUNT_OF(values));
    return IR_NO_VALUE;
}

static struct ir_value lower_signal(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_value values[] = {ir_context(&l->b, IR_CTX_PID, 0),
                                d_argument_or(call, args, 0, ir_const(SIGSTOP))};
    d_record_step(l, d_step_signal, NULL, values, COUNT_OF(values));
    return IR_NO_VALUE;
}

/* For the library: abandons the clause as an illegal operation on this value. */
static struct ir_value lower_illegal(struct d_lowering *l, const struct d_expr *call,
                                     const struct ir_value *args)
{
    (void)call;
    ir_jump(&l->b, d_fault(l, D_FAULT_ILLEGAL, args[0], NULL));
    return ir_text("");
}

const struct d_builtin d_control_actions[] = {
    {"exit", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_RECORDS | D_EXITS, .lower = lower_exit},
    {"setopt",
     D_CALLED,
     &d_void,
     {D_TEXT, D_TEXT},
     .optional = 1,
     .deeds = D_RECORDS,
     .check = check_setopt,
     .lower = lower_setopt},
    {"raise", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_DESTROYS, .lower = lower_signal},
    {"stop", D_CALLED, &d_void, .deeds = D_DESTROYS, .lower = lower_signal},
    {"__illegal", D_CALLED, D_A_STRING, {D_NUMBER}, .lower = lower_illegal},
    {"breakpoint", D_CALLED, &d_void, .deeds = D_DESTROYS},
    {"chill", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_DESTROYS},
    {"panic", D_CALLED, &d_void, .deeds = D_DESTROYS},
    {"return", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_DESTROYS},
    {0},
};
