/* Threads and processes: their births, names and deaths. */
#include <sched.h>

#include "analysis/hooks.h"

/* The `status` of LTTng's state dump. */
enum {
    DUMPED_RUNNABLE = 2,
    DUMPED_WAITING = 5
};

static void **place_by_id(struct system *system, struct dict *dict, int32_t id)
{
    return dict_place(&system->arena, dict, &id, sizeof(id));
}

static struct process *new_process(struct system *system, int32_t pid)
{
    struct process *process = arena_new(&system->arena, struct process);
    *process = (struct process){pid, .parent_pid = UNKNOWN_ID};
    vec_push(&system->arena, &system->processes, process);
    return *place_by_id(system, &system->by_pid, pid) = process;
}

struct process *process_by_id(struct system *system, int32_t pid)
{
    struct process *process = dict_find(&system->by_pid, &pid, sizeof(pid));
    return process ? process : new_process(system, pid);
}

static void join(struct thread *thread, struct process *process)
{
    if (thread->process) {
        thread->process->live_threads--;
        if (thread->process->leader == thread)
            thread->process->leader = NULL;
    }
    thread->process = process;
    process->live_threads++;
    if (!process->leader || thread->tid == process->pid)
        process->leader = thread;
}

static struct thread *new_thread(struct system *system, int32_t tid, struct process *process)
{
    struct thread *thread = arena_new(&system->arena, struct thread);
    *thread = (struct thread){tid,
                              system->threads.count,
                              .start_ns = system->now_ns,
                              .since_ns = system->now_ns,
                              .state = UNKNOWN,
                              .mode = RUNNING,
                              .gaps = system->gap_count};
    join(thread, process);
    vec_push(&system->arena, &system->threads, thread);
    return *place_by_id(system, &system->by_tid, tid) = thread;
}

/* A thread whose process is not known stands for one, until the trace says otherwise. */
struct thread *thread_by_id(struct system *system, struct cpu *cpu, int32_t tid, int32_t pid)
{
    if (tid == 0 && cpu)
        return &cpu->idle;
    struct thread *thread = dict_find(&system->by_tid, &tid, sizeof(tid));
    if (!thread)
        return new_thread(system, tid, process_by_id(system, pid > 0 ? pid : tid));
    if (pid > 0 && thread->process->pid != pid)
        join(thread, process_by_id(system, pid));
    thread->maybe_process &= pid <= 0;
    return thread;
}

void thread_rename(struct thread *thread, struct value name)
{
    if (name.type->kind != FIELD_TEXT || !name.count)
        return;
    size_t length = name.count < COMM_SIZE ? name.count : COMM_SIZE - 1;
    memcpy(thread->name, name.bytes, length);
    thread->name[length] = '\0';
}

static struct process *child_process(struct system *system, int32_t pid,
                                     const struct process *parent)
{
    struct process *process = new_process(system, pid);
    process->parent_pid = parent->pid;
    process->program = parent->program;
    files_inherit(process, parent);
    return process;
}

void thread_becomes_process(struct system *system, struct thread *thread)
{
    if (thread->maybe_process)
        join(thread, child_process(system, thread->tid, thread->process));
    thread->maybe_process = false;
}

void thread_end(struct system *system, struct thread *thread)
{
    thread->dead = true;
    if (dict_find(&system->by_tid, &thread->tid, sizeof(thread->tid)) == thread)
        *place_by_id(system, &system->by_tid, thread->tid) = NULL;
    if (--thread->process->live_threads == 0)
        files_close(system, thread->process, false);
}

static void give_birth(struct system *system, struct thread *parent, int32_t tid, int32_t pid,
                       bool is_sure)
{
    struct thread *old = dict_find(&system->by_tid, &tid, sizeof(tid));
    /* perf tells of a birth twice. */
    if (old && old->since_ns == old->start_ns && old->state != RUNNING && old->mode == IN_SYSTEM) {
        if (is_sure && pid == tid)
            thread_becomes_process(system, old);
        old->maybe_process &= !is_sure;
        return;
    }
    if (old && old->state != RUNNING)
        thread_end(system, old);
    struct thread *child = new_thread(
        system, tid, pid == tid ? child_process(system, pid, parent->process) : parent->process);
    memcpy(child->name, parent->name, COMM_SIZE);
    child->followed = parent->followed;
    child->maybe_process = !is_sure;
    child->state = RUNNABLE;
    child->mode = IN_SYSTEM;
}

static void on_new_task(const struct moment *m)
{
    if (!m->thread)
        return;
    m->thread->has_clone_flags = true;
    m->thread->makes_thread = number_or(m, 0, 0) & CLONE_THREAD;
}

