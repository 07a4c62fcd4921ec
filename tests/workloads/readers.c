/* readers THREADS: all the threads sleep in read at the same time, and then each gets 3 bytes. */
#include <sched.h>
#include <stdatomic.h>

#include "workload.h"

enum {
    BYTES = 3
};

static long count;
static int ends[2];
static atomic_int readers[MAX_THREADS];

static int is_asleep(int tid)
{
    char path[64];
    char state = 0;
    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%*s %*s %c", &state) != 1)
        err(1, "cannot read %s", path);
    fclose(file);
    return state == 'S';
}

static void *release(void)
{
    for (long i = 0; i < count; i++)
        while (!readers[i] || !is_asleep(readers[i]))
            sched_yield();
    static const char bytes[MAX_THREADS * BYTES];
    if (write(ends[1], bytes, count * BYTES) < 0)
        err(1, "cannot write");
    return NULL;
}

static void *read_or_release(void *argument)
{
    long index = *(long *)argument;
    if (index == count)
        return release();
    char bytes[BYTES];
    readers[index] = gettid();
    if (read(ends[0], bytes, BYTES) != BYTES)
        err(1, "cannot read");
    return NULL;
}

int main(int argc, char **argv)
{
    count = number_argument(argc, argv, 1);
    if (pipe(ends) < 0)
        err(1, "cannot make a pipe");
    run_threads(count + 1, read_or_release);
    return 0;
}
