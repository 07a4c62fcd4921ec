/* Built-in functions that are an instruction or a routine of the IR. */
#include "lang/stap/builtins.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/namespace.h"
#include "ir/routines.h"
#include "lang/stap/lower.h"
#include "probe/recorded.h"

/* The `detail` of a read: its size in bytes, or 0 for a string, with these. */
enum {
    READ_SIZE = 0xf,
    READ_UNSIGNED = 1 << 4,
    READ_USER = 1 << 5,
};

static struct ir_value context(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    (void)args;
    return ir_context(&e->b, call->builtin->detail, 0);
}

static struct ir_value routine(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    return ir_call_routine(&e->b, call->builtin->detail, args);
}

/* What is known before the script runs. */
enum fact {
    FACT_TARGET,
    FACT_OWN_PID,
    FACT_OWN_UID,
    FACT_PID_NAMESPACE,
    FACT_HZ,
    FACT_STRING_SIZE,
    FACT_MODULE,
};

static struct ir_value fact(struct emitter *e, const struct node *call, const struct ir_value *args)
{
    const struct stap_options *options = e->lowering->script->options;
    struct catalogue *catalogue = e->lowering->script->catalogue;
    (void)args;
    const struct ir_value facts[] = {
        [FACT_TARGET] = ir_const(options->target),
        [FACT_OWN_PID] = ir_const(catalogue_number(catalogue, "tracer", getpid())),
        [FACT_OWN_UID] = ir_const(getuid()),
        [FACT_PID_NAMESPACE] = ir_const(nested_pid_namespace()),
        [FACT_HZ] = ir_const(catalogue_number(catalogue, "hz", jiffies_per_second())),
        [FACT_STRING_SIZE] = ir_const(e->b.program->string_size),
        [FACT_MODULE] = ir_text(options->module),
    };
    return facts[call->builtin->detail];
}

static struct ir_value site_name(struct emitter *e, const struct node *call,
                                 const struct ir_value *args)
{
    (void)args;
    const struct ir_table *names = &e->lowering->site_names[call->builtin->detail];
    if (e->site.form != IR_CONST)
        return ir_pick(&e->b, names, e->function ? emitter_get(e, FIRING_SITE) : e->site);
    return ir_text(names->items[e->site.constant].bytes);
}

/* Counts from 1. */
static struct ir_value argument(struct emitter *e, const struct node *call,
                                const struct ir_value *args)
{
    struct ir_value value = ir_local(&e->b, IR_I64);
    ir_branch(&e->b, ir_op(&e->b, args[0], IR_SUB, ir_const(1)), IR_UGE, ir_const(SAVED_ARGUMENTS),
              stap_fault(e, call, "only arguments 1 to 6 can be asked for by number", 0));
    for (int i = 0; i < SAVED_ARGUMENTS; i++) {
        ir_label other = ir_if(&e->b, args[0], IR_EQ, ir_const(i + 1));
        ir_move(&e->b, value, emitter_get(e, FIRING_ARGUMENT + i));
        ir_place(&e->b, other);
    }
    return value;
}

static struct ir_value saved_register(struct emitter *e, const struct node *call,
                                      const struct ir_value *args)
{
    if (args[0].form != IR_CONST)
        script_fail(e->lowering->script, call->span, "%s takes a constant", call->text);
    return ir_context(&e->b, IR_CTX_REGISTER, args[0].constant);
}

static struct ir_value stop(struct emitter *e, const struct node *call, const struct ir_value *args)
{
    (void)args;
    ir_add(&e->b, (struct ir_insn){.op = IR_STOP, .a = ir_const(0)});
    if (call->builtin->detail) {
        emitter_set(e, FIRING_FAULT, ir_const(FAULT_ABORT));
        ir_jump(&e->b, e->exits.on_fault);
    }
    return IR_NO_VALUE;
}

