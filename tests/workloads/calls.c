/*
 * calls THREADS CALLS [hold]: each thread calls getppid CALLS times. The first argument of the call
 * is its number, which is distinct over all threads and counts from 0; the second is the thread's.
 * With "hold", each thread's last call waits until the standard input is closed.
 */
#include "workload.h"

static long calls;
static int hold;

static void *make_calls(void *argument)
{
    long thread = *(long *)argument;
    for (long i = 0; i < calls; i++) {
        if (hold && i == calls - 1)
            await_line();
        mark(thread * calls + i, thread);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    calls = number_argument(argc, argv, 2);
    hold = argc > 3;
    run_threads(number_argument(argc, argv, 1), make_calls);
    return 0;
}
