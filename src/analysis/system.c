#include <fnmatch.h>

#include "analysis/hooks.h"

enum {
    MAX_CPUS = 1 << 16,
    MAX_GAPS = 1000
};

struct value field_of(const struct moment *m, int which)
{
    return event_field_or_none(m->event, m->binding->fields[which]);
}

int64_t number_or(const struct moment *m, int which, int64_t otherwise)
{
    struct value value = field_of(m, which);
    return value.type->kind == FIELD_INTEGER ? value.number : otherwise;
}

const char *intern(struct system *system, const char *bytes, size_t length)
{
    return dict_intern(&system->arena, &system->names, bytes, length);
}

const char *intern_printf(struct system *system, const char *format, ...)
{
    struct strbuf text = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&text, format, args);
    va_end(args);
    const char *result = intern(system, text.data, text.length);
    strbuf_free(&text);
    return result;
}

const char *text_or_null(const struct moment *m, int which)
{
    struct value value = field_of(m, which);
    return value.type->kind == FIELD_TEXT && value.count
               ? intern(m->system, value.bytes, value.count)
               : NULL;
}

static void on_recorder_loss(const struct moment *m)
{
    m->system->skipped_events += event_skipped_count(m->event);
}

static const struct hook *hook_for(struct system *system, const struct event_class *class)
{
    static const struct hook OWN[] = {{"*.sonde_loss", .run = on_recorder_loss}, {0}};
    static const struct hook *const LISTS[] = {schedule_hooks, thread_hooks, syscall_hooks,
                                               file_hooks, OWN};
    const char *name = intern_printf(system, "%s.%s", class->facility, class->name);
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        for (const struct hook *hook = LISTS[i]; hook->names; hook++)
            if (fnmatch(hook->names, name, FNM_EXTMATCH) == 0)
                return hook;
    return NULL;
}

static struct binding *bind_class(struct system *system, const struct event_class *class)
{
    struct binding *binding = arena_new(&system->arena, struct binding);
    const struct hook *hook = hook_for(system, class);
    binding->tally.class = class;
    for (size_t i = 0; hook && i < MAX_BOUND_FIELDS; i++)
        binding->fields[i] = field_by_names(class, hook->fields[i]);
    if (hook) {
        binding->hook = hook->run;
        system->evidence |= hook->evidence;
    }
    if (hook && hook->evidence == SAW_SYSCALLS)
        bind_syscall(system, binding, class);
    if (class->role == EVENT_ORDINARY)
        vec_push(&system->arena, &system->tallies, &binding->tally);
    system->follows_threads |= class->trace->follows_threads;
    while (system->bindings.count <= class->index)
        vec_push(&system->arena, &system->bindings, NULL);
    return system->bindings.items[class->index] = binding;
}

static struct cpu *add_cpu(struct system *system, int32_t number)
{
    while (system->cpus.count <= (size_t)number)
        vec_push(&system->arena, &system->cpus, NULL);
    struct cpu *cpu = system->cpus.items[number] = arena_new(&system->arena, struct cpu);
    cpu->since_ns = system->start_ns;
    cpu->idle = (struct thread){.name = "idle", .followed = true, .mode = IDLE, .cpu = number};
    return cpu;
}

static struct cpu *cpu_of(struct system *system, const struct event *event)
{
    uint32_t number = (uint32_t)event->cpu < MAX_CPUS ? event->cpu : 0;
    return number < system->cpus.count && system->cpus.items[number]
               ? system->cpus.items[number]
               : add_cpu(system, (int32_t)number);
}

