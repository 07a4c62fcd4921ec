/*
 * Tracepoints. A probe has the arguments that the kernel's code passes, and an event the fields
 * that were made of them. An argument is taken from the field of its own name, a task from the
 * field of its id, and the rest by a table.
 */
#include <bpf/btf.h>
#include <fnmatch.h>

#include "base/quantity.h"
#include "probe/kernel_type.h"
#include "probe/recorded.h"
#include "replay/replayer.h"
#include "trace/kernel_terms.h"

enum {
    MOST_ARGUMENTS = 12
};

/* What is made of a field's number. */
enum conversion {
    AS_IT_IS,
    AS_PREEMPTED,
    AS_STATE,
    AS_MAJOR,
    AS_MINOR,
    AS_BYTES,   /* from sectors */
    AS_SUCCESS, /* only 0 is the same on the two scales */
    AS_LAST_THREAD,
};

// clang-format off
static const struct {
    const char *names; /* a pattern */
    uint32_t argument;
    const char *member; /* NULL for the argument itself */
    const char *fields;
    enum conversion conversion;
} ROWS[] = {
    {"sched_switch", 0, NULL, "prev_state", AS_PREEMPTED},
    {"sched_switch", 3, NULL, "prev_state", AS_STATE},
    {"sched_process_exec", 1, NULL, "old_pid|old_tid", AS_IT_IS},
    {"sched_process_exec", 2, "filename", "filename", AS_IT_IS},
    {"sched_process_exit", 1, NULL, "group_dead", AS_IT_IS},
    {"sched_process_exit", 1, NULL, "tid|pid", AS_LAST_THREAD},
    {"page_fault_@(user|kernel)", 1, "ip", "ip", AS_IT_IS},
    {"irq_handler_entry", 1, "name", "name", AS_IT_IS},
    {"softirq_@(raise|entry|exit)", 0, NULL, "vec", AS_IT_IS},
    {"block_rq_@(insert|issue|complete)", 0, "__sector", "sector", AS_IT_IS},
    {"block_rq_@(insert|issue|complete)", 0, "q.disk.major", "dev", AS_MAJOR},
    {"block_rq_@(insert|issue|complete)", 0, "q.disk.first_minor", "dev", AS_MINOR},
    {"block_rq_@(insert|issue)", 0, "__data_len", "bytes", AS_IT_IS},
    {"block_rq_complete", 1, NULL, "error", AS_SUCCESS},
    {"block_rq_complete", 2, NULL, "nr_sector", AS_BYTES},
    {"@(net_dev_queue|netif_receive_skb|netif_rx)", 0, "len", "len", AS_IT_IS},
    {"@(net_dev_queue|netif_receive_skb|netif_rx)", 0, "dev.name", "name", AS_IT_IS},
    {"net_dev_xmit", 2, "name", "name", AS_IT_IS},
    {"net_dev_xmit", 3, NULL, "len", AS_IT_IS},
    {"task_rename", 1, "", "newcomm", AS_IT_IS},
};

/* LTTng has no subsystems, and puts something before some names. */
static const struct {
    const char *start, *subsystem;
    size_t extra;
    const char *instead;
} LTTNG_NAMES[] = {
    {"x86_exceptions_", "exceptions", sizeof("x86_exceptions"), ""},
    {"x86_irq_vectors_", "irq_vectors", sizeof("x86_irq_vectors"), ""},
    {"irq_softirq_", "irq", sizeof("irq"), ""},
    {"timer_hrtimer_", "timer", sizeof("timer"), ""},
    {"timer_itimer_", "timer", sizeof("timer"), ""},
    {"net_if_", "net", sizeof("net_if"), "netif_"},
    {"kmem_k", "kmem", sizeof("kmem"), ""},
    {"kmem_mm_", "kmem", sizeof("kmem"), ""},
    {"power_", "power", sizeof("power"), ""},
};

/* Those that `sonde record` takes by default, which may not have occurred. */
static const char *const DEFAULTS[] = {
    "sched_switch", "sched_waking", "sched_wakeup", "sched_wakeup_new", "sched_migrate_task",
    "sched_process_fork", "sched_process_exec", "sched_process_exit", "sched_process_free",
    "irq_handler_entry", "irq_handler_exit", "irq_softirq_raise", "irq_softirq_entry",
    "irq_softirq_exit", "block_rq_insert", "block_rq_issue", "block_rq_complete",
};
// clang-format on

/* The probe that runs as a thread that has just been switched to. */
#define AFTER_SWITCH "finish_task_switch"

struct tracepoint {
    const char *subsystem, *name; /* NULL if the class is of none */
};

static struct tracepoint from_lttng(struct arena *arena, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(LTTNG_NAMES); i++)
        if (strncmp(name, LTTNG_NAMES[i].start, strlen(LTTNG_NAMES[i].start)) == 0)
            return (struct tracepoint){
                LTTNG_NAMES[i].subsystem,
                arena_printf(arena, "%s%s", LTTNG_NAMES[i].instead, name + LTTNG_NAMES[i].extra)};
    return (struct tracepoint){arena_strndup(arena, name, strcspn(name, "_")), name};
}