static struct ir_value raise_error(struct emitter *e, const struct node *call,
                                   const struct ir_value *args)
{
    const char *literal = args[0].form == IR_TEXT && *args[0].text ? args[0].text : NULL;
    if (!literal)
        emitter_set(e, FIRING_MESSAGE, args[0]);
    ir_jump(&e->b, stap_fault(e, call, literal, FAULT_OF_SCRIPT));
    return IR_NO_VALUE;
}

static struct ir_value length(struct emitter *e, const struct node *call,
                              const struct ir_value *args)
{
    (void)call;
    return ir_length(&e->b, args[0]);
}

static struct ir_value slice(struct emitter *e, const struct node *call,
                             const struct ir_value *args)
{
    (void)call;
    return ir_slice(&e->b, args[0], args[1], args[2]);
}

static struct ir_value byte_at(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    (void)call;
    return ir_load(&e->b, IR_U8, args[0], args[1]);
}

static struct ir_value narrow(struct emitter *e, const struct node *call,
                              const struct ir_value *args)
{
    int detail = call->builtin->detail;
    return ir_extend(&e->b, args[0], IR_INT_OF(detail & READ_SIZE, !(detail & READ_UNSIGNED)));
}

/* A string's greatest length may follow its address. */
static struct ir_value read_memory(struct emitter *e, const struct node *call,
                                   const struct ir_value *args)
{
    int detail = call->builtin->detail;
    enum ir_space space = detail & READ_USER ? IR_USER : IR_KERNEL;
    struct ir_type type = detail & READ_SIZE
                              ? IR_INT_OF(detail & READ_SIZE, !(detail & READ_UNSIGNED))
                              : emitter_string(e);
    return ir_compute(&e->b, type,
                      (struct ir_insn){.op = IR_READ,
                                       .type = type,
                                       .space = space,
                                       .a = args[0],
                                       .b = args[1],
                                       .target = stap_read_fault(e, call, space, args[0])});
}

