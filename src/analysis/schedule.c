/* Whom each moment belongs to: switches, wake-ups, interrupts and traps. */
#include "analysis/hooks.h"
#include "trace/kernel_terms.h"

/* The bits of a switch's `prev_state`. A preempted thread has none of them. */
enum {
    STATE_ASLEEP = 0xff,
    STATE_DEEP = 0x02,
    STATE_DEAD = 0xf0
};

/* sonde's own traces say which interrupt a wake-up came from, as they may not have its events. */
enum {
    WAKEUP_TID,
    WAKEUP_COMM,
    WAKEUP_INTERRUPT
};

bool system_tracks(const struct system *system, const struct thread *thread)
{
    return thread && (!system->follows_threads || (thread->followed && thread->process));
}

static void charge(struct cpu *cpu, struct thread *thread, enum activity activity, int64_t ns)
{
    cpu->time_ns[activity] += ns;
    if (thread)
        thread->time_ns[activity] += ns;
}

static void announce(struct system *system, struct stretch stretch)
{
    if (stretch.ns || stretch.woken_on)
        NOTIFY(system, stretch, &stretch);
}

static const char *call_name(const struct thread *thread)
{
    return thread && thread->call.totals ? thread->call.totals->name : NULL;
}

void cpu_settle(struct system *system, struct cpu *cpu)
{
    struct thread *thread = cpu->current;
    int64_t ns = system->now_ns - cpu->since_ns;
    enum activity activity = UNKNOWN;
    cpu->since_ns = system->now_ns;
    if (cpu->depth) {
        activity = cpu->nested[cpu->depth - 1].activity;
    } else if (system_tracks(system, thread)) {
        activity = thread->traps ? IN_TRAP : thread->mode;
        thread->undecided_ns += activity == RUNNING ? ns : 0;
        if (thread->serving)
            thread->serving->cpu_ns += ns;
    }
    charge(cpu, thread, activity, ns);
    if (thread) {
        thread->since_ns = system->now_ns;
        thread->call.on_cpu_ns += activity == UNKNOWN ? 0 : ns;
    }
    if (system->observers) {
        const char *cause = cpu->depth ? cpu->nested[cpu->depth - 1].name : call_name(thread);
        announce(system, (struct stretch){activity, ns, cpu, thread, .cause = cause});
    }
}

static void decide(struct system *system, struct cpu *cpu, struct thread *thread,
                   enum activity mode)
{
    if (!thread->undecided_ns)
        return;
    charge(cpu, thread, RUNNING, -thread->undecided_ns);
    charge(cpu, thread, mode, thread->undecided_ns);
    thread->undecided_ns = 0;
    NOTIFY(system, decided, cpu, mode);
}

void thread_change_mode(const struct moment *m, enum activity was, enum activity is)
{
    decide(m->system, m->cpu, m->thread, was);
    m->thread->followed = true;
    m->thread->mode = is;
    m->thread->traps = 0;
    m->cpu->depth = 0;
}

static struct wait_key reason_for_wait(struct system *system, struct thread *thread)
{
    const struct call *call = &thread->call;
    struct wait_key key = {thread, .reason = thread->traps ? "page fault" : "other"};
    if (!call->totals || thread->traps)
        return key;
    const struct syscall_meaning *meaning = call->totals->meaning;
    int64_t fd = meaning->effect == EFFECT_OPEN ? -1 : call_argument(call, meaning->fd, -1);
    const struct open_file *file = file_at(system, thread->process, fd);
    if (file)
        return (struct wait_key){thread, file->resource->kind, .object = file->resource->name};
    key.reason = meaning->reason ? meaning->reason : "system call";
    key.object = call->name ? call->name : call->totals->name;
    return key;
}

static struct wait *count_wait(struct system *system, struct wait_key key, int64_t ns)
{
    struct wait **wait =
        (struct wait **)dict_place(&system->arena, &system->waits_by_key, &key, sizeof(key));
    if (!*wait) {
        *wait = arena_new(&system->arena, struct wait);
        **wait = (struct wait){key, .serial = system->waits.count};
        vec_push(&system->arena, &system->waits, *wait);
    }
    (*wait)->count++;
    (*wait)->time_ns += ns;
    return *wait;
}

