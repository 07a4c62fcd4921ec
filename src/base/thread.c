#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#include "base/vec.h"

static int start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    errno = failure;
    return failure ? -1 : 0;
}

int thread_start_urgent(pthread_t *thread, void *(*run)(void *), void *argument)
{
    if (start(thread, run, argument) < 0)
        return -1;
    pthread_setschedparam(*thread, SCHED_FIFO, &(struct sched_param){1});
    return 0;
}

void thread_crowd(size_t count, void *(*run)(void *), void *argument)
{
    VEC(pthread_t) others = {0};
    for (pthread_t thread; others.count + 1 < count && start(&thread, run, argument) == 0;)
        vec_push(NULL, &others, thread);
    run(argument);
    vec_each(thread, &others)
        pthread_join(*thread, NULL);
    vec_free(&others);
}