static void add_gap(struct system *system, const struct event *event)
{
    struct cpu *cpu = cpu_of(system, event);
    struct gap *gap = NULL;
    for (size_t i = system->gaps.count; system->gaps.count >= MAX_GAPS && !gap && i-- > 0;)
        gap = system->gaps.items[i].cpu == event->cpu ? &system->gaps.items[i] : NULL;
    if (!gap) {
        vec_push(&system->arena, &system->gaps,
                 (struct gap){event->cpu,
                              .from_ns = event_loss_field(event, LOSS_SINCE, cpu->since_ns)});
        gap = &vec_last(&system->gaps);
    }
    gap->to_ns = event->time_ns;
    gap->events += event_loss_field(event, LOSS_EVENTS, 0);
    gap->packets += event_loss_field(event, LOSS_PACKETS, 0);
    gap->uncounted += !event_loss_field(event, LOSS_EVENTS, 0);
    system->gap_count++;
    system->last_cpu = cpu;
    cpu_lose_track(system, cpu, NULL);
}

/* An event that comes a little late is taken to have come now, so that no time is negative. */
static void move_clock(struct system *system, int64_t time_ns)
{
    if (!system->begun) {
        system->start_ns = system->now_ns = time_ns;
        vec_each(thread, &system->threads)
            (*thread)->start_ns = (*thread)->since_ns = time_ns;
    }
    system->begun = true;
    if (time_ns > system->now_ns)
        system->now_ns = time_ns;
}

void system_observe(struct system *system, struct observer *observer)
{
    observer->next = system->observers;
    system->observers = observer;
}

void system_add(struct system *system, const struct event *event)
{
    const struct event_class *class = event->class;
    struct binding *binding =
        class->index < system->bindings.count ? system->bindings.items[class->index] : NULL;
    struct moment m = {system, event,
                       .binding = binding = binding ? binding : bind_class(system, class)};
    if (class->role != EVENT_ASIDE)
        move_clock(system, event->time_ns);
    if (class->role == EVENT_LOSS)
        add_gap(system, event);
    if (class->role == EVENT_ORDINARY) {
        system->event_count++;
        binding->tally.count++;
        system->last_cpu = m.cpu = cpu_of(system, event);
        if (event->tid >= 0 && (!m.cpu->current || m.cpu->current->tid != event->tid))
            cpu_lose_track(system, m.cpu, thread_by_id(system, m.cpu, event->tid, event->pid));
        cpu_settle(system, m.cpu);
        system->last_thread = m.thread = m.cpu->current;
    }
    if (binding->hook)
        binding->hook(&m);
}

void system_finish(struct system *system)
{
    vec_each(cpu, &system->cpus)
        if (*cpu)
            cpu_settle(system, *cpu);
    vec_each(thread, &system->threads) {
        if (!(*thread)->dead)
            thread_settle(system, *thread);
        call_end(system, *thread, NULL);
    }
}

void system_free(struct system *system)
{
    vec_each(process, &system->processes)
        files_close(system, *process, false);
    arena_free(&system->arena);
}

bool system_knows(const struct system *system, enum activity activity)
{
    static const unsigned NEEDS[ACTIVITY_COUNT] = {
        [IN_USER] = SAW_SWITCHES | SAW_SYSCALLS,
        [IN_SYSTEM] = SAW_SWITCHES | SAW_SYSCALLS,
        [IN_TRAP] = SAW_SWITCHES | SAW_TRAP_ENDS,
        [IN_IRQ] = SAW_IRQS,
        [IN_SOFTIRQ] = SAW_SOFTIRQS,
        [RUNNING] = SAW_SWITCHES,
        [RUNNABLE] = SAW_SWITCHES | SAW_WAKEUPS,
        [WAITING] = SAW_SWITCHES | SAW_WAKEUPS,
        [IDLE] = SAW_SWITCHES,
    };
    return (system->evidence & NEEDS[activity]) == NEEDS[activity] &&
           !(activity == IDLE && system->follows_threads);
}

bool system_shows(const struct system *system, const struct thread *thread)
{
    if (system->follows_threads)
        return thread->followed;
    return thread->state != UNKNOWN ||
           thread->time_ns[UNKNOWN] != thread->since_ns - thread->start_ns || thread->call.class;
}

const char *activity_name(enum activity activity)
{
    static const char *const NAMES[ACTIVITY_COUNT] = {"user",    "system",  "trap",     "irq",
                                                      "softirq", "running", "runnable", "waiting",
                                                      "idle",    "unknown"};
    return NAMES[activity];
}
