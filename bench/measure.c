/*
 * measure FILE COMMAND...: runs the command. Writes its process id to FILE at once, and at its end
 * the seconds that passed, its CPU seconds and its peak resident bytes. It runs behind a peer's
 * command prefix, so that the cost of the prefix is left out.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static double seconds(struct timeval time)
{
    return time.tv_sec + time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    FILE *report = argc > 2 ? fopen(argv[1], "we") : NULL;
    if (!report)
        errx(2, "usage: measure FILE COMMAND...");
    setlinebuf(report);

    pid_t pid;
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    if (posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ))
        errx(127, "cannot run %s", argv[2]);
    fprintf(report, "%d\n", pid);

    int status;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) < 0)
        err(1, "wait4");
    fprintf(report, "%f %f %ld\n", (clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9,
            seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
