#include "live/preload.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/thread.h"
#include "live/signals.h"

enum {
    MAX_LOADERS = 8
};

struct queue {
    const struct preload *programs;
    size_t count;
    atomic_size_t next;
};

static void *load_some(void *argument)
{
    struct queue *queue = argument;
    for (size_t i; !signals_came() && (i = queue->next++) < queue->count;) {
        const struct preload *p = &queue->programs[i];
        int program = hook_load_for(p->target, p->probe, p->batched, p->image, NULL);
        if (program >= 0)
            p->image->verified = program;
        else
            queue->next = queue->count;
    }
    return NULL;
}

void preload_all(const struct preload *programs, size_t count)
{
    cpu_set_t cpus;
    size_t loaders = sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_LOADERS : CPU_COUNT(&cpus);
    loaders = loaders < MAX_LOADERS ? loaders : MAX_LOADERS;
    loaders = loaders < count ? loaders : count;
    if (loaders > 1)
        thread_crowd(loaders, load_some, &(struct queue){programs, count, 0});
}
