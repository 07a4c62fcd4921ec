/* The variables that describe a firing: its probe, its thread and its time. */
#include "base/clock.h"
#include "ir/routines.h"
#include "lang/d/builtin/builtin.h"
#include "lang/d/foreign.h"
#include "probe/recorded.h"
#include "probe/user_late.h"

static struct ir_value lower_context(struct d_lowering *l, const struct d_expr *call,
                                     const struct ir_value *args)
{
    struct ir_value value =
        ir_context(&l->b, call->builtin->detail, call->list.count ? args[0].constant : 0);
    return call->type->kind == D_STRING ? d_fit_string(l, value) : value;
}

static struct ir_value lower_id(struct d_lowering *l, const struct d_expr *call,
                                const struct ir_value *args)
{
    (void)call, (void)args;
    return l->instance->probes.count == 1 ? ir_const(l->probe->id)
                                          : ir_context(&l->b, IR_CTX_PROBE, 0);
}

/* It tells apart each clause on each probe. */
static struct ir_value lower_epid(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    struct ir_value high = ir_op(&l->b, lower_id(l, call, args), IR_SHL, ir_const(32));
    return ir_op(&l->b, high, IR_OR, ir_const(l->instance->clause->number));
}

/* A clause sees one time throughout, and pays for the clock only on the paths that need it. */
static struct ir_value lower_timestamp(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct d_clock *read = &l->timestamp;
    (void)call, (void)args;
    if (read->is_certain)
        return read->time;
    ir_label done = read->time.form == IR_NONE ? 0 : ir_if(b, read->time, IR_EQ, ir_const(0));
    if (!done)
        read->time = ir_local(b, IR_I64);
    ir_add(b, (struct ir_insn){.op = IR_CONTEXT, .dst = read->time, .context = IR_CTX_CLOCK});
    if (done)
        ir_place(b, done);
    read->is_certain = !l->branches;
    return read->time;
}

/* One table serves all clauses, so that a key picked from it can travel as the probe's id. */
static const struct ir_table *names_table(struct d_unit *unit, enum d_field field)
{
    struct d_compiler *c = unit->c;
    if (unit->names[field])
        return unit->names[field];
    struct ir_table *table = arena_new(c->arena, struct ir_table);
    uint32_t room = catalogue_count(c->request->catalogue) + 1;
    struct datum *items = arena_array(c->arena, struct datum, room);
    *table = (struct ir_table){.type = IR_STRING_OF(1), .items = items, .name_part = field};
    vec_push(c->arena, &unit->program->name_tables, table);
    vec_each(instance, unit->instances) {
        vec_each(probe, &(*instance)->probes) {
            const char *name = probe_name_part(*probe, field);
            items[(*probe)->id] = (struct datum){.bytes = name, .length = strlen(name)};
            if (strlen(name) >= table->type.size)
                table->type.size = strlen(name) + 1;
            if (user_is_spare(*probe) && table->type.size < USER_LATE_NAME_SIZE)
                table->type.size = USER_LATE_NAME_SIZE;
            if ((*probe)->id >= table->count)
                table->count = (*probe)->id + 1;
        }
    }
    return unit->names[field] = table;
}

static struct ir_value listed_name(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    enum d_field field = call->builtin->detail;
    const char *first = probe_name_part(l->probe, field);
    vec_each(probe, &l->instance->probes)
        if (user_is_spare(*probe) || strcmp(probe_name_part(*probe, field), first) != 0)
            return d_fit_string(
                l, ir_pick(&l->b, names_table(l->unit, field), lower_id(l, call, args)));
    return d_fit_string(l, ir_text(first));
}

/* To a script, a provider in every process is one in each. */
static struct ir_value lower_name(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    struct ir_value name = listed_name(l, call, args);
    if (call->builtin->detail != D_PROVIDER || !user_is_for_any_process(l->probe))
        return name;
    struct ir_value pid = ir_context(&l->b, IR_CTX_PID, 0);
    return d_fit_string(l, ir_join(&l->b, name, ir_call_routine(&l->b, IR_DECIMAL, &pid)));
}

static struct ir_value lower_errno(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    (void)call, (void)args;
    if (l->probe->hook != HOOK_SYSCALL_RETURN)
        return ir_const(0);
    struct ir_value negated = ir_op(b, ir_const(0), IR_SUB, ir_context(b, IR_CTX_RESULT, 0));
    return ir_op(b, negated, IR_MUL, ir_test(b, negated, IR_ULE, ir_const(D_MAX_ERRNO)));
}

/* Where the registers of the probe are the program's own. */
static struct ir_value lower_user_register(struct d_lowering *l, const struct d_expr *call,
                                           const struct ir_value *args)
{
    enum probe_hook hook = l->probe->hook;
    if (!hook_is_user(hook) && hook != HOOK_SYSCALL_ENTRY && hook != HOOK_SYSCALL_RETURN)
        d_fail(l->c, call->span, NULL, "sonde has uregs only in system calls and user programs");
    return ir_context(&l->b, IR_CTX_REGISTER, args[0].constant);
}

