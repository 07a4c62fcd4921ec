/*
 * calls THREADS CALLS: each thread calls getppid CALLS times. The first argument of the call is
 * its number, which is distinct over all threads and counts from 0; the second is the thread's.
 */
#include "workload.h"

static long calls;

static void *make_calls(void *argument)
{
    long thread = *(long *)argument;
    for (long i = 0; i < calls; i++)
        mark(thread * calls + i, thread);
    return NULL;
}

int main(int argc, char **argv)
{
    calls = number_argument(argc, argv, 2);
    run_threads(number_argument(argc, argv, 1), make_calls);
    return 0;
}