/* ftrace's event does not say whether the child is a thread; task_newtask or the call may. */
static void on_fork(const struct moment *m)
{
    enum {
        PARENT_TID,
        CHILD_TID,
        CHILD_PID
    };
    bool has_tids = m->binding->fields[PARENT_TID] != NO_FIELD &&
                    m->binding->fields[CHILD_PID] != m->binding->fields[CHILD_TID];
    struct thread *parent =
        thread_by_id(m->system, NULL, (int32_t)number_or(m, PARENT_TID, 0), UNKNOWN_ID);
    int32_t tid = (int32_t)number_or(m, CHILD_TID, 0);
    const struct syscall_meaning *call = parent->call.totals ? parent->call.totals->meaning : NULL;
    bool cloning = call && call->effect == EFFECT_CLONE;
    bool is_thread =
        cloning && call_argument(&parent->call, call->flags, CLONE_THREAD) & CLONE_THREAD;
    if (has_tids)
        is_thread = number_or(m, CHILD_PID, tid) != tid;
    else if (parent->has_clone_flags)
        is_thread = parent->makes_thread;
    if (tid > 0)
        give_birth(m->system, parent, tid, is_thread ? parent->process->pid : tid,
                   has_tids || parent->has_clone_flags || !cloning || call->flags);
    parent->has_clone_flags = false;
}

static void on_perf_fork(const struct moment *m)
{
    enum {
        PID,
        TID,
        PARENT_TID
    };
    int32_t tid = (int32_t)number_or(m, TID, 0);
    int32_t pid = (int32_t)number_or(m, PID, 0);
    if (m->system->begun && m->event->time_ns && tid > 0)
        give_birth(m->system,
                   thread_by_id(m->system, NULL, (int32_t)number_or(m, PARENT_TID, 0), UNKNOWN_ID),
                   tid, pid, true);
}

static void on_name(const struct moment *m)
{
    enum {
        TID,
        PID,
        COMM
    };
    int32_t tid = (int32_t)number_or(m, TID, 0);
    if (tid > 0)
        thread_rename(thread_by_id(m->system, NULL, tid, (int32_t)number_or(m, PID, UNKNOWN_ID)),
                      field_of(m, COMM));
    /* Some kernels leave the thread out. It is nearly always the running one. */
    else if (m->binding->fields[TID] == NO_FIELD && m->thread)
        thread_rename(m->thread, field_of(m, COMM));
}

static void on_exec(const struct moment *m)
{
    enum {
        TID,
        FILENAME
    };
    struct thread *thread =
        thread_by_id(m->system, NULL, (int32_t)number_or(m, TID, 0), UNKNOWN_ID);
    const char *program = text_or_null(m, FILENAME);
    thread_becomes_process(m->system, thread);
    files_close(m->system, thread->process, true);
    thread->process->program = program;
    if (program)
        thread_rename(
            thread,
            (struct value){&text_type, {.bytes = basename(program)}, strlen(basename(program))});
}

static void on_exit_event(const struct moment *m)
{
    enum {
        TID,
        COMM
    };
    struct thread *thread =
        thread_by_id(m->system, NULL, (int32_t)number_or(m, TID, 0), UNKNOWN_ID);
    thread_rename(thread, field_of(m, COMM));
    thread->exiting = true;
}

static void on_dumped_thread(const struct moment *m)
{
    enum {
        TID,
        PID,
        PPID,
        NAME,
        STATUS,
        FILE_TABLE
    };
    struct system *system = m->system;
    struct thread *thread = thread_by_id(system, NULL, (int32_t)number_or(m, TID, 0),
                                         (int32_t)number_or(m, PID, UNKNOWN_ID));
    int64_t status = number_or(m, STATUS, 0);
    int64_t file_table = number_or(m, FILE_TABLE, 0);
    thread_rename(thread, field_of(m, NAME));
    thread->followed = true;
    thread->process->parent_pid = (int32_t)number_or(m, PPID, UNKNOWN_ID);
    *dict_place(&system->arena, &system->by_file_table, &file_table, sizeof(file_table)) =
        thread->process;
    if (thread->state == UNKNOWN && (status == DUMPED_WAITING || status == DUMPED_RUNNABLE)) {
        thread_settle(system, thread);
        thread->state = status == DUMPED_WAITING ? WAITING : RUNNABLE;
    }
}

const struct hook thread_hooks[] = {
    {"*.sched_process_fork",
     on_fork,
     0,
     {"parent_tid|parent_pid", "child_tid|child_pid", "child_pid"}},
    {"*.task_newtask", on_new_task, 0, {"clone_flags"}},
    {"perf.fork", on_perf_fork, 0, {"pid", "tid", "parent_tid"}},
    {"perf.comm", on_name, 0, {"tid", "pid", "comm"}},
    {"*.task_rename", on_name, 0, {"tid|pid", "", "newcomm"}},
    {"*.sched_process_exec", on_exec, 0, {"tid|pid", "filename"}},
    {"*.sched_process_exit", on_exit_event, 0, {"tid|pid", "comm"}},
    {"*.lttng_statedump_process_state",
     on_dumped_thread,
     0,
     {"tid", "pid", "ppid", "name", "status", "file_table_address"}},
    {0},
};
