/* What the workloads share. Each does a known amount of one thing, for a test to count. */
#pragma once

#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_THREADS = 256
};

static inline long number_argument(int argc, char **argv, int index)
{
    if (index >= argc)
        errx(2, "argument %d is missing", index);
    return strtol(argv[index], NULL, 0);
}

/*
 * The event that tests count. getppid ignores its arguments, so they carry two values of the
 * workload's choice to the probe, and the C library never calls it of its own accord.
 */
static inline void mark(long first, long second)
{
    syscall(SYS_getppid, first, second);
}

/* Waits for the test to send a line. Returns 0 once it has closed the standard input. */
static inline int await_line(void)
{
    char c;
    while (read(STDIN_FILENO, &c, 1) == 1)
        if (c == '\n')
            return 1;
    return 0;
}

/* Each thread is given a pointer to its index, a long. */
static inline void run_threads(long count, void *(*body)(void *))
{
    pthread_t threads[MAX_THREADS];
    long indexes[MAX_THREADS];
    if (count > MAX_THREADS)
        errx(2, "too many threads");
    for (long i = 0; i < count; i++) {
        indexes[i] = i;
        if (pthread_create(&threads[i], NULL, body, &indexes[i]))
            errx(1, "cannot start a thread");
    }
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