/* For a thread that is on no CPU. A gap may have hidden anything that it did. */
static void settle_off_cpu(struct system *system, struct thread *thread,
                           const struct moment *waking)
{
    bool known = thread->gaps == system->gap_count && system_tracks(system, thread);
    enum activity activity = known ? thread->state : UNKNOWN;
    int64_t ns = system->now_ns - thread->since_ns;
    thread->time_ns[activity] += ns;
    thread->since_ns = system->now_ns;
    thread->gaps = system->gap_count;
    if (activity != WAITING) {
        announce(system, (struct stretch){activity, ns, .thread = thread});
        return;
    }
    struct wait_key key = reason_for_wait(system, thread);
    if (waking) {
        const struct cpu *cpu = waking->cpu;
        key.interrupt =
            cpu->depth ? cpu->nested[cpu->depth - 1].name : text_or_null(waking, WAKEUP_INTERRUPT);
        key.waker = key.interrupt ? NULL : waking->thread;
    }
    announce(system, (struct stretch){WAITING, ns, NULL, thread, key.reason,
                                      count_wait(system, key, ns), waking ? waking->cpu : NULL});
}

void thread_settle(struct system *system, struct thread *thread)
{
    if (thread->state != RUNNING)
        settle_off_cpu(system, thread, NULL);
}

static void take_off(struct system *system, struct cpu *cpu, enum activity state)
{
    struct thread *thread = cpu->current;
    if (thread) {
        thread->state = state;
        thread->gaps = system->gap_count;
        decide(system, cpu, thread, RUNNING);
    }
    cpu->current = NULL;
    cpu->depth = 0;
}

static void abandon(struct system *system, struct cpu *cpu)
{
    int64_t ns = system->now_ns - cpu->since_ns;
    cpu->time_ns[UNKNOWN] += ns;
    cpu->since_ns = system->now_ns;
    if (cpu->current && cpu->current->process)
        cpu->current->mode = RUNNING;
    take_off(system, cpu, UNKNOWN);
    announce(system, (struct stretch){UNKNOWN, ns, .cpu = cpu});
}

static void put_on(struct system *system, struct cpu *cpu, struct thread *thread)
{
    if (thread->process && thread->state == RUNNING)
        abandon(system, system->cpus.items[thread->cpu]);
    if (thread->process)
        settle_off_cpu(system, thread, NULL);
    thread->state = RUNNING;
    thread->cpu = cpu->idle.cpu;
    cpu->current = thread;
}

void cpu_lose_track(struct system *system, struct cpu *cpu, struct thread *thread)
{
    abandon(system, cpu);
    if (!thread)
        return;
    /* It has been put on this CPU unseen, at some time since it was last heard of. */
    if (thread->state != RUNNING)
        thread->state = UNKNOWN;
    put_on(system, cpu, thread);
}

static void on_switch(const struct moment *m)
{
    enum {
        PREV_TID,
        PREV_COMM,
        PREV_STATE,
        NEXT_TID,
        NEXT_COMM
    };
    struct system *system = m->system;
    struct thread *prev = m->thread;
    int32_t prev_tid = (int32_t)number_or(m, PREV_TID, 0);
    if (!prev || prev->tid != prev_tid)
        cpu_lose_track(system, m->cpu, prev = thread_by_id(system, m->cpu, prev_tid, UNKNOWN_ID));
    int64_t state = number_or(m, PREV_STATE, 0);
    /* Only in the kernel does a thread go to sleep; one that has made no call has been there all
     * along. */
    if (state & STATE_ASLEEP && system->evidence & SAW_SYSCALLS)
        decide(system, m->cpu, prev, IN_SYSTEM);
    take_off(system, m->cpu, state & STATE_ASLEEP ? WAITING : RUNNABLE);
    if (prev->process) {
        thread_rename(prev, field_of(m, PREV_COMM));
        prev->sleeps_deeply = state & STATE_DEEP;
        prev->preemptions += !(state & STATE_ASLEEP);
    }
    if (prev->exiting && state & STATE_DEAD)
        thread_end(system, prev);

    struct thread *next =
        thread_by_id(system, m->cpu, (int32_t)number_or(m, NEXT_TID, 0), UNKNOWN_ID);
    if (next->process)
        thread_rename(next, field_of(m, NEXT_COMM));
    put_on(system, m->cpu, next);
}

