#include "report/perfetto.h"

#include <fnmatch.h>

#include "report/dump.h"
#include "report/protobuf.h"
#include "report/text.h"

/* The numbers of fields, from Perfetto's protos/perfetto/trace/perfetto_trace.proto. */
// clang-format off
enum { TRACE_PACKET = 1 };
enum { PACKET_FTRACE = 1, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_TRACK = 60 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23 };
enum { ANNOTATION_INTEGER = 4, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2 };
enum { FTRACE_TIME = 1, FTRACE_TID = 2, FTRACE_SWITCH = 4, FTRACE_WAKING = 20 };
enum { SWITCH_PREV_NAME = 1, SWITCH_PREV_TID = 2, SWITCH_PREV_STATE = 4, SWITCH_NEXT_NAME = 5, SWITCH_NEXT_TID = 6 };
enum { WAKING_NAME = 1, WAKING_TID = 2 };

enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3 };
/* Those of the kernel's states that all its versions number alike. */
enum { STATE_RUNNABLE = 0, STATE_ASLEEP = 1, STATE_DEEP = 2, STATE_DEAD = 16 };
// clang-format on

/* A thread's track goes by its process's id and its own. These bits set the others apart. */
#define PROCESS_TRACK (UINT64_C(1) << 31)
#define CPU_TRACK (UINT64_C(1) << 63)

/* What has been said of each. */
struct cpu_track {
    bool is_described;
    const struct thread *thread; /* NULL if it is idle, or runs a thread that is not tracked */
    uint32_t depth;              /* of interrupts */
    int64_t last_ns;
};

struct thread_track {
    int32_t pid;
    char name[COMM_SIZE];
};

struct instant_class {
    bool is_bound;
    const char *name; /* NULL if its events become something better than instants */
};

/* Messages that are open, from the packet inwards. */
struct nest {
    size_t starts[4];
    int depth;
};

static void enter(struct strbuf *out, struct nest *nest, uint32_t field)
{
    nest->starts[nest->depth++] = proto_open(out, field);
}

static void leave(struct strbuf *out, struct nest *nest)
{
    while (nest->depth)
        proto_close(out, nest->starts[--nest->depth]);
}

/* A string must be UTF-8. */
static void add_text(struct strbuf *out, uint32_t field, const char *text)
{
    size_t start = proto_open(out, field);
    text_escaped(out, text, strlen(text));
    proto_close(out, start);
}

static struct nest open_packet(struct strbuf *out, int64_t time_ns, uint32_t content)
{
    struct nest nest = {0};
    enter(out, &nest, TRACE_PACKET);
    if (content != PACKET_FTRACE)
        proto_number(out, PACKET_TIME, time_ns);
    proto_number(out, PACKET_SEQUENCE, 1);
    enter(out, &nest, content);
    return nest;
}

static struct nest open_track(struct perfetto *p, uint64_t uuid)
{
    struct nest nest = open_packet(p->out, p->system->now_ns, PACKET_TRACK);
    proto_number(p->out, TRACK_UUID, (int64_t)uuid);
    return nest;
}

static void describe_process(struct perfetto *p, int32_t pid, const char *name)
{
    struct nest nest = open_track(p, (uint64_t)(uint32_t)pid << 32 | PROCESS_TRACK);
    enter(p->out, &nest, TRACK_PROCESS);
    proto_number(p->out, PROCESS_PID, pid);
    add_text(p->out, PROCESS_NAME, name);
    leave(p->out, &nest);
}

