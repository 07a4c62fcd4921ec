#include "analysis/filter.h"

#include <fnmatch.h>

static bool name_matches(struct filter *filter, const struct event_class *class)
{
    while (filter->verdicts.count <= class->index)
        vec_push(&filter->arena, &filter->verdicts, 0);
    int8_t *verdict = &filter->verdicts.items[class->index];
    if (!*verdict) {
        *verdict = -1;
        vec_each(pattern, &filter->patterns) {
            const char *name = arena_printf(&filter->arena, "%s%c%s", class->facility,
                                            strchr(*pattern, ':') ? ':' : '.', class->name);
            if (fnmatch(*pattern, name, 0) == 0 || fnmatch(*pattern, class->name, 0) == 0)
                *verdict = 1;
        }
    }
    return *verdict > 0;
}

static bool owner_matches(const struct filter *filter, const struct event *event,
                          const struct system *system)
{
    const struct thread *thread = system->last_thread;
    vec_each(pid, &filter->pids)
        if (*pid == event->pid || *pid == event->tid ||
            (thread && (*pid == thread->tid || (thread->process && *pid == thread->process->pid))))
            return true;
    return false;
}

bool filter_passes(struct filter *filter, const struct event *event, const struct system *system)
{
    bool on_cpu = !filter->cpus.count;
    vec_each(cpu, &filter->cpus)
        on_cpu |= *cpu == event->cpu;
    if (!on_cpu || event->time_ns < filter->begin_ns || event->time_ns > filter->end_ns)
        return false;
    if (event->class->role != EVENT_ORDINARY)
        return event->class->role == EVENT_LOSS;
    return (!filter->patterns.count || name_matches(filter, event->class)) &&
           (!filter->pids.count || owner_matches(filter, event, system));
}
