/*
 * spin THREADS MILLISECONDS: each thread is busy until it has really run for that long. It then
 * prints "spun PID TID CHARGED", with the milliseconds of CPU time that it was charged; these are
 * more if a hypervisor took the CPU away. The process ends when the standard input is closed.
 */
#include <time.h>

#include "workload.h"

enum {
    NS_PER_MS = 1000000
};

static long goal_ns;

static long read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static void *spin(void *unused)
{
    long before = read_clock_ns(CLOCK_MONOTONIC);
    for (long ran_ns = 0; ran_ns < goal_ns;) {
        long now = read_clock_ns(CLOCK_MONOTONIC);
        if (now - before < NS_PER_MS)
            ran_ns += now - before;
        before = now;
    }
    dprintf(STDOUT_FILENO, "spun %d %d %ld\n", getpid(), gettid(),
            read_clock_ns(CLOCK_THREAD_CPUTIME_ID) / NS_PER_MS);
    return unused;
}

int main(int argc, char **argv)
{
    goal_ns = number_argument(argc, argv, 2) * NS_PER_MS;
    run_threads(number_argument(argc, argv, 1), spin);
    await_line();
    return 0;
}