/* Describes the track if it is new, or has a new name. */
static uint64_t thread_track(struct perfetto *p, const struct thread *thread)
{
    int32_t pid = thread->process->pid;
    uint64_t uuid = (uint64_t)(uint32_t)pid << 32 | (uint32_t)thread->tid;
    while (p->threads.count <= thread->serial)
        vec_push(&p->arena, &p->threads, (struct thread_track){.pid = UNKNOWN_ID});
    struct thread_track *track = &p->threads.items[thread->serial];
    if (track->pid == pid && memcmp(track->name, thread->name, COMM_SIZE) == 0)
        return uuid;
    track->pid = pid;
    memcpy(track->name, thread->name, COMM_SIZE);
    if (thread->process->leader)
        describe_process(p, pid, thread->process->leader->name);
    struct nest nest = open_track(p, uuid);
    enter(p->out, &nest, TRACK_THREAD);
    proto_number(p->out, THREAD_PID, pid);
    proto_number(p->out, THREAD_TID, thread->tid);
    add_text(p->out, THREAD_NAME, thread->name);
    leave(p->out, &nest);
    return uuid;
}

static struct cpu_track *cpu_at(struct perfetto *p, uint32_t cpu)
{
    while (p->cpus.count <= cpu)
        vec_push(&p->arena, &p->cpus, (struct cpu_track){0});
    return &p->cpus.items[cpu];
}

/* For interrupts, losses, and events that are of no thread. */
static uint64_t cpu_track(struct perfetto *p, uint32_t cpu)
{
    if (!cpu_at(p, cpu)->is_described) {
        struct nest nest = open_track(p, CPU_TRACK | cpu);
        add_text(p->out, TRACK_NAME, arena_printf(&p->arena, "CPU %u events", cpu));
        leave(p->out, &nest);
        cpu_at(p, cpu)->is_described = true;
    }
    return CPU_TRACK | cpu;
}

static struct nest open_event(struct perfetto *p, uint64_t track, int64_t time_ns,
                              enum event_type type, const char *name)
{
    struct nest nest = open_packet(p->out, time_ns, PACKET_EVENT);
    proto_number(p->out, EVENT_TYPE, type);
    proto_number(p->out, EVENT_TRACK, (int64_t)track);
    if (name)
        add_text(p->out, EVENT_NAME, name);
    return nest;
}

/* Leaves the slice's beginning, and ends it now. */
static void end_slice(struct perfetto *p, uint64_t track, struct nest *beginning)
{
    leave(p->out, beginning);
    struct nest nest = open_event(p, track, p->system->now_ns, SLICE_END, NULL);
    leave(p->out, &nest);
}

static void annotate_number(struct strbuf *out, const char *name, int64_t number)
{
    size_t start = proto_open(out, EVENT_ANNOTATION);
    add_text(out, ANNOTATION_NAME, name);
    proto_number(out, ANNOTATION_INTEGER, number);
    proto_close(out, start);
}

static void annotate_text(struct strbuf *out, const char *name, const char *text)
{
    if (!text)
        return;
    size_t start = proto_open(out, EVENT_ANNOTATION);
    add_text(out, ANNOTATION_NAME, name);
    add_text(out, ANNOTATION_TEXT, text);
    proto_close(out, start);
}

/* As `sonde dump` prints it, unless it is a plain number or text. */
static void annotate_value(struct strbuf *out, const char *name, struct value value)
{
    const struct field_type *type = value.type;
    if (type->kind == FIELD_INTEGER && !type->is_hex && !type->label_count &&
        (type->is_signed || value.number >= 0)) {
        annotate_number(out, name, value.number);
        return;
    }
    struct nest nest = {0};
    enter(out, &nest, EVENT_ANNOTATION);
    add_text(out, ANNOTATION_NAME, name);
    enter(out, &nest, ANNOTATION_TEXT);
    if (type->kind == FIELD_TEXT)
        text_escaped(out, value.bytes, value.count);
    else
        dump_value(out, value, false);
    leave(out, &nest);
}

/* Whether what lasted from then until now is wanted. */
static bool is_in_window(const struct perfetto *p, int64_t from_ns)
{
    return p->system->now_ns >= p->window.begin_ns && from_ns <= p->window.end_ns;
}

