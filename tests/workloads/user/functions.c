/* Calls functions a known number of times, for probes in user programs. See main for the modes. */
#include <dlfcn.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>

#include "../workload.h"

#define PROBED __attribute__((noipa))

struct shape {
    const char *name;
    short sides;
    unsigned is_filled : 1, colour : 4;
    int corners[2][3];
    struct shape *next;
};

int calls_made; /* right only with one thread */
static long repeats;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

PROBED long add(long a, long b)
{
    calls_made++;
    return a + b;
}

PROBED int negate(int x)
{
    return -x;
}

PROBED long nine(long a, long b, long c, double scale, long d, long e, long f, long g, long h)
{
    return (long)((double)(a + b + c + d + e + f + g + h) * scale);
}

PROBED long descend(long depth)
{
    return depth ? descend(depth - 1) % 1000 + 1 : 0;
}

PROBED long ping(long depth);

PROBED long pong(long depth)
{
    return depth ? ping(depth - 1) % 1000 + 1 : 0;
}

PROBED long ping(long depth)
{
    return depth ? pong(depth - 1) % 1000 + 1 : 0;
}

PROBED long wander(long depth)
{
    static long (*volatile again)(long) = wander;
    return depth ? again(depth - 1) % 1000 + 1 : 0;
}

static inline __attribute__((always_inline)) long twice(long half)
{
    return add(half, half);
}

PROBED long measure(struct shape *shape, int factor)
{
    long length = twice(factor);
    long total = twice(length * shape->sides); /* the line after length */
    return total + length;
}

PROBED void take_lock(void)
{
    pthread_mutex_lock(&mutex);
}

PROBED void drop_lock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void *add_often(void *index)
{
    for (long i = 0; i < repeats; i++)
        add(*(long *)index, i);
    return NULL;
}

static void *lock_often(void *index)
{
    for (long i = 0; i < repeats; i++) {
        take_lock();
        usleep(2000);
        drop_lock();
    }
    return index;
}

static void call_each_once(void)
{
    struct shape square = {"square", 4, 1, 9, {{1, 2, 3}, {4, 5, 6}}, NULL};
    struct shape triangle = {"triangle", 3, .next = &square};
    negate(11);
    nine(1, 2, 3, 0.5, 4, 5, 6, 7, 8);
    measure(&triangle, 5);
}

static void compare_often(void)
{
    static int (*volatile compare)(const void *, const void *, size_t) = memcmp;
    static char bytes[64];
    for (long i = 0; i < repeats; i++)
        compare(bytes, bytes + 1, 37);
}

static void fork_three(void)
{
    add(0, 0);
    for (long child = 1; child <= 3; child++) {
        if (fork() == 0) {
            add_often(&child);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

static void jump_back(void)
{
    static jmp_buf start;
    static long jumps;
    setjmp(start);
    if (jumps++ < repeats)
        longjmp(start, 1);
    printf("jumped %ld\n", jumps - 1);
}

#ifndef STATIC
static void load_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        errx(1, "%s", dlerror());
    long (*work)(long) = (long (*)(long))dlsym(plugin, "plugin_work");
    for (long i = 0; i < repeats; i++)
        work(i);
}
#endif

static void serve_lines(void)
{
    printf("ready %d\n", getpid());
    for (long line = 0; fflush(stdout) == 0 && await_line(); line++) {
        run_threads(2, add_often);
        printf("served %ld\n", line);
    }
}

/* MODE REPEATS [ARGUMENT] */
int main(int argc, char **argv)
{
    repeats = number_argument(argc, argv, 2);
    if (strcmp(argv[1], "add") == 0)
        run_threads(number_argument(argc, argv, 3), add_often);
    else if (strcmp(argv[1], "lock") == 0)
        run_threads(number_argument(argc, argv, 3), lock_often);
    else if (strcmp(argv[1], "once") == 0)
        call_each_once();
    else if (strcmp(argv[1], "descend") == 0)
        descend(repeats);
    else if (strcmp(argv[1], "ping") == 0)
        ping(repeats);
    else if (strcmp(argv[1], "wander") == 0)
        wander(repeats);
    else if (strcmp(argv[1], "compare") == 0)
        compare_often();
    else if (strcmp(argv[1], "fork") == 0)
        fork_three();
    else if (strcmp(argv[1], "jump") == 0)
        jump_back();
    else if (strcmp(argv[1], "serve") == 0)
        serve_lines();
#ifndef STATIC
    else if (strcmp(argv[1], "load") == 0)
        load_plugin(argv[3]);
#endif
    else
        errx(2, "there is no mode %s", argv[1]);
    return 0;
}
