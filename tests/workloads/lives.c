/*
 * Known numbers of the events in the lives of processes. The arguments say which. Each child
 * ends before the next starts.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#include "workload.h"

enum {
    ROUNDS = 20,
    PAGES = 64,
    PAGE_BYTES = 4096,
};

static void *nothing(void *unused)
{
    return unused;
}

static void *forever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void in_child(void (*body)(void))
{
    if (fork() == 0)
        body();
    wait(NULL);
}

static void exit_with_7(void)
{
    _exit(7);
}

static void die_of_term(void)
{
    kill(getpid(), SIGTERM);
}

static void exit_among_threads(void)
{
    for (int i = 0; i < 4; i++)
        pthread_create(&(pthread_t){0}, NULL, forever, NULL);
    _exit(0);
}

static void fail_and_exec(void)
{
    char absent[] = "/absent/program", present[] = "/bin/true";
    execl(absent, "program", NULL);
    execl(present, "true", "one", "two", NULL);
}

static const char *in_unmapped_page(const char *text)
{
    int fd = memfd_create("text", 0);
    if (write(fd, text, strlen(text)) < 0)
        err(1, "cannot write");
    return mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void exec_from_unmapped_pages(void)
{
    execl(in_unmapped_page("/absent/cold"), "cold", NULL);
    execl(in_unmapped_page("/bin/true"), "true", NULL);
}

/* 5 processes, one by vfork, with 9 threads in all, and 3 threads of its own. */
static void be_born_and_die(void)
{
    in_child(exit_with_7);
    in_child(die_of_term);
    in_child(exit_among_threads);
    in_child(fail_and_exec);
    if (vfork() == 0) // NOLINT(*.vfork)
        _exit(0);
    wait(NULL);
    run_threads(3, nothing);
}

static void catch_signal(int number)
{
    (void)number;
}

/* USR1 is caught 3 times, HUP is ignored twice, and USR2 is waited for once. */
static void send_signals(void)
{
    sigset_t set;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = catch_signal, .sa_flags = SA_RESTART},
              NULL);
    mark((long)catch_signal, 0);
    kill(getpid(), SIGUSR1);
    raise(SIGUSR1);
    sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 42});
    signal(SIGHUP, SIG_IGN);
    kill(getpid(), SIGHUP);
    kill(getpid(), SIGHUP);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR2);
    sigwaitinfo(&set, NULL);
}

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        err(1, "cannot move to CPU %d", cpu);
}

static void switch_often(void)
{
    move_to(0);
    mark(1, 0);
    for (int i = 0; i < ROUNDS; i++) {
        usleep(1000);
        move_to(!(i % 2));
    }
    mark(0, 0);
}

static long switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Yields until it has kept its CPU 5 times. The mark after each says whether it did. */
static void yield_in_vain(void)
{
    for (int kept = 0; kept < 5;) {
        mark(2, 0);
        long before = switches();
        sched_yield();
        int has_kept = switches() == before;
        mark(0, has_kept);
        kept += has_kept;
    }
}

static void *keep_busy(void *is_busy)
{
    move_to(1);
    for (;;)
        __atomic_store_n((int *)is_busy, 1, __ATOMIC_RELAXED);
    return NULL;
}

/* Reads a counter of CPU 1 from CPU 0. An idle CPU might not need an interrupt for that. */
static void call_across(void)
{
    static int is_busy;
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .size = sizeof(clock)};
    int counter = (int)syscall(SYS_perf_event_open, &clock, -1, 1, -1, 0);
    move_to(0);
    pthread_create(&(pthread_t){0}, NULL, keep_busy, &is_busy);
    while (!__atomic_load_n(&is_busy, __ATOMIC_RELAXED))
        usleep(1000);
    for (int i = 0; i < ROUNDS; i++) {
        mark(3, 0);
        if (read(counter, &(long){0}, sizeof(long)) < 0)
            err(1, "cannot read a counter");
        mark(0, 0);
    }
}

/* Writes 30 bytes and 5, reads 7 and then 10 + 18, and tries three messages and a semaphore. */
static void make_calls(void)
{
    char bytes[64] = "";
    struct iovec parts[] = {{bytes, 10}, {bytes, 40}};
    int fd = memfd_create("bytes", 0);
    mark(1, 0);
    if (pwrite(fd, bytes, 30, 0) + pwrite(fd, bytes, 5, 30) != 35 ||
        read(fd, bytes, 7) + readv(fd, parts, 2) + read(fd, bytes, 1) != 35)
        err(1, "cannot pass bytes");
    for (int i = 0; i < 2; i++)
        msgsnd(INT32_MAX, (long[400]){1}, 3001, 0);
    msgrcv(-1, bytes, 1, 0, 0);
    semop(-1, &(struct sembuf){0}, 1);
    mark(0, 0);
}

/* WINCH comes by tkill, and URG from a timer. Both are blocked, and then waited for. */
static void send_rare_signals(void)
{
    sigset_t set;
    timer_t timer;
    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGURG);
    sigprocmask(SIG_BLOCK, &set, NULL);
    syscall(SYS_tkill, gettid(), SIGWINCH);
    sigpending(&(sigset_t){0});
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGURG}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL);
    sigwaitinfo(&set, NULL);
    sigwaitinfo(&set, NULL);
}

static void write_to(volatile char *memory)
{
    mark((long)memory, 1);
    for (long page = 0; page < PAGES; page++)
        memory[page * PAGE_BYTES + 5] = 1;
    mark(0, 0);
}

/* Writes to fresh pages, and to each again while a child shares it. */
static void fault_twice(void)
{
    size_t size = (size_t)PAGES * PAGE_BYTES;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    write_to(memory);
    pid_t child = fork();
    if (!child)
        forever(NULL);
    write_to(memory);
    kill(child, SIGKILL);
    wait(NULL);
    munmap(memory, size);
    sbrk(3L * PAGE_BYTES);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {
        {"births", be_born_and_die}, {"cold", exec_from_unmapped_pages},
        {"signals", send_signals},   {"switches", switch_often},
        {"faults", fault_twice},     {"yields", yield_in_vain},
        {"across", call_across},     {"calls", make_calls},
        {"rare", send_rare_signals},
    };
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
            if (strcmp(argv[word], kinds[i].name) == 0)
                kinds[i].run();
    return 0;
}
