/*
 * Known numbers of the events in the lives of processes. The arguments say which. Each child
 * ends before the next starts.
 */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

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
        {"faults", fault_twice},
    };
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
            if (strcmp(argv[word], kinds[i].name) == 0)
                kinds[i].run();
    return 0;
}
