/* The actions that steer the run, or the traced process. */
#include <signal.h>

#include "base/clock.h"
#include "lang/d/builtin/builtin.h"

enum {
    MOST_CHILL_NS = 500000000,
    LOOKS_IN_A_TURN = 48,
};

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

/* A signal that the handler cannot send at once, the host sends when it reads the record. */
static struct ir_value lower_signal(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value signal = d_argument_or(call, args, 0, ir_const(SIGSTOP));
    struct ir_value process = ir_copy_of(b, ir_context(b, IR_CTX_PID, 0));
    /* Process 0 is the idle task, or one outside of sonde's namespace. */
    ir_label done = ir_if(b, process, IR_NE, ir_const(0));
    ir_branch(b, ir_compute(b, IR_I64, (struct ir_insn){IR_SIGNAL, .a = signal}), IR_EQ,
              ir_const(0), done);
    ir_move(b, process, ir_const(0));
    ir_place(b, done);
    struct ir_value values[] = {process, signal};
    d_record_step(l, d_step_signal, NULL, values, COUNT_OF(values));
    return IR_NO_VALUE;
}

/* The kernel bounds the turns of a loop, so each turn looks at the clock many times. */
static void spin_until(struct ir_builder *b, struct ir_value end)
{
    ir_label again = ir_label_new(b);
    ir_label done = ir_label_new(b);
    ir_place(b, again);
    for (int i = 0; i < LOOKS_IN_A_TURN; i++)
        ir_branch(b, ir_context(b, IR_CTX_CLOCK, 0), IR_UGE, end, done);
    ir_jump(b, again);
    ir_place(b, done);
}

/* As in DTrace, a CPU is held for at most half of each second, and asking for more is a fault. */
static struct ir_value lower_chill(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    static const struct ir_type key = {.kind = IR_INT, .size = 8, .is_signed = true};
    struct ir_builder *b = &l->b;
    (void)call;
    if (!l->unit->chilled)
        l->unit->chilled = ir_var_new(
            b->program,
            (struct ir_var){.name = "chilled", .type = IR_I64, .keys = &key, .key_count = 1});
    ir_label too_long = d_fault(l, D_FAULT_ILLEGAL, args[0], "a CPU can chill for 500 ms a second");
    ir_branch(b, args[0], IR_UGT, ir_const(MOST_CHILL_NS), too_long);

    /* What is kept is the start of the CPU's last chilled second, plus what it has spent of that.
     */
    struct ir_value cpu = ir_context(b, IR_CTX_CPU, 0);
    struct ir_value now = ir_context(b, IR_CTX_CLOCK, 0);
    struct ir_value second = ir_op(b, now, IR_SUB, ir_op(b, now, IR_UMOD, ir_const(NS_PER_SECOND)));
    struct ir_value spent = ir_op(b, ir_get(b, l->unit->chilled, &cpu), IR_SUB, second);
    spent = ir_op(b, spent, IR_MUL, ir_test(b, spent, IR_GT, ir_const(0)));
    spent = ir_op(b, spent, IR_ADD, args[0]);
    ir_branch(b, spent, IR_GT, ir_const(MOST_CHILL_NS), too_long);
    ir_set(b, l->unit->chilled, &cpu, ir_op(b, second, IR_ADD, spent));
    spin_until(b, ir_op(b, now, IR_ADD, args[0]));
    l->timestamp = (struct d_clock){0};
    return IR_NO_VALUE;
}

/* It may change the probes' hooks, by which the clause's instances are made. */
static struct d_expr *check_return(struct d_checker *k, struct d_expr *call)
{
    struct d_compiler *c = k->c;
    for (size_t i = 0; k->probe && c->options->destructive && i < k->instance->clause->probes.count;
         i++) {
        const struct probe *probe = k->instance->clause->probes.items[i];
        c->learnt |= !probe->overrides;
        if (probe->overrides || catalogue_let_override(c->request->catalogue, probe))
            continue;
        d_reject(k, call->span, NULL, "return() is not allowed for %s:%s:%s:%s", probe->provider,
                 probe->module, probe->function, probe->name);
        error_hint(c->error, "it needs the entry of a function that the kernel lets fail: "
                             "security_*, and any in /sys/kernel/debug/error_injection/list");
        break;
    }
    return call;
}

static struct ir_value lower_return(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    (void)call;
    ir_branch(&l->b, args[0], IR_ULT, ir_const(-D_MAX_ERRNO),
              d_fault(l, D_FAULT_ILLEGAL, args[0], "return() takes a negated error number"));
    ir_add(&l->b, (struct ir_insn){IR_OVERRIDE, .a = args[0]});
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
     .deeds = D_RECORDS | D_ALTERS,
     .check = check_setopt,
     .lower = lower_setopt},
    {"raise",
     D_CALLED,
     &d_void,
     {D_NUMBER},
     .deeds = D_RECORDS | D_DESTROYS,
     .lower = lower_signal},
    {"stop", D_CALLED, &d_void, .deeds = D_RECORDS | D_DESTROYS, .lower = lower_signal},
    {"__illegal", D_CALLED, D_A_STRING, {D_NUMBER}, .lower = lower_illegal},
    {"breakpoint", D_CALLED, &d_void, .deeds = D_DESTROYS},
    {"chill", D_CALLED, &d_void, {D_NUMBER}, .deeds = D_DESTROYS, .lower = lower_chill},
    {"panic", D_CALLED, &d_void, .deeds = D_DESTROYS},
    {"return",
     D_CALLED,
     &d_void,
     {D_NUMBER},
     .deeds = D_DESTROYS,
     .check = check_return,
     .lower = lower_return},
    {0},
};
