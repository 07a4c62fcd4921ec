/* Scheduling, processes, faults, interrupts and block I/O, under LTTng's names. */
#include <fnmatch.h>
#include <sys/sysinfo.h>

#include "record/fields.h"
#include "trace/kernel_terms.h"

/* What is made of the value at a field's path. */
enum reading {
    AS_IT_IS,
    AS_ADDRESS,
    AS_TID, /* of a task, in sonde's pid namespace */
    AS_PID,
    AS_PRIORITY,  /* from the kernel's scale to LTTng's */
    AS_STATE,     /* of a task that is switched out; argument 0 says whether it was preempted */
    AS_DEVICE,    /* of a disk */
    AS_SECTORS,   /* from bytes */
    AS_RWBS,      /* from a request's flags */
    AS_INTERRUPT, /* the one that this CPU is in, or "" */
};

/* Which events are recorded when only some processes are followed. */
enum owner {
    RUNNING_THREAD,
    TASK,        /* the one at `task` */
    EITHER_TASK, /* that, or the running thread */
    OWN_REQUEST, /* the running thread, or whoever made the block request in argument 0 */
};

/* What a clause does besides recording. */
enum duty {
    NO_DUTY,
    FOLLOW_CHILD,
    FORGET_TASK,
    TELL_NAME,
    FORGET_REQUEST,
    ENTER_IRQ,
    LEAVE_IRQ,
    ENTER_SOFTIRQ,
    LEAVE_SOFTIRQ
};

struct field_source {
    const char *name, *path;
    enum reading reading;
};

struct tracepoint {
    const char *name;   /* a pattern; a kernel that has none such is passed over */
    const char *prefix; /* that LTTng puts before the name */
    enum owner owner;
    const char *task;
    enum duty duty;
    bool has_stacks;
    struct field_source fields[8];
};

// clang-format off
#define TASK_FIELDS(prefix, task)                                                                  \
    {prefix "comm", task ".comm"}, {prefix "tid", task, AS_TID}, {prefix "prio", task ".prio", AS_PRIORITY}
#define WAKEUP_FIELDS TASK_FIELDS("", "0"), {"target_cpu", "0.thread_info.cpu"}
#define REQUEST_FIELDS                                                                             \
    {"dev", "0.q.disk", AS_DEVICE}, {"sector", "0.__sector"}, {"rwbs", "0.cmd_flags", AS_RWBS}
#define NEW_REQUEST_FIELDS REQUEST_FIELDS,                                                         \
    {"nr_sector", "0.__data_len", AS_SECTORS}, {"bytes", "0.__data_len"}
#define VECTORS(end) "@(local_timer|reschedule|call_function|call_function_single|irq_work)_" end

