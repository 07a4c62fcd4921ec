/* The parts of a task_struct that follow from what a trace says of threads. */
#include <bpf/btf.h>

#include "replay/replayer.h"

enum member_kind {
    TID,
    PID,
    NAME,
    PRIORITY,
    STATE,
    EXIT_STATE,
    CPU,
    IS_ON_CPU,
    IS_QUEUED,
    LEADER,
    PARENT,
    LIVE_THREADS,
};

bool task_live_threads(struct replay *r, struct task *task, int64_t *count)
{
    int32_t pid = tasks_pid(&r->tasks, task);
    const struct task *first = pid > 0 ? tasks_find(&r->tasks, pid, 0) : NULL;
    *count = first ? first->live_threads : 0;
    return first && first->has_all_threads;
}

static bool give(int64_t number, bool is_known, struct datum *out)
{
    out->number = number;
    return is_known;
}

/* Whoever is not known has the id -1. */
static uint32_t index_of(struct replay *r, const struct task *task)
{
    if (!task)
        r->unknowns |= 1 << LOST_IDS;
    return (task ? task : r->nobody)->index;
}

static struct task *leader_of(struct replay *r, struct task *task)
{
    int32_t pid = task ? tasks_pid(&r->tasks, task) : UNKNOWN_ID;
    if (pid == UNKNOWN_ID)
        return NULL;
    return pid == task->tid ? task : tasks_find(&r->tasks, pid, 0);
}

static bool get_member(struct replay *r, const struct answer *answer, uint32_t instance,
                       struct datum *out)
{
    if (instance >= r->tasks.all.count)
        return false;
    struct task *task = r->tasks.all.items[instance];
    switch ((enum member_kind)answer->constant) {
    case TID:
        return give(task->tid, true, out);
    case PID:
        return give(pid_of(r, task), true, out);
    case NAME:
        *out = name_of(r, task);
        return true;
    case PRIORITY:
        return give(task->priority, task->has_priority, out);
    case STATE:
        return give(task->state, task->state != UNKNOWN_ID, out);
    case EXIT_STATE:
        return give(0, !task->is_exiting, out);
    case CPU:
        return give(task->cpu, task->cpu != UNKNOWN_ID, out);
    case IS_ON_CPU:
        return give(task->cpu != UNKNOWN_ID && tasks_current(&r->tasks, task->cpu) == task, true,
                    out);
    case IS_QUEUED:
        return give(task->is_queued, task->is_queued != UNKNOWN_ID, out);
    case LEADER:
        return give(index_of(r, leader_of(r, task)), true, out);
    case PARENT:
        return give(index_of(r, leader_of(r, task_parent(task))), true, out);
    case LIVE_THREADS:
        return task_live_threads(r, task, &out->number);
    }
    return false;
}

/* A trace has the ids of one pid namespace, which so passes for the outermost. */
struct object *task_object(struct replay *r)
{
    static const struct {
        const char *path;
        enum member_kind kind;
        const char *event; /* that the trace must have, if any */
    } MEMBERS[] = {
        {"pid", TID, NULL},
        {"thread_pid.numbers.nr", TID, NULL},
        {"tgid", PID, NULL},
        {"comm", NAME, NULL},
        {"group_leader", LEADER, NULL},
        {"real_parent", PARENT, NULL},
        {"prio", PRIORITY, "sched_@(switch|wak*|process_exit)"},
        {"__state", STATE, "sched_switch"},
        {"exit_state", EXIT_STATE, "sched_switch"},
        {"thread_info.cpu", CPU, NULL},
        {"on_cpu", IS_ON_CPU, "sched_switch"},
        {"on_rq", IS_QUEUED, "sched_switch"},
        {"signal.live.counter", LIVE_THREADS, "sched_process_fork"},
    };
    struct memory *memory = &r->memory;
    if (memory->task)
        return memory->task;
    const struct object lasting = {.lasts = true, .has_identity = true};
    struct object *task = memory->task = object_new(memory, lasting);
    struct kernel_type type = catalogue_type(r->catalogue, "task_struct", BTF_KIND_STRUCT);
    for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
        enum member_kind kind = MEMBERS[i].kind;
        if (!MEMBERS[i].event || replay_class(r, MEMBERS[i].event))
            object_add(memory, task, type, MEMBERS[i].path,
                       (struct answer){get_member, .constant = kind,
                                       .object = kind == LEADER || kind == PARENT ? task : NULL});
    }
    struct answer namespace = answer_constant(0);
    namespace.object = object_new(memory, lasting);
    object_add(memory, task, type, "thread_pid.numbers.ns", namespace);
    object_add(memory, task, type, "thread_pid.level", answer_constant(0));
    /* A thread leaves its queue as it goes to sleep, for all that a trace shows. */
    object_add(memory, task, type, "se.sched_delayed", answer_constant(0));
    return task;
}