const struct builtin stap_core_builtins[] = {
    {"pid", 'l', "", context, IR_CTX_PID, 0},
    {"tid", 'l', "", context, IR_CTX_TID, 0},
    {"ppid", 'l', "", context, IR_CTX_PPID, 0},
    {"uid", 'l', "", context, IR_CTX_UID, 0},
    {"gid", 'l', "", context, IR_CTX_GID, 0},
    {"euid", 'l', "", context, IR_CTX_EUID, 0},
    {"egid", 'l', "", context, IR_CTX_EGID, 0},
    {"cpu", 'l', "", context, IR_CTX_CPU, 0},
    {"execname", 's', "", context, IR_CTX_COMM, 0},
    {"returnval", 'l', "", context, IR_CTX_RESULT, 0},
    {"gettimeofday_ns", 'l', "", context, IR_CTX_WALL_CLOCK, 0},
    {"ktime_get_ns", 'l', "", context, IR_CTX_CLOCK, 0},
    {"probing_32bit_app", 'l', "", context, IR_CTX_COMPAT, 0},
    {"__task", 'l', "", context, IR_CTX_TASK, 0},
    {"__random", 'l', "", context, IR_CTX_RANDOM, 0},
    {"__register", 'l', "l", saved_register, 0, 0},
    {"__argument", 'l', "l", argument, 0, TRAIT_ASKS_ARGUMENTS},
    {"target", 'l', "", fact, FACT_TARGET, 0},
    {"stp_pid", 'l', "", fact, FACT_OWN_PID, 0},
    {"__own_uid", 'l', "", fact, FACT_OWN_UID, 0},
    {"__pid_namespace", 'l', "", fact, FACT_PID_NAMESPACE, 0},
    {"HZ", 'l', "", fact, FACT_HZ, 0},
    {"module_name", 's', "", fact, FACT_MODULE, 0},
    {"pp", 's', "", site_name, SITE_POINT, TRAIT_ASKS_SITE},
    {"pn", 's', "", site_name, SITE_ALIAS, TRAIT_ASKS_SITE},
    {"ppfunc", 's', "", site_name, SITE_FUNCTION, TRAIT_ASKS_SITE},
    {"probefunc", 's', "", site_name, SITE_FUNCTION, TRAIT_ASKS_SITE},
    {"probemod", 's', "", site_name, SITE_MODULE, TRAIT_ASKS_SITE},

    {"exit", 'v', "", stop, false, 0},
    {"__abort", 'v', "", stop, true, 0},
    {"error", 'v', "s", raise_error, 0, 0},

    {"strlen", 'l', "s", length, 0, 0},
    {"__number", 'l', "sl", routine, IR_NUMBER, 0},
    {"__slice", 's', "sll", slice, 0, 0},
    {"__byte", 'l', "sl", byte_at, 0, 0},
    {"__find", 'l', "ssl", routine, IR_FIND, 0},
    {"__span", 'l', "ssl", routine, IR_SPAN, 0},
    {"__break", 'l', "ssl", routine, IR_BREAK, 0},
    {"__character", 's', "l", routine, IR_CHARACTER, 0},
    {"ip_ntop", 's', "l", routine, IR_DOTTED, 0},
    {"__ipv6_text", 's', "ll", routine, IR_WHOLE_GROUPS, 0},
    {"__string_size", 'l', "", fact, FACT_STRING_SIZE, 0},
    {"__int32", 'l', "l", narrow, 4, 0},
    {"__uint32", 'l', "l", narrow, 4 | READ_UNSIGNED, 0},

    {"kernel_char", 'l', "l", read_memory, 1, 0},
    {"kernel_short", 'l', "l", read_memory, 2, 0},
    {"kernel_int", 'l', "l", read_memory, 4, 0},
    {"kernel_long", 'l', "l", read_memory, 8, 0},
    {"kernel_pointer", 'l', "l", read_memory, 8, 0},
    {"__kernel_uint8", 'l', "l", read_memory, READ_UNSIGNED | 1, 0},
    {"__kernel_uint16", 'l', "l", read_memory, READ_UNSIGNED | 2, 0},
    {"__kernel_uint32", 'l', "l", read_memory, READ_UNSIGNED | 4, 0},
    {"kernel_string", 's', "l", read_memory, 0, 0},
    {"kernel_string_n", 's', "ll", read_memory, 0, 0},
    {"user_int8", 'l', "l", read_memory, READ_USER | 1, 0},
    {"user_int16", 'l', "l", read_memory, READ_USER | 2, 0},
    {"user_int32", 'l', "l", read_memory, READ_USER | 4, 0},
    {"user_int64", 'l', "l", read_memory, READ_USER | 8, 0},
    {"user_uint8", 'l', "l", read_memory, READ_USER | READ_UNSIGNED | 1, 0},
    {"user_uint16", 'l', "l", read_memory, READ_USER | READ_UNSIGNED | 2, 0},
    {"user_uint32", 'l', "l", read_memory, READ_USER | READ_UNSIGNED | 4, 0},
    {"user_uint64", 'l', "l", read_memory, READ_USER | 8, 0},
    {"user_string", 's', "l", read_memory, READ_USER, 0},
    {"user_string_n", 's', "ll", read_memory, READ_USER, 0},
    {0},
};

const struct builtin *stap_find_builtin(const struct script *s, const char *name,
                                        int parameter_count)
{
    const struct builtin *const tables[] = {
        stap_prologue_builtins, stap_core_builtins,   stap_host_builtins, stap_name_builtins,
        stap_stack_builtins,    stap_kernel_builtins, stap_file_builtins};
    for (size_t i = s->prologue ? 0 : 1; i < COUNT_OF(tables); i++)
        for (const struct builtin *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0 &&
                (parameter_count < 0 || strlen(row->parameters) == (size_t)parameter_count))
                return row;
    return NULL;
}
