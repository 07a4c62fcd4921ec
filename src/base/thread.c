#include "base/thread.h"

#include <errno.h>
#include <signal.h>

int thread_start_urgent(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!failure)
        pthread_setschedparam(*thread, SCHED_FIFO, &(struct sched_param){1});
    errno = failure;
    return failure ? -1 : 0;
}
