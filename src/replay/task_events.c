/* What each kind of event says of threads. */
#include <fnmatch.h>
#include <sched.h>
#include <sys/prctl.h>

#include "base/quantity.h"
#include "replay/tasks.h"
#include "trace/kernel_terms.h"

enum {
    WATCHED_FIELDS = 4,
    LTTNG_PRIORITY_BIAS = 100,
    REPORTED_DEAD = 0x30,
    REPORTED_IDLE = 0x80,
};

/* A thread that an event names. */
struct sighting {
    int tid, name, priority;
};

/* What a system call tells. */
enum deed {
    DEED_NOT_LOOKED_UP,
    DEED_NONE,
    DEED_FORK,
    DEED_CLONE,
    DEED_PRCTL,
    DEED_GETPID,
    DEED_EXECVE,
    DEED_EXECVEAT,
};

struct moment {
    struct tasks *t;
    const struct event *event;
    struct watch *watch;
    struct task_cpu *cpu;
};

struct hook {
    const char *names; /* a pattern */
    void (*before)(const struct moment *m), (*after)(const struct moment *m);
    const char *fields[WATCHED_FIELDS];
};

struct watch {
    const struct hook *hook;
    int fields[WATCHED_FIELDS];
    VEC(struct sighting) sightings;
    int priority_bias;
    int own_name; /* in the context */
    struct call_kind call;
    uint8_t *deeds; /* by the call's number; just one if the class is of one call */
};

static struct value value_of(const struct moment *m, int which)
{
    return event_field_or_none(m->event, m->watch->fields[which]);
}

static int64_t number_of(const struct moment *m, int which)
{
    struct value value = value_of(m, which);
    return value.type->kind == FIELD_INTEGER ? value.number : UNKNOWN_ID;
}

static struct task *task_of(const struct moment *m, int which)
{
    return tasks_find(m->t, (int32_t)number_of(m, which), m->event->cpu);
}

/* It has been called this for a while. */
static void see_name(struct tasks *t, struct task *task, struct value name)
{
    bool was_named = task->is_named;
    if (name.type->kind != FIELD_TEXT)
        return;
    task_set_name(task, name.bytes, name.count);
    if (!was_named)
        hindsight_learn(t, NAME_OF_THREAD, task->tid, task);
}

static void change_name(struct tasks *t, struct task *task, struct value name)
{
    if (!task->is_named)
        hindsight_learn(t, NAME_OF_THREAD, task->tid, NULL);
    task->is_named = task->has_sought_name = false;
    if (name.type->kind == FIELD_TEXT)
        task_set_name(task, name.bytes, name.count);
}

static void see_running(const struct moment *m, struct task *task)
{
    if (!m->cpu->current)
        hindsight_learn(m->t, THREAD_OF_CPU, (int32_t)(m->cpu - m->t->cpus.items), task);
    m->cpu->current = task;
    task->cpu = m->event->cpu;
    task->is_newborn = false;
    task->is_queued = true;
}

static void set_parent(struct task *task, struct task *parent)
{
    task->parent = parent;
    task->parent_key = parent ? parent->key : 0;
}

int64_t task_state_from(int64_t reported)
{
    return reported >= REPORTED_PREEMPTED ? 0
           : reported & REPORTED_DEAD     ? TASK_DEAD
           : reported & REPORTED_IDLE     ? TASK_IDLE
                                          : reported;
}

enum {
    PREVIOUS,
    NEXT,
    STATE
};

static void before_switch(const struct moment *m)
{
    struct task *previous = task_of(m, PREVIOUS);
    if (m->t->is_scout) {
        m->t->hindsight->switches++;
        m->t->hindsight->surprises += m->cpu->arrival && m->cpu->arrival != previous;
    }
    see_running(m, previous);
    previous->state = (int32_t)task_state_from(number_of(m, STATE));
    previous->is_queued = !previous->state;
    task_of(m, NEXT)->state = 0;
    task_of(m, NEXT)->is_queued = true;
    task_of(m, NEXT)->cpu = m->event->cpu;
}

static void after_switch(const struct moment *m)
{
    struct task *previous = task_of(m, PREVIOUS);
    if (previous->is_exiting && previous->state == TASK_DEAD && !previous->is_dead) {
        previous->is_dead = true;
        m->t->deaths++;
    }
    m->cpu->current = m->cpu->arrival = task_of(m, NEXT);
}

static void see_cpu(const struct moment *m)
{
    task_of(m, 0)->cpu = (int32_t)number_of(m, 1);
}

