/* The program for those of SystemTap's examples that probe one. Four threads share a mutex. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 5,
};

static pthread_mutex_t shared;

/* Fails once in each thread. */
static int check(int round)
{
    int result = round;
    if (round == 3)
        result = -1;
    return result;
}

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&shared);
        free(malloc(100));
        check(round);
        usleep(20000);
        pthread_mutex_unlock(&shared);
        usleep(1000);
    }
    return unused;
}

static void spin(void)
{
    for (alarm(2);;)
        ;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        spin();
    pthread_t threads[THREADS];
    pthread_mutex_init(&shared, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