static struct nest open_ftrace(struct perfetto *p, uint32_t cpu, const struct thread *current,
                               uint32_t content)
{
    struct nest nest = open_packet(p->out, 0, PACKET_FTRACE);
    proto_number(p->out, BUNDLE_CPU, cpu);
    enter(p->out, &nest, BUNDLE_EVENT);
    proto_number(p->out, FTRACE_TIME, p->system->now_ns);
    proto_number(p->out, FTRACE_TID, current ? current->tid : 0);
    enter(p->out, &nest, content);
    return nest;
}

static void add_waking(struct perfetto *p, const struct stretch *stretch)
{
    struct nest nest =
        open_ftrace(p, stretch->woken_on->idle.cpu, stretch->wait->key.waker, FTRACE_WAKING);
    add_text(p->out, WAKING_NAME, stretch->thread->name);
    proto_number(p->out, WAKING_TID, stretch->thread->tid);
    leave(p->out, &nest);
}

/* Perfetto nests slices that begin together in the order that they come, and the call comes last.
 */
static void add_wait(struct perfetto *p, const struct stretch *stretch, int64_t from_ns)
{
    const struct wait_key *key = &stretch->wait->key;
    const struct call *call = &stretch->thread->call;
    uint64_t track = thread_track(p, stretch->thread);
    p->text.length = 0;
    strbuf_printf(&p->text, "wait: %s", key->reason);
    struct nest nest = open_event(p, track, from_ns + (call->totals && call->entry_ns == from_ns),
                                  SLICE_BEGIN, strbuf_text(&p->text));
    annotate_text(p->out, "on", key->object);
    annotate_text(p->out, "waker", key->waker ? key->waker->name : key->interrupt);
    if (key->waker)
        annotate_number(p->out, "waker_tid", key->waker->tid);
    end_slice(p, track, &nest);
}

static void on_stretch(struct observer *self, const struct stretch *stretch)
{
    struct perfetto *p = (struct perfetto *)self;
    int64_t from_ns = p->system->now_ns - stretch->ns;
    if (stretch->woken_on && is_in_window(p, p->system->now_ns))
        add_waking(p, stretch);
    if (stretch->wait && stretch->ns && is_in_window(p, from_ns) &&
        system_knows(p->system, WAITING))
        add_wait(p, stretch, from_ns);
}

/* A call whose return was not seen has no length. */
static void on_called(struct observer *self, const struct thread *thread, const int64_t *result)
{
    struct perfetto *p = (struct perfetto *)self;
    const struct call *call = &thread->call;
    if (!is_in_window(p, call->entry_ns) || (!result && call->entry_ns < p->window.begin_ns))
        return;
    uint64_t track = thread_track(p, thread);
    struct nest nest =
        open_event(p, track, call->entry_ns, result ? SLICE_BEGIN : INSTANT, call->totals->name);
    annotate_text(p->out, "path", call->name);
    if (result) {
        annotate_number(p->out, "ret", *result);
        end_slice(p, track, &nest);
    } else {
        leave(p->out, &nest);
    }
}

static int state_of(const struct thread *thread)
{
    if (!thread || thread->state == RUNNABLE || thread->state == RUNNING)
        return STATE_RUNNABLE;
    return thread->dead ? STATE_DEAD : thread->sleeps_deeply ? STATE_DEEP : STATE_ASLEEP;
}

/* Taken from the analysis, so that a thread whose switches are not all recorded has no slice. */
static void follow_cpu(struct perfetto *p, const struct cpu *cpu)
{
    const struct thread *next = cpu->current;
    if (!system_tracks(p->system, next) || !next->process || !is_in_window(p, p->system->now_ns))
        next = NULL;
    const struct thread *prev = cpu_at(p, cpu->idle.cpu)->thread;
    if (prev == next)
        return;
    cpu_at(p, cpu->idle.cpu)->thread = next;
    if (prev)
        thread_track(p, prev);
    if (next)
        thread_track(p, next);
    struct nest nest = open_ftrace(p, cpu->idle.cpu, prev, FTRACE_SWITCH);
    add_text(p->out, SWITCH_PREV_NAME, prev ? prev->name : "swapper");
    proto_number(p->out, SWITCH_PREV_TID, prev ? prev->tid : 0);
    proto_number(p->out, SWITCH_PREV_STATE, state_of(prev));
    add_text(p->out, SWITCH_NEXT_NAME, next ? next->name : "swapper");
    proto_number(p->out, SWITCH_NEXT_TID, next ? next->tid : 0);
    leave(p->out, &nest);
}