static void on_waking(const struct moment *m)
{
    see_cpu(m);
    if (task_of(m, 0)->is_queued == UNKNOWN_ID)
        task_of(m, 0)->is_queued = false;
}

static void on_wakeup(const struct moment *m)
{
    see_cpu(m);
    task_of(m, 0)->state = 0;
    task_of(m, 0)->is_queued = true;
}

static void after_migration(const struct moment *m)
{
    task_of(m, 0)->cpu = (int32_t)number_of(m, 2);
}

/* perf tells of a birth twice. */
static void give_birth(const struct moment *m, struct task *maker, struct task *child, int32_t pid)
{
    struct tasks *t = m->t;
    if (child->tid <= 0 || child == maker)
        return;
    if (!child->is_newborn) {
        change_name(t, child, NO_VALUE);
        if (child->pid == UNKNOWN_ID)
            hindsight_learn(t, PID_OF_THREAD, child->tid, NULL);
        t->deaths += !child->is_dead;
        task_renew(t, child, child->tid);
        child->is_newborn = child->has_all_threads = true;
        child->is_queued = false;
        child->is_followed = maker->is_followed;
        if (maker->is_named)
            task_set_name(child, maker->name, maker->name_length);
    }
    task_set_pid(t, child, pid);
    if (child->pid == UNKNOWN_ID && maker->pid > 0)
        tasks_find(t, maker->pid, 0)->has_all_threads = false;
    if (child->pid != UNKNOWN_ID)
        set_parent(child, child->pid == child->tid ? maker : task_parent(maker));
}

/* ftrace's event does not say whether the child is a thread; the call that made it may. */
static void on_fork(const struct moment *m)
{
    enum {
        PARENT,
        CHILD,
        CHILD_PID
    };
    struct task *maker = task_of(m, PARENT), *child = task_of(m, CHILD);
    give_birth(m, maker, child,
               m->watch->fields[CHILD_PID] != m->watch->fields[CHILD]
                   ? (int32_t)number_of(m, CHILD_PID)
               : maker->makes == MAKES_PROCESS ? child->tid
               : maker->makes == MAKES_THREAD  ? maker->pid
                                               : UNKNOWN_ID);
}

static void on_new_task(const struct moment *m)
{
    struct task *maker = m->cpu->current;
    if (maker)
        maker->makes = number_of(m, 0) & CLONE_THREAD ? MAKES_THREAD : MAKES_PROCESS;
}

/* A thread that was there before the trace. */
static void on_listed(const struct moment *m)
{
    enum {
        TID,
        PID,
        PARENT,
        NAME
    };
    struct task *task = task_of(m, TID);
    task_set_pid(m->t, task, (int32_t)number_of(m, PID));
    see_name(m->t, task, value_of(m, NAME));
    task->is_followed = task->has_all_threads = true;
    if (number_of(m, PARENT) < 0)
        return;
    struct task *parent = task_of(m, PARENT);
    task_set_pid(m->t, parent, parent->tid);
    set_parent(task, parent->tid == task->pid ? task_parent(parent) : parent);
}

static void on_perf_fork(const struct moment *m)
{
    if (m->event->time_ns)
        give_birth(m, task_of(m, 2), task_of(m, 0), (int32_t)number_of(m, 1));
    else
        on_listed(m);
}

static void on_perf_name(const struct moment *m)
{
    task_set_pid(m->t, task_of(m, 0), (int32_t)number_of(m, 1));
    if (m->event->time_ns)
        change_name(m->t, task_of(m, 0), value_of(m, 3));
    else
        on_listed(m);
}

/* From Linux 6.14 on, the event leaves out the thread. It is nearly always the running one. */
static struct task *renamed(const struct moment *m)
{
    return m->watch->fields[0] == NO_FIELD ? m->cpu->current : task_of(m, 0);
}

static void before_rename(const struct moment *m)
{
    if (renamed(m))
        see_name(m->t, renamed(m), value_of(m, 1));
}

static void after_rename(const struct moment *m)
{
    if (renamed(m))
        change_name(m->t, renamed(m), value_of(m, 2));
}

static void on_exec(const struct moment *m)
{
    enum {
        TID,
        FILENAME
    };
    struct task *task = task_of(m, TID);
    struct value name = value_of(m, FILENAME);
    task_set_pid(m->t, task, task->tid);
    task->is_exiting = task->is_dead = false;
    task->has_all_threads = true;
    task->live_threads = 1;
    if (m->t->sees_renames || name.type->kind != FIELD_TEXT)
        return;
    const char *slash = memrchr(name.bytes, '/', name.count);
    name.count -= slash ? slash + 1 - name.bytes : 0;
    name.bytes = slash ? slash + 1 : name.bytes;
    change_name(m->t, task, name);
}