static const struct tracepoint TRACEPOINTS[] = {
    {"sched_process_fork", "", TASK, "0", FOLLOW_CHILD, .fields = {
        {"parent_comm", "0.comm"}, {"parent_tid", "0", AS_TID}, {"parent_pid", "0", AS_PID},
        {"child_comm", "1.comm"}, {"child_tid", "1", AS_TID}, {"child_pid", "1", AS_PID}}},
    {"sched_process_free", "", TASK, "0", FORGET_TASK, .fields = {TASK_FIELDS("", "0")}},
    {"sched_process_exec", "", .fields = {{"filename", "2.filename"}, {"tid", "0", AS_TID}, {"old_tid", "1"}}},
    {"sched_process_exit", "", .fields = {TASK_FIELDS("", "0")}},
    {"task_rename", "", TASK, "0", TELL_NAME, .fields = {
        {"tid", "0", AS_TID}, {"oldcomm", "0.comm"}, {"newcomm", "1"}}},
    {"sched_switch", "", EITHER_TASK, "2", .has_stacks = true, .fields = {
        TASK_FIELDS("prev_", "1"), {"prev_state", "3", AS_STATE}, TASK_FIELDS("next_", "2")}},
    {"sched_waking", "", TASK, "0", .fields = {WAKEUP_FIELDS, {"interrupt", "0", AS_INTERRUPT}}},
    {"sched_wakeup?(_new)", "", TASK, "0", .fields = {WAKEUP_FIELDS}},
    {"sched_migrate_task", "", TASK, "0", .fields = {
        TASK_FIELDS("", "0"), {"orig_cpu", "0.thread_info.cpu"}, {"dest_cpu", "1"}}},
    {"page_fault_@(user|kernel)", "x86_exceptions_", .has_stacks = true, .fields = {
        {"address", "0", AS_ADDRESS}, {"ip", "1.ip", AS_ADDRESS}, {"error_code", "2", AS_ADDRESS}}},
    {"irq_handler_entry", "", .duty = ENTER_IRQ, .fields = {{"irq", "0"}, {"name", "1.name"}}},
    {"irq_handler_exit", "", .duty = LEAVE_IRQ, .fields = {{"irq", "0"}, {"ret", "2"}}},
    {VECTORS("entry"), "x86_irq_vectors_", .duty = ENTER_IRQ, .fields = {{"vector", "0"}}},
    {VECTORS("exit"), "x86_irq_vectors_", .duty = LEAVE_IRQ, .fields = {{"vector", "0"}}},
    {"softirq_raise", "irq_", .fields = {{"vec", "0"}}},
    {"softirq_entry", "irq_", .duty = ENTER_SOFTIRQ, .fields = {{"vec", "0"}}},
    {"softirq_exit", "irq_", .duty = LEAVE_SOFTIRQ, .fields = {{"vec", "0"}}},
    {"block_rq_@(insert|issue)", "", OWN_REQUEST, .fields = {NEW_REQUEST_FIELDS}},
    {"block_rq_complete", "", OWN_REQUEST, .duty = FORGET_REQUEST, .fields = {
        REQUEST_FIELDS, {"nr_sector", "2", AS_SECTORS}, {"error", "1"}}},
};
// clang-format on

enum {
    CPU_ROOM = 64,
    MAX_CPUS = 1024,
    IN_IRQ_AT = 0,
    IN_SOFTIRQ_AT = 1
};

struct builder {
    struct clause c;
    const struct tracepoint *row;
    const struct probe *probe;
    struct ir_var *requests;
    /* For each CPU, an index into `interrupt_names` for a hardware interrupt, and one for a soft.
     */
    struct ir_var *interrupts;
    struct ir_table *interrupt_names;
};

static struct ir_value number_at(struct builder *t, const char *path, const char *more)
{
    return typed_number(&t->c,
                        typed_at(&t->c, t->probe, arena_printf(t->c.r->arena, "%s%s", path, more)));
}

static struct ir_value id_of(struct builder *t, const char *task, enum reading reading)
{
    struct ir_value address = number_at(t, task, reading == AS_PID ? ".group_leader" : "");
    return ir_compute(&t->c.b, IR_I64,
                      (struct ir_insn){IR_CONTEXT, .a = address, .context = IR_CTX_ID_OF});
}

/* As LTTng reports it: 256 if preempted, 16 if dead, 128 if idle, else the low bits. */
static struct ir_value reported_state(struct builder *t, struct ir_value state)
{
    struct ir_builder *b = &t->c.b;
    struct ir_value reported = ir_copy_of(b, ir_const(256));
    ir_label done = ir_if(b, number_at(t, "0", ""), IR_EQ, ir_const(0));
    ir_move(b, reported, ir_const(16));
    ir_branch(b, ir_op(b, state, IR_AND, ir_const(TASK_DEAD)), IR_NE, ir_const(0), done);
    ir_move(b, reported, ir_const(128));
    ir_branch(b, ir_op(b, state, IR_AND, ir_const(TASK_IDLE)), IR_EQ, ir_const(TASK_IDLE), done);
    ir_move(b, reported, ir_op(b, state, IR_AND, ir_const(0x7f)));
    ir_place(b, done);
    return reported;
}

static struct ir_value cpu_offset(struct builder *t, int which)
{
    struct ir_builder *b = &t->c.b;
    return ir_op(b, ir_op(b, ir_context(b, IR_CTX_CPU, 0), IR_MUL, ir_const(CPU_ROOM)), IR_ADD,
                 ir_const(which));
}