/* sched_waking comes first, and is the one that runs as the waker. */
static void on_wakeup(const struct moment *m)
{
    struct thread *thread =
        thread_by_id(m->system, m->cpu, (int32_t)number_or(m, WAKEUP_TID, 0), UNKNOWN_ID);
    if (!thread->process || thread->state == RUNNING || thread->state == RUNNABLE)
        return;
    thread_rename(thread, field_of(m, WAKEUP_COMM));
    settle_off_cpu(m->system, thread, m);
    thread->state = RUNNABLE;
}

static void enter(struct cpu *cpu, enum activity activity, const char *name)
{
    if (cpu->depth < MAX_NESTING)
        cpu->nested[cpu->depth++] = (struct interrupt){activity, name};
}

static void on_irq(const struct moment *m)
{
    const char *name = text_or_null(m, 0);
    for (int kind = A_TIMER; name && kind <= ANOTHER_CPU; kind++)
        name = strcmp(name, interrupt_handlers[kind]) == 0 ? interrupt_names[kind] : name;
    enter(m->cpu, IN_IRQ, name ? name : interrupt_names[AN_IRQ]);
}

static void on_vector(const struct moment *m)
{
    enter(m->cpu, IN_IRQ, interrupt_names[interrupt_of_vector(m->event->class->name)]);
}

static void on_softirq(const struct moment *m)
{
    uint64_t vector = number_or(m, 0, -1);
    bool is_known = vector < INTERRUPT_KINDS - FIRST_SOFTIRQ;
    enter(m->cpu, IN_SOFTIRQ, is_known ? interrupt_names[FIRST_SOFTIRQ + vector] : "softirq");
}

static void on_interrupt_end(const struct moment *m)
{
    m->cpu->depth -= m->cpu->depth > 0;
}

static void on_fault(const struct moment *m)
{
    if (m->thread)
        m->thread->faults++;
}

static void on_user_fault(const struct moment *m)
{
    on_fault(m);
    if (m->thread && m->thread->mode == RUNNING && m->system->evidence & SAW_SYSCALLS)
        thread_change_mode(m, IN_USER, IN_USER);
}

static void on_trap(const struct moment *m)
{
    if (m->thread)
        m->thread->traps++;
}

static void on_trap_end(const struct moment *m)
{
    if (m->thread)
        m->thread->traps -= m->thread->traps > 0;
}

const struct hook schedule_hooks[] = {
    {"*.sched_switch",
     on_switch,
     SAW_SWITCHES,
     {"prev_tid|prev_pid", "prev_comm", "prev_state", "next_tid|next_pid", "next_comm"}},
    {"*.sched_wak@(ing|eup|eup_new)", on_wakeup, SAW_WAKEUPS, {"tid|pid", "comm", "interrupt"}},
    {"*.irq_handler_entry", on_irq, SAW_IRQS, {"name"}},
    {"@(irq_vectors.|*.x86_irq_vectors_)*_entry", on_vector, SAW_IRQS, {0}},
    {"*.?(irq_)softirq_entry", on_softirq, SAW_SOFTIRQS, {"vec"}},
    {"@(*.irq_handler|*.?(irq_)softirq|irq_vectors.*|*.x86_irq_vectors_*)_exit",
     on_interrupt_end,
     0,
     {0}},
    {"*.?(x86_exceptions_)page_fault_user", on_user_fault, SAW_FAULTS, {0}},
    {"*.?(x86_exceptions_)page_fault_kernel", on_fault, SAW_FAULTS, {0}},
    {"*.@(trap|handle_mm_fault)_entry", on_trap, 0, {0}},
    {"*.@(trap_exit|handle_mm_fault_return)", on_trap_end, SAW_TRAP_ENDS, {0}},
    {0},
};