static void on_exit_event(const struct moment *m)
{
    struct task *task = task_of(m, 0);
    if (task->pid > 0 && !task->is_exiting)
        tasks_find(m->t, task->pid, 0)->live_threads--;
    task->is_exiting = true;
}

enum {
    CALL_NUMBER,
    CALL_FIRST, /* the first argument, or all of them */
    CALL_RESULT
};

static enum deed deed_of(const struct moment *m)
{
    struct watch *watch = m->watch;
    uint64_t number = watch->call.name ? 0 : number_of(m, CALL_NUMBER);
    if (number >= CALL_NUMBER_LIMIT)
        return DEED_NONE;
    if (!watch->deeds[number]) {
        const struct syscall_row *row =
            watch->call.name ? NULL : call_numbered(m->event->class, (int64_t)number);
        const char *name = row ? row->name : watch->call.name ? watch->call.name : "?";
        int index = index_among(strcmp(name, "vfork") ? name : "fork",
                                "fork clone prctl getpid execve execveat");
        watch->deeds[number] = index < 0 ? DEED_NONE : DEED_FORK + index;
    }
    return watch->deeds[number];
}

static void after_entry(const struct moment *m)
{
    struct task *task = m->cpu->current;
    enum deed deed = deed_of(m);
    if (!task)
        return;
    task->makes = deed == DEED_FORK ? MAKES_PROCESS : MAKES_UNKNOWN;
    if (deed != DEED_CLONE && deed != DEED_PRCTL)
        return;
    struct value first = value_of(m, CALL_FIRST);
    first = first.type->kind == FIELD_ARRAY && first.count ? value_item(first, 0) : first;
    if (first.type->kind == FIELD_INTEGER && deed == DEED_CLONE)
        task->makes = first.number & CLONE_THREAD ? MAKES_THREAD : MAKES_PROCESS;
    else if (first.type->kind == FIELD_INTEGER && first.number == PR_SET_NAME &&
             !m->t->sees_renames)
        change_name(m->t, task, NO_VALUE);
}

static void on_return(const struct moment *m)
{
    struct task *task = m->cpu->current;
    if (!task || (task->pid != UNKNOWN_ID && m->t->sees_execs))
        return;
    enum deed deed = deed_of(m);
    if (deed == DEED_GETPID)
        task_set_pid(m->t, task, (int32_t)number_of(m, CALL_RESULT));
    else if (deed >= DEED_EXECVE && !m->t->sees_execs && number_of(m, CALL_RESULT) == 0)
        change_name(m->t, task, NO_VALUE);
}

// clang-format off
static const struct hook HOOKS[] = {
    {"*.sched_switch", before_switch, after_switch, {"prev_tid|prev_pid", "next_tid|next_pid", "prev_state"}},
    {"*.sched_waking", on_waking, NULL, {"tid|pid", "target_cpu"}},
    {"*.sched_wakeup?(_new)", on_wakeup, NULL, {"tid|pid", "target_cpu"}},
    {"*.sched_migrate_task", see_cpu, after_migration, {"tid|pid", "orig_cpu", "dest_cpu"}},
    {"*.sched_process_fork", on_fork, NULL, {"parent_tid|parent_pid", "child_tid|child_pid", "child_pid"}},
    {"*.sched_process_exec", on_exec, NULL, {"tid|pid", "filename"}},
    {"*.sched_process_exit", on_exit_event, NULL, {"tid|pid"}},
    {"*.task_newtask", on_new_task, NULL, {"clone_flags"}},
    {"*.task_rename", before_rename, after_rename, {"tid|pid", "oldcomm", "newcomm"}},
    {"*.lttng_statedump_process_state", on_listed, NULL, {"tid", "pid", "ppid", "name"}},
    {"perf.fork", on_perf_fork, NULL, {"tid", "pid", "parent_tid"}},
    {"perf.comm", on_perf_name, NULL, {"tid", "pid", "", "comm"}},
};
static const struct hook ENTRY = {.after = after_entry, .fields = {"id", "args|option|clone_flags|flags"}};
static const struct hook RETURN = {.before = on_return, .fields = {"id", [CALL_RESULT] = "ret"}};
static const struct hook NO_HOOK;
// clang-format on