/* Those that a loss has hidden the ends of are last known to have run at the event before it. */
static void follow_interrupts(struct perfetto *p, const struct cpu *cpu, bool after_loss)
{
    int64_t now_ns = p->system->now_ns;
    struct cpu_track *said = cpu_at(p, cpu->idle.cpu);
    for (; said->depth > cpu->depth; said->depth--) {
        struct nest nest = open_event(p, cpu_track(p, cpu->idle.cpu),
                                      after_loss ? said->last_ns : now_ns, SLICE_END, NULL);
        leave(p->out, &nest);
    }
    for (; said->depth < cpu->depth && is_in_window(p, now_ns); said->depth++) {
        struct nest nest = open_event(p, cpu_track(p, cpu->idle.cpu), now_ns, SLICE_BEGIN,
                                      cpu->nested[said->depth].name);
        leave(p->out, &nest);
    }
    said->last_ns = now_ns;
}

static const char *instant_name(struct perfetto *p, const struct event_class *class)
{
    static const char COVERED[] =
        "@(?(compat_)syscall_@(entry|exit)_*|sys_@(enter|exit)?(_*)|syscall_late_path|"
        "sched_@(switch|waking|wakeup)|@(irq_handler|?(irq_)softirq|x86_irq_vectors_*)_@(entry|"
        "exit)"
        "|sonde_@(place|mapping)|lttng_statedump_*)";
    while (p->classes.count <= class->index)
        vec_push(&p->arena, &p->classes, (struct instant_class){0});
    struct instant_class *known = &p->classes.items[class->index];
    if (!known->is_bound && fnmatch(COVERED, class->name, FNM_EXTMATCH) != 0 &&
        strcmp(class->facility, "irq_vectors") != 0)
        known->name = arena_printf(&p->arena, "%s.%s", class->facility, class->name);
    known->is_bound = true;
    return known->name;
}

static void add_instant(struct perfetto *p, const struct event *event, const char *name,
                        const struct cpu *cpu)
{
    const struct event_class *class = event->class;
    const struct thread *thread = class->role == EVENT_ORDINARY ? p->system->last_thread : NULL;
    uint64_t track =
        thread && thread->process ? thread_track(p, thread) : cpu_track(p, cpu->idle.cpu);
    struct nest nest = open_event(p, track, p->system->now_ns, INSTANT, name);
    for (uint32_t i = 0; i < class->field_count; i++)
        if (strncmp(class->fields[i].name, "callstack_", strlen("callstack_")) != 0)
            annotate_value(p->out, class->fields[i].name, event_field(event, i));
    leave(p->out, &nest);
}

void perfetto_add(struct perfetto *p, const struct event *event)
{
    if (event->class->role == EVENT_ASIDE)
        return;
    const struct cpu *cpu = p->system->last_cpu;
    const char *name = instant_name(p, event->class);
    if (name && is_in_window(p, p->system->now_ns))
        add_instant(p, event, name, cpu);
    follow_interrupts(p, cpu, event->class->role == EVENT_LOSS);
    if (p->system->evidence & SAW_SWITCHES)
        follow_cpu(p, cpu);
}

void perfetto_start(struct perfetto *p, struct system *system, struct window window,
                    struct strbuf *out)
{
    *p = (struct perfetto){{on_stretch, .called = on_called}, system, window, .out = out};
    system_observe(system, &p->observer);
}

void perfetto_free(struct perfetto *p)
{
    strbuf_free(&p->text);
    arena_free(&p->arena);
}