static struct ir_value present_interrupt(struct builder *t)
{
    struct ir_builder *b = &t->c.b;
    struct ir_insn load = {IR_LOAD, .var = t->interrupts, .type = IR_U8};
    load.b = cpu_offset(t, IN_IRQ_AT);
    struct ir_value index = ir_compute(b, IR_U8, load);
    ir_label hard = ir_if(b, index, IR_EQ, ir_const(0));
    load.b = cpu_offset(t, IN_SOFTIRQ_AT);
    ir_move(b, index, ir_compute(b, IR_U8, load));
    ir_place(b, hard);
    return ir_pick(b, t->interrupt_names, index);
}

static struct ir_value worked_out(struct builder *t, const struct field_source *source)
{
    /* LTTng's flags for the kernel's operations: read, write, flush, discard. */
    static const struct datum RWBS[] = {
        {.number = 4}, {.number = 1}, {.number = 128}, {.number = 2}};
    static const struct ir_table RWBS_TABLE = {{IR_INT, .size = 4}, COUNT_OF(RWBS), .items = RWBS};
    enum {
        REALTIME_PRIORITIES = 100
    };
    struct ir_builder *b = &t->c.b;
    struct ir_value value =
        number_at(t, source->path, source->reading == AS_DEVICE ? ".major" : "");
    switch (source->reading) {
    case AS_TID:
    case AS_PID:
        return id_of(t, source->path, source->reading);
    case AS_PRIORITY:
        return ir_op(b, value, IR_SUB, ir_const(REALTIME_PRIORITIES));
    case AS_STATE:
        return reported_state(t, value);
    case AS_DEVICE:
        value = ir_op(b, value, IR_SHL, ir_const(MINOR_BITS));
        return ir_op(b, value, IR_OR, number_at(t, source->path, ".first_minor"));
    case AS_SECTORS:
        return ir_op(b, value, IR_SHR, ir_const(SECTOR_BITS));
    case AS_RWBS:
        return ir_pick(b, &RWBS_TABLE, ir_op(b, value, IR_AND, ir_const(0xff)));
    case AS_INTERRUPT:
        return present_interrupt(t);
    default:
        return value;
    }
}

static struct written_field add_field(struct builder *t, const struct field_source *source)
{
    if (source->reading == AS_IT_IS)
        return typed_field(&t->c, typed_at(&t->c, t->probe, source->path), source->name, IR_KERNEL);
    clause_add(&t->c, worked_out(t, source));
    bool is_address = source->reading == AS_ADDRESS;
    return (struct written_field){source->name,
                                  source->reading == AS_INTERRUPT ? WRITTEN_TEXT : WRITTEN_INTEGER,
                                  is_address ? 8 : 4, !is_address, is_address};
}

static struct ir_value kind_of_irq(struct builder *t)
{
    struct ir_builder *b = &t->c.b;
    struct ir_value kind = ir_copy_of(b, ir_const(AN_IRQ));
#ifdef __aarch64__
    ir_label done = ir_label_new(b);
    struct ir_value name =
        ir_compute(b, IR_STRING_OF(16),
                   (struct ir_insn){IR_READ, done, .a = number_at(t, "1.name", ""),
                                    .b = ir_const(15), .space = IR_KERNEL});
    for (int i = A_TIMER; i <= ANOTHER_CPU; i++) {
        ir_label other = ir_if(b, name, IR_EQ, ir_text(interrupt_handlers[i]));
        ir_move(b, kind, ir_const(i));
        ir_place(b, other);
    }
    ir_place(b, done);
#endif
    return kind;
}

static void note_interrupt(struct builder *t)
{
    enum duty duty = t->row->duty;
    struct ir_insn store = {IR_STORE, .var = t->interrupts, .type = IR_U8, .a = ir_const(0)};
    if (duty == ENTER_IRQ && !*t->row->prefix)
        store.a = kind_of_irq(t);
    else if (duty == ENTER_IRQ)
        store.a = ir_const(interrupt_of_vector(t->probe->name));
    else if (duty == ENTER_SOFTIRQ)
        store.a = ir_op(&t->c.b, number_at(t, "0", ""), IR_ADD, ir_const(FIRST_SOFTIRQ));
    store.b = cpu_offset(t, duty == ENTER_IRQ || duty == LEAVE_IRQ ? IN_IRQ_AT : IN_SOFTIRQ_AT);
    ir_add(&t->c.b, store);
}

/* Leaves the clause unless the event is of a followed process, and keeps track of which those are.
 */