/* In sched_process_wait, the id is of one thread and the name of another. */
static void find_sightings(struct tasks *t, struct watch *watch, const struct event_class *class)
{
    static const char *const PREFIXES[] = {"", "prev_", "next_", "parent_", "child_"};
    if (fnmatch("@(sched_!(process_wait)|signal_generate)", class->name, FNM_EXTMATCH) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        const char *prefix = PREFIXES[i];
        struct sighting sighting = {
            field_by_names(class, arena_printf(&t->arena, "%stid|%spid", prefix, prefix)),
            field_by_names(class, arena_printf(&t->arena, "%scomm", prefix)),
            field_by_names(class, arena_printf(&t->arena, "%sprio", prefix))};
        if (sighting.tid != NO_FIELD)
            vec_push(&t->arena, &watch->sightings, sighting);
    }
    watch->priority_bias =
        field_by_names(class, "tid|prev_tid") == NO_FIELD ? 0 : LTTNG_PRIORITY_BIAS;
}

static struct watch *new_watch(struct tasks *t, const struct event_class *class)
{
    struct watch *watch = arena_new(&t->arena, struct watch);
    const char *name = arena_printf(&t->arena, "%s.%s", class->facility, class->name);
    watch->call = call_kind_of(class);
    watch->hook = watch->call.edge == CALL_ENTRY ? &ENTRY : watch->call.edge ? &RETURN : &NO_HOOK;
    for (size_t i = 0; !watch->call.edge && i < COUNT_OF(HOOKS); i++)
        if (fnmatch(HOOKS[i].names, name, FNM_EXTMATCH) == 0)
            watch->hook = &HOOKS[i];
    for (size_t i = 0; i < WATCHED_FIELDS; i++)
        watch->fields[i] = field_by_names(class, watch->hook->fields[i]);
    if (watch->call.edge)
        watch->deeds = arena_alloc(&t->arena, watch->call.name ? 1 : CALL_NUMBER_LIMIT);
    watch->own_name = member_index(class->context, class->context_count, "procname");
    find_sightings(t, watch, class);
    while (t->watches.count <= class->index)
        vec_push(&t->arena, &t->watches, NULL);
    return t->watches.items[class->index] = watch;
}

static void note_sighting(const struct moment *m, const struct sighting *sighting)
{
    struct value tid = event_field(m->event, sighting->tid);
    struct value priority = event_field_or_none(m->event, sighting->priority);
    if (tid.type->kind != FIELD_INTEGER)
        return;
    struct task *task = tasks_find(m->t, (int32_t)tid.number, m->event->cpu);
    see_name(m->t, task, event_field_or_none(m->event, sighting->name));
    if (priority.type->kind == FIELD_INTEGER) {
        task->priority = (int32_t)priority.number + m->watch->priority_bias;
        task->has_priority = true;
    }
}

static void note_running(const struct moment *m)
{
    const struct event *event = m->event;
    struct task *task = m->cpu->current;
    if (event->tid >= 0 && (!task || task->tid != event->tid))
        task = tasks_find(m->t, event->tid, event->cpu);
    if (!task)
        return;
    see_running(m, task);
    if (task->pid == UNKNOWN_ID)
        task_set_pid(m->t, task, event->pid);
    if (m->watch->own_name != NO_FIELD)
        see_name(m->t, task, event->context[m->watch->own_name]);
}

void tasks_enter(struct tasks *t, const struct event *event)
{
    const struct event_class *class = event->class;
    struct watch *watch = class->index < t->watches.count ? t->watches.items[class->index] : NULL;
    struct moment m = {t, event, watch ? watch : new_watch(t, class), tasks_cpu(t, event->cpu)};
    t->ordinal++;
    if (class->role == EVENT_ORDINARY) {
        m.cpu->last_ns = event->time_ns;
        note_running(&m);
    } else if (class->role == EVENT_LOSS) {
        if (!m.cpu->current)
            hindsight_learn(t, THREAD_OF_CPU, (int32_t)(m.cpu - t->cpus.items), NULL);
        *m.cpu = (struct task_cpu){.idle = m.cpu->idle};
    }
    if (m.watch->hook->before)
        m.watch->hook->before(&m);
    vec_each(sighting, &m.watch->sightings)
        note_sighting(&m, sighting);
}

void tasks_leave(struct tasks *t, const struct event *event)
{
    struct watch *watch = t->watches.items[event->class->index];
    if (watch->hook->after)
        watch->hook->after(&(struct moment){t, event, watch, tasks_cpu(t, event->cpu)});
}
