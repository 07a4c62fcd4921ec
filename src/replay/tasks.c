/* The table of threads. What events do to it is in task_events.c. */
#include "replay/tasks.h"

enum {
    MAX_CPUS = 1 << 16
};

void task_set_name(struct task *task, const char *bytes, size_t length)
{
    task->name_length = length < IR_COMM_SIZE ? length : IR_COMM_SIZE - 1;
    memmove(task->name, bytes, task->name_length);
    task->name[task->name_length] = '\0';
    task->is_named = true;
}

void task_set_pid(struct tasks *t, struct task *task, int32_t pid)
{
    if (pid <= 0 || task->pid != UNKNOWN_ID || task->tid <= 0)
        return;
    task->pid = pid;
    hindsight_learn(t, PID_OF_THREAD, task->tid, task);
    struct task *first = tasks_find(t, pid, 0);
    first->live_threads += !task->is_exiting;
    task_set_pid(t, first, pid);
}

static struct task *add_task(struct tasks *t, int32_t tid)
{
    struct task *task = arena_new(&t->arena, struct task);
    task->index = t->all.count;
    vec_push(&t->arena, &t->all, task);
    task_renew(t, task, tid);
    return task;
}

void task_renew(struct tasks *t, struct task *task, int32_t tid)
{
    struct task_call call = task->call;
    call.probe = NULL;
    call.serial = 0;
    *task = (struct task){task->index, (int64_t)(++t->births << 32 | task->index),
                          tid,         UNKNOWN_ID,
                          UNKNOWN_ID,  UNKNOWN_ID,
                          UNKNOWN_ID,  UNKNOWN_ID,
                          .call = call};
}

struct task *tasks_invent(struct tasks *t, int32_t tid, int32_t pid, const char *name)
{
    struct task *task = add_task(t, tid);
    task->pid = pid;
    task->has_sought_name = task->has_sought_pid = true;
    if (name)
        task_set_name(task, name, strlen(name));
    return task;
}

struct task_cpu *tasks_cpu(struct tasks *t, int32_t number)
{
    size_t index = (uint32_t)number < MAX_CPUS ? number : 0;
    while (t->cpus.count <= index)
        vec_push(&t->arena, &t->cpus, (struct task_cpu){0});
    return &t->cpus.items[index];
}

struct task *tasks_find(struct tasks *t, int32_t tid, int32_t cpu)
{
    if (tid) {
        void **known = dict_place(&t->arena, &t->by_tid, &tid, sizeof(tid));
        return *known = *known ? *known : add_task(t, tid);
    }
    struct task_cpu *own = tasks_cpu(t, cpu);
    if (!own->idle) {
        own->idle = tasks_invent(t, 0, 0, arena_printf(&t->arena, "swapper/%d", cpu));
        own->idle->parent = own->idle;
        own->idle->parent_key = own->idle->key;
    }
    return own->idle;
}

void tasks_free(struct tasks *t)
{
    vec_each(task, &t->all)
        for (size_t i = 0; i < SYSCALL_MAX_PARAMETERS; i++)
            strbuf_free(&(*task)->call.paths[i]);
    arena_free(&t->arena);
}
