/*
 * A trace often says who was running, or what a thread is called, only some time after it matters.
 * The first time that a script asks for such a thing, the whole trace is read for what it lets
 * slip.
 */
#include "base/search.h"
#include "replay/tasks.h"

struct lesson {
    uint64_t ordinal; /* of the event that gave it */
    int32_t tid, pid;
    char name[IR_COMM_SIZE];
};

typedef VEC(struct lesson) lesson_list;

void hindsight_learn(struct tasks *t, enum subject subject, int32_t id, const struct task *answer)
{
    if (!t->is_scout)
        return;
    int32_t key[] = {subject, id};
    lesson_list **list =
        (lesson_list **)dict_place(&t->arena, &t->hindsight->lessons, key, sizeof(key));
    *list = *list ? *list : arena_new(&t->arena, lesson_list);
    vec_push(&t->arena, *list, (struct lesson){t->ordinal, UNKNOWN_ID, UNKNOWN_ID, ""});
    if (answer) {
        vec_last(*list).tid = answer->tid;
        vec_last(*list).pid = answer->pid;
        memcpy(vec_last(*list).name, answer->name, IR_COMM_SIZE);
    }
}

static void note_class(struct tasks *scout, const struct event_class *class)
{
    while (scout->hindsight->has_occurred.count <= class->index)
        vec_push(&scout->arena, &scout->hindsight->has_occurred, false);
    scout->hindsight->has_occurred.items[class->index] = true;
}

/* A trace that came through a pipe cannot be read again, and teaches nothing. */
const struct hindsight *tasks_hindsight(struct tasks *t)
{
    if (t->hindsight)
        return t->hindsight;
    t->hindsight = arena_new(&t->arena, struct hindsight);
    struct tasks scout = {t->path,  t->sees_renames,           t->sees_execs,
                          t->arena, .hindsight = t->hindsight, .is_scout = true};
    struct trace *trace = t->path ? trace_open(&t->path, 1, &(struct error){0}) : NULL;
    if (trace) {
        trace_classes(trace);
        for (const struct event *event; (event = trace_next(trace));) {
            note_class(&scout, event->class);
            tasks_enter(&scout, event);
            tasks_leave(&scout, event);
        }
        trace_close(trace);
    }
    t->hindsight->cpu_count = scout.cpus.count;
    t->arena = scout.arena;
    return t->hindsight;
}

/* The next word on the subject, if it tells how things have been. */
static const struct lesson *foresee(struct tasks *t, enum subject subject, int32_t id)
{
    int32_t key[] = {subject, id};
    const lesson_list *list = dict_find(&tasks_hindsight(t)->lessons, key, sizeof(key));
    if (!list)
        return NULL;
    size_t past = count_passing(i, list->count, list->items[i].ordinal <= t->ordinal);
    return past < list->count && list->items[past].tid != UNKNOWN_ID ? &list->items[past] : NULL;
}

struct task *tasks_current(struct tasks *t, int32_t cpu)
{
    struct task_cpu *own = tasks_cpu(t, cpu);
    if (own->current || own->has_sought)
        return own->current;
    own->has_sought = true;
    const struct lesson *lesson = foresee(t, THREAD_OF_CPU, (int32_t)(own - t->cpus.items));
    return own->current = lesson ? tasks_find(t, lesson->tid, cpu) : NULL;
}

bool tasks_know_name(struct tasks *t, struct task *task)
{
    if (task->is_named || task->has_sought_name)
        return task->is_named;
    task->has_sought_name = true;
    const struct lesson *lesson = foresee(t, NAME_OF_THREAD, task->tid);
    if (lesson)
        task_set_name(task, lesson->name, strlen(lesson->name));
    return task->is_named;
}

int32_t tasks_pid(struct tasks *t, struct task *task)
{
    if (task->pid != UNKNOWN_ID || task->has_sought_pid)
        return task->pid;
    task->has_sought_pid = true;
    const struct lesson *lesson = foresee(t, PID_OF_THREAD, task->tid);
    if (lesson)
        task_set_pid(t, task, lesson->pid);
    return task->pid;
}
