/* Threads that work in the background. */
#pragma once

#include <pthread.h>

/*
 * Starts one that takes no signals, and runs ahead of all ordinary threads where that is allowed.
 * Returns -1 with errno set.
 */
int thread_start_urgent(pthread_t *thread, void *(*run)(void *), void *argument);
/* Calls `run` in this thread and in others, `count` times in all at most, and waits for them. */
void thread_crowd(size_t count, void *(*run)(void *), void *argument);