static struct tracepoint tracepoint_of(struct arena *arena, const struct event_class *class)
{
    struct call_kind call = call_kind_of(class);
    if (class->role != EVENT_ORDINARY || class->trace->is_of_programs || call.name ||
        is_among(class->facility, "perf ftrace"))
        return (struct tracepoint){0};
    if (!class->trace->is_own && strcmp(class->facility, "kernel") != 0)
        return (struct tracepoint){class->facility, class->name};
    if (call.edge || !is_among(class->facility, "kernel rawtp") ||
        fnmatch("@(lttng|sonde|syscall)_*", class->name, FNM_EXTMATCH) == 0)
        return (struct tracepoint){0};
    return from_lttng(arena, class->name);
}

/* If this machine's types have the tracepoint, its probe comes from there, with its arguments. */
static void offer(struct replay *r, struct tracepoint point)
{
    catalogue_add_subsystem(r->catalogue, point.name, point.subsystem);
    catalogue_add_recorded(r->catalogue,
                           (struct probe){.provider = "rawtp",
                                          .module = point.subsystem,
                                          .name = point.name,
                                          .hook = HOOK_TRACEPOINT,
                                          .symbol = "recorded"},
                           NULL);
}

static bool has_defaults(const struct replay *r)
{
    return r->facts->is_own && replay_class(r, "@(sched_switch|syscall_e*)");
}

void tracepoints_offer(struct replay *r)
{
    static const struct spelled_arg PREVIOUS[] = {{"prev", "struct task_struct *", false}, {0}};
    vec_each(class, &r->classes) {
        struct tracepoint point = tracepoint_of(r->arena, *class);
        if (point.name)
            offer(r, point);
    }
    for (size_t i = 0; has_defaults(r) && i < COUNT_OF(DEFAULTS); i++)
        offer(r, from_lttng(r->arena, DEFAULTS[i]));
    if (replay_class(r, "sched_switch") && !replay_class(r, AFTER_SWITCH "_entry"))
        catalogue_add_recorded(r->catalogue,
                               (struct probe){.provider = "fbt",
                                              .module = "vmlinux",
                                              .function = AFTER_SWITCH,
                                              .name = "entry",
                                              .hook = HOOK_FENTRY,
                                              .symbol = AFTER_SWITCH},
                               PREVIOUS);
}

static bool get_converted(struct replay *r, const struct answer *answer, uint32_t instance,
                          struct datum *out)
{
    struct answer field = answer_field(answer->field);
    if (!answer_get(r, &field, instance, out))
        return false;
    int64_t number = out->number;
    switch ((enum conversion)answer->constant) {
    case AS_PREEMPTED:
        out->number = number >= REPORTED_PREEMPTED;
        return true;
    case AS_STATE:
        out->number = task_state_from(number);
        return true;
    case AS_MAJOR:
        out->number = number >> MINOR_BITS;
        return true;
    case AS_MINOR:
        out->number = number & ((1 << MINOR_BITS) - 1);
        return true;
    case AS_BYTES:
        out->number = ir_arithmetic(IR_SHL, number, SECTOR_BITS);
        return true;
    case AS_SUCCESS:
        return number == 0;
    case AS_LAST_THREAD:
        if (!task_live_threads(r, tasks_find(&r->tasks, (int32_t)number, 0), &number))
            return false;
        out->number = number == 0;
        return true;
    default:
        return true;
    }
}

static bool get_task(struct replay *r, const struct answer *answer, uint32_t instance,
                     struct datum *out)
{
    struct answer field = answer_field(answer->field);
    if (!answer_get(r, &field, instance, out))
        return false;
    out->number = tasks_find(&r->tasks, (int32_t)out->number, r->event->cpu)->index;
    return true;
}

static struct answer answer_task(struct replay *r, int field)
{
    return (struct answer){field == NO_FIELD ? NULL : get_task, field, .object = task_object(r)};
}

/* A request is known by its disk, the answer's constant, and its first sector. */
static bool get_request(struct replay *r, const struct answer *answer, uint32_t instance,
                        struct datum *out)
{
    (void)instance;
    int64_t key[] = {event_field(r->event, (uint32_t)answer->constant).number,
                     event_field(r->event, answer->field).number};
    out->number = (int64_t)(hash_bytes(key, sizeof(*key)) + key[1]);
    return true;
}

static bool points_to(struct kernel_type type, const char *tag)
{
    struct strbuf spelling = {0};
    kernel_type_declare(&spelling, type, "");
    const char *text = strbuf_text(&spelling);
    bool does = strcmp(text + (strncmp(text, "const ", 6) ? 0 : 6), tag) == 0;
    strbuf_free(&spelling);
    return does;
}