static struct d_expr *check_argument(struct d_checker *k, struct d_expr *call)
{
    const struct d_clause *clause = k->instance->clause;
    bool is_typed = call->list.count;
    int64_t index = is_typed ? call->list.items[0]->number : call->builtin->detail;
    const char *foreign = is_typed ? d_foreign_arguments(clause, k->probe) : NULL;
    if (foreign) {
        const char *name = arena_printf(k->c->arena, "%s%ld", foreign, index);
        struct d_expr *view = d_use_library(k, call->span, name, (d_exprs){0});
        return view ? view
                    : d_reject(k, call->span, "D_ARGS_IDX", "Linux has nothing like this argument");
    }
    uint64_t actual = (uint64_t)index + d_skipped_arguments(k->c, clause, k->probe);
    struct d_expr *argument = is_typed ? d_typed_argument(k, call->span, actual)
                                       : d_raw_argument(k, call->span, (int64_t)actual);
    if (k->probe && k->probe->hook == HOOK_SYSCALL_ENTRY && (uint64_t)index < 2)
        argument->may |= index ? D_MAY_BE_ARG1 : D_MAY_BE_ARG0;
    return argument;
}

static struct d_expr *check_register(struct d_checker *k, struct d_expr *call)
{
    enum {
        MOST_REGISTERS = 34
    };
    if ((uint64_t)call->list.items[0]->number >= MOST_REGISTERS)
        return d_reject(k, call->span, "D_REGS_IDX", "there is no such register");
    return call;
}

static struct d_expr *check_thread(struct d_checker *k, struct d_expr *call)
{
    static const struct d_type task = {
        .kind = D_STRUCT, .name = "struct", .tag = "task_struct", .state = D_FORWARD};
    struct d_compiler *c = k->c;
    if (!dict_get(&c->library.tags, "struct task_struct"))
        dict_set(c->arena, &c->library.tags, "struct task_struct", d_type_new(c, task));
    call->type = d_pointer_to(c, dict_get(&c->library.tags, "struct task_struct"));
    return call;
}

static struct d_expr *check_hertz(struct d_checker *k, struct d_expr *call)
{
    return d_constant(k, call->span, &d_int,
                      catalogue_number(k->c->request->catalogue, "hz", jiffies_per_second()));
}

#define CONTEXT(which) .detail = IR_CTX_##which, .lower = lower_context
#define ARGUMENT(n)                                                        \
    {                                                                      \
        "arg" #n, D_PLAIN, &d_long, .detail = (n), .check = check_argument \
    }

/* A traced program chooses the names of its own probes. */
#define PROBE_NAME(part) .may = D_MAY_BE_TRACED, .detail = D_##part, .lower = lower_name

const struct d_builtin d_context_builtins[] = {
    ARGUMENT(0),
    ARGUMENT(1),
    ARGUMENT(2),
    ARGUMENT(3),
    ARGUMENT(4),
    ARGUMENT(5),
    ARGUMENT(6),
    ARGUMENT(7),
    ARGUMENT(8),
    ARGUMENT(9),
    {"args", D_INDEXED, &d_long, {D_LITERAL}, .check = check_argument},
    {"errno", D_PLAIN, &d_int, .lower = lower_errno},
    {"regs", D_INDEXED, &d_ulong, {D_LITERAL}, .check = check_register, CONTEXT(REGISTER)},
    {"uregs",
     D_INDEXED,
     &d_ulong,
     {D_LITERAL},
     .lower = lower_user_register,
     .check = check_register},

    {"id", D_PLAIN, &d_uint, .lower = lower_id},
    {"epid", D_PLAIN, &d_ulong, .lower = lower_epid},
    {"probeprov", D_PLAIN, D_A_STRING, PROBE_NAME(PROVIDER)},
    {"probemod", D_PLAIN, D_A_STRING, PROBE_NAME(MODULE)},
    {"probefunc", D_PLAIN, D_A_STRING, PROBE_NAME(FUNCTION)},
    {"probename", D_PLAIN, D_A_STRING, PROBE_NAME(NAME)},

    {"curthread", D_PLAIN, &d_void_pointer, .check = check_thread, CONTEXT(TASK)},
    {"execname", D_PLAIN, D_A_STRING, .may = D_MAY_BE_TRACED, CONTEXT(COMM)},
    {"pid", D_PLAIN, &d_int, CONTEXT(PID)},
    {"ppid", D_PLAIN, &d_int, CONTEXT(PPID)},
    {"tid", D_PLAIN, &d_int, CONTEXT(TID)},
    {"uid", D_PLAIN, &d_uint, CONTEXT(UID)},
    {"gid", D_PLAIN, &d_uint, CONTEXT(GID)},
    {"cpu", D_PLAIN, &d_int, CONTEXT(CPU)},

    {"timestamp", D_PLAIN, &d_ulong, .lower = lower_timestamp},
    {"walltimestamp", D_PLAIN, &d_long, CONTEXT(WALL_CLOCK)},
    {"__hz", D_PLAIN, &d_int, .check = check_hertz},
    {"rand", D_CALLED, &d_uint, CONTEXT(RANDOM)},
    {0},
};
