/*
 * The benchmarks' workload. It obeys the order in its arguments, or else one order for each line
 * of its input, and answers each of the latter with the nanoseconds that it took.
 *   getppid CALLS, getuid CALLS   on the last CPU that it may use
 *   lseek CALLS THREADS           on any CPU; the offsets count from 0, each thread having a range
 *   mmap CALLS THREADS            on any CPU; each maps a page, touches it and unmaps it
 *   push CALLS, and so on         a function of FUNCTIONS, on the last CPU
 *   paths TURNS, and so on        a chore of chores.c, on the last CPU
 */
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>

#include "base/clock.h"
#include "chores.h"
#include "workload.h"

static long calls;

static void bind_to_last_cpu(void)
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    for (int cpu = 0; CPU_COUNT(&set) > 1; cpu++)
        CPU_CLR(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static void *seek(void *argument)
{
    long first = *(long *)argument * calls;
    for (long offset = first; offset < first + calls; offset++)
        syscall(SYS_lseek, -1L, offset, SEEK_SET);
    return NULL;
}

static void *map(void *argument)
{
    for (long i = 0; i < calls; i++) {
        char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            err(1, "mmap");
        *page = 1;
        munmap(page, 1);
    }
    return argument;
}

/* Counts CPU time, which leaves out the spells for which other processes had the CPU. */
static uint64_t time_calls(long number)
{
    bind_to_last_cpu();
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = calls; i > 0; i--)
        syscall(number);
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

#ifdef __x86_64__
#define FUNCTION(name, code)                             \
    __attribute__((naked, noipa)) static void name(void) \
    {                                                    \
        __asm__(code "; push %rbx; pop %rbx; ret");      \
    }
#else
#define FUNCTION(name, code)                      \
    __attribute__((noipa)) static void name(void) \
    {                                             \
    }
#endif

FUNCTION(starts_with_push, "")
FUNCTION(starts_with_lea, "lea 1(%rdi), %rax")
FUNCTION(starts_with_load, "mov (%rsp), %rax")
FUNCTION(returns, "")

__attribute__((noipa)) static void passes_mark(void)
{
    DTRACE_PROBE(loop, mark);
}

static const struct {
    const char *name;
    void (*call)(void);
} FUNCTIONS[] = {{"push", starts_with_push},
                 {"moved", starts_with_lea},
                 {"unmoved", starts_with_load},
                 {"return", returns},
                 {"usdt", passes_mark}};

static uint64_t time_function(void (*call)(void))
{
    bind_to_last_cpu();
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = calls; i > 0; i--)
        call();
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static uint64_t time_chore(chore *run)
{
    bind_to_last_cpu();
    uint64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long turn = 0; turn < calls; turn++)
        run(turn);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;
}

static uint64_t obey(const char *order)
{
    char name[16] = "";
    long threads = 1;
    if (sscanf(order, "%15s %ld %ld", name, &calls, &threads) < 2)
        errx(2, "not an order: %s", order);
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof FUNCTIONS[0]; i++)
        if (strcmp(name, FUNCTIONS[i].name) == 0)
            return time_function(FUNCTIONS[i].call);
    if (chore_named(name))
        return time_chore(chore_named(name));
    if (strncmp(name, "get", 3) == 0)
        return time_calls(strcmp(name, "getppid") == 0 ? SYS_getppid : SYS_getuid);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    run_threads(threads, strcmp(name, "mmap") == 0 ? map : seek);
    return clock_ns(CLOCK_MONOTONIC) - start_ns;
}

int main(int argc, char **argv)
{
    char order[64];
    if (argc >= 3) {
        snprintf(order, sizeof order, "%s %s %s", argv[1], argv[2], argc > 3 ? argv[3] : "");
        obey(order);
        return 0;
    }
    setlinebuf(stdout);
    while (fgets(order, sizeof order, stdin))
        printf("%llu\n", (unsigned long long)obey(order));
    return 0;
}