/* An argument that is still to be answered. */
struct argument {
    struct replay *r;
    const struct event_class *class;
    const struct probe *probe;
    const struct probe_signature *signature;
    uint32_t index;
};

static struct answer from_task_field(const struct argument *a)
{
    const char *name = a->signature->args[a->index].name;
    int field =
        name ? field_by_names(a->class, arena_printf(a->r->arena, "%s_tid|%s_pid", name, name))
             : NO_FIELD;
    size_t tasks = 0;
    for (uint32_t i = 0; i < a->signature->arg_count; i++)
        tasks += points_to(a->signature->args[i].type, "struct task_struct *");
    return answer_task(a->r, field == NO_FIELD && tasks == 1 ? field_by_names(a->class, "tid|pid")
                                                             : field);
}

/* Each class has its own object for a request, and all have one number. */
static struct answer new_pointer(const struct argument *a)
{
    struct answer pointer = answer_constant(0);
    int disk = field_by_names(a->class, "dev"), sector = field_by_names(a->class, "sector");
    bool is_request = points_to(a->signature->args[a->index].type, "struct request *") &&
                      disk != NO_FIELD && sector != NO_FIELD;
    if (is_request)
        pointer = (struct answer){get_request, sector, .constant = disk};
    pointer.object = object_new(&a->r->memory, (struct object){.has_identity = is_request});
    if (is_request && a->r->memory.request)
        pointer.object->number = a->r->memory.request->number;
    else if (is_request)
        a->r->memory.request = pointer.object;
    return pointer;
}

static struct answer from_table(const struct argument *a)
{
    struct answer whole = {0};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        int field = field_by_names(a->class, ROWS[i].fields);
        if (ROWS[i].argument != a->index || field == NO_FIELD ||
            fnmatch(ROWS[i].names, a->probe->name, FNM_EXTMATCH) != 0)
            continue;
        struct answer answer = {get_converted, field, .constant = ROWS[i].conversion};
        if (!ROWS[i].member)
            return answer;
        if (!*ROWS[i].member)
            return answer_same_instance(text_object(&a->r->memory, answer));
        whole = whole.get ? whole : new_pointer(a);
        object_add(&a->r->memory, whole.object, a->signature->args[a->index].type, ROWS[i].member,
                   answer);
    }
    return whole;
}

static struct answer answer_argument(const struct argument *a)
{
    if (a->index >= a->signature->arg_count)
        return a->probe->is_recorded ? (struct answer){0} : answer_constant(0);
    const struct probe_arg *arg = &a->signature->args[a->index];
    if (strcmp(a->class->facility, "rawtp") == 0)
        return answer_whole_field(a->r, a->class,
                                  a->index < a->class->field_count ? (int)a->index : NO_FIELD);
    if (points_to(arg->type, "struct task_struct *"))
        return from_task_field(a);
    struct answer answer = from_table(a);
    return answer.get ? answer
                      : answer_whole_field(a->r, a->class, field_by_names(a->class, arg->name));
}

static void bind_tracepoint(struct replay *r, struct wanted *wanted,
                            const struct event_class *class)
{
    supply_list *supplies = supplies_of_class(r, class);
    struct argument a = {r, class, wanted->probe, catalogue_signature(r->catalogue, wanted->probe),
                         0};
    for (; a.index < MOST_ARGUMENTS; a.index++)
        supply_add(r, supplies, IR_CTX_ARG, a.index, answer_argument(&a));
    replay_bind(r, class, wanted, (struct binding){.supplies = supplies});
}

static void bind_after_switch(struct replay *r, struct wanted *wanted)
{
    const struct event_class *class = replay_class(r, "sched_switch");
    supply_list *supplies = arena_new(r->arena, supply_list);
    supply_add(r, supplies, IR_CTX_ARG, 0,
               answer_task(r, field_by_names(class, "prev_tid|prev_pid")));
    replay_bind(r, class, wanted, (struct binding){.supplies = supplies, .is_after_switch = true});
}

void tracepoints_bind(struct replay *r)
{
    struct dict classes = {0};
    vec_each(class, &r->classes) {
        const char *name = tracepoint_of(r->arena, *class).name;
        /* Of a default that was also named with -e, the event with more in it. */
        if (name && !(dict_get(&classes, name) && strcmp((*class)->facility, "rawtp") == 0))
            dict_set(r->arena, &classes, name, (void *)*class);
    }
    vec_each(each, &r->wanted) {
        struct wanted *wanted = *each;
        const struct probe *probe = wanted->probe;
        if (probe->hook == HOOK_TRACEPOINT && dict_get(&classes, probe->name))
            bind_tracepoint(r, wanted, dict_get(&classes, probe->name));
        else if (probe->hook == HOOK_TRACEPOINT)
            wanted->is_bound = true;
        else if (probe->is_recorded && strcmp(probe->symbol, AFTER_SWITCH) == 0)
            bind_after_switch(r, wanted);
    }
}