static void follow(struct builder *t)
{
    struct clause *c = &t->c;
    struct ir_builder *b = &c->b;
    const struct tracepoint *row = t->row;
    ir_label followed = ir_label_new(b);
    struct ir_value key = number_at(t, "0", "");
    if (row->owner != TASK && row->duty != FORGET_REQUEST)
        clause_if_followed(c, ir_context(b, IR_CTX_PID, 0), followed);
    if (row->owner == OWN_REQUEST)
        ir_branch(b, ir_get(b, t->requests, &key), IR_NE, ir_const(0), followed);
    else if (row->task)
        clause_if_followed(c, id_of(t, row->task, AS_PID), followed);
    ir_jump(b, c->done);
    ir_place(b, followed);

    if (row->owner == OWN_REQUEST)
        ir_set(b, t->requests, &key, ir_const(row->duty != FORGET_REQUEST));
    if (row->duty == FOLLOW_CHILD || row->duty == FORGET_TASK) {
        key = id_of(t, row->duty == FOLLOW_CHILD ? "1" : "0",
                    row->duty == FOLLOW_CHILD ? AS_PID : AS_TID);
        ir_set(b, c->r->followed, &key, ir_const(row->duty == FOLLOW_CHILD));
    }
}

static void emit_event(struct builder *t, struct recorder *r)
{
    const struct tracepoint *row = t->row;
    field_list fields = {0};
    for (const struct field_source *source = row->fields;
         source < row->fields + COUNT_OF(row->fields) && source->name; source++) {
        struct written_field field = add_field(t, source);
        vec_push(r->arena, &fields, field);
    }
    bool with_stacks = row->has_stacks && r->options->with_stacks;
    const char *name = arena_printf(r->arena, "%s%s", row->prefix, t->probe->name);
    clause_emit(&t->c, plain_action(r, name, fields, with_stacks), with_stacks);
}

static void add_tracepoint(struct builder *t, struct recorder *r)
{
    const struct tracepoint *row = t->row;
    t->c = clause_begin(r, t->probe->name);
    if (row->duty >= ENTER_IRQ)
        note_interrupt(t);
    if (!r->options->whole_system)
        follow(t);
    if (!r->options->locks)
        emit_event(t, r);
    clause_end(&t->c, &t->probe, 1);
}

static struct ir_table *make_interrupt_names(struct arena *arena)
{
    struct datum *items = arena_array(arena, struct datum, INTERRUPT_KINDS);
    for (size_t i = 0; i < INTERRUPT_KINDS; i++)
        items[i] = (struct datum){0, interrupt_names[i], strlen(interrupt_names[i])};
    struct ir_table table = {IR_STRING_OF(sizeof("IRQ_POLL softirq")), INTERRUPT_KINDS,
                             .items = items};
    return arena_copy(arena, &table, sizeof(table));
}

void add_tracepoints(struct recorder *r)
{
    probe_list all = {0};
    if (catalogue_match(r->catalogue, (struct probe_pattern){.provider = "rawtp"}, &all, r->error) <
        0)
        return;
    uint32_t cpu_count = get_nprocs_conf() < MAX_CPUS ? get_nprocs_conf() : MAX_CPUS;
    struct builder t = {.interrupt_names = make_interrupt_names(r->arena)};
    t.requests = ir_var_new(r->program, (struct ir_var){.name = "the requests under way",
                                                        .type = IR_I64,
                                                        .keys = &IR_U64,
                                                        .key_count = 1,
                                                        .limit = 16384,
                                                        .zero_deletes = true});
    t.interrupts =
        ir_var_new(r->program, (struct ir_var){.name = "interrupts",
                                               .type = IR_BYTES_OF(CPU_ROOM * cpu_count)});
    for (t.row = TRACEPOINTS; t.row < TRACEPOINTS + COUNT_OF(TRACEPOINTS); t.row++) {
        bool is_needed = r->options->with_defaults || t.row->duty == FOLLOW_CHILD ||
                         t.row->duty == FORGET_TASK ||
                         (t.row->duty == TELL_NAME && !r->options->locks);
        for (size_t i = 0; is_needed && i < all.count; i++)
            if (fnmatch(t.row->name, (t.probe = all.items[i])->name, FNM_EXTMATCH) == 0)
                add_tracepoint(&t, r);
    }
}
