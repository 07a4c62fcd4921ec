/*
 * token PASSES: two threads, each bound to a CPU of its own, pass a token back and forth. Whoever
 * has it calls getppid with the number of the pass.
 */
#include <sched.h>
#include <semaphore.h>

#include "workload.h"

static long passes;
static sem_t turns[2];

static void bind_to_allowed_cpu(long index)
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    long wanted = index % CPU_COUNT(&set);
    long seen = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set) && seen++ != wanted)
            CPU_CLR(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) < 0)
        err(1, "sched_setaffinity");
}

static void *play(void *argument)
{
    long self = *(long *)argument;
    bind_to_allowed_cpu(self);
    for (long pass = self; pass < passes; pass += 2) {
        sem_wait(&turns[self]);
        mark(pass, self);
        sem_post(&turns[1 - self]);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    passes = number_argument(argc, argv, 1);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    run_threads(2, play);
    return 0;
}
