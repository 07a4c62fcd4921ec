/*
 * Makes the kernel do a known amount of work between two marks.
 *
 *   kernel_work faults N   touches N new pages
 *   kernel_work locks N    N times takes the rtnl mutex, its own siglock, and tasklist_lock to read
 *   kernel_work queue N    passes N bytes through a terminal, each by a work item of its own
 *   kernel_work block MS   waits MS or more for a terminal's mutex, until a signal interrupts that
 *   kernel_work write MS   waits MS or more to write to a file, whose descriptor is in the mark
 *   kernel_work spin N     N threads fight for their siglock and for tasklist_lock, until SIGUSR1
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <net/if.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "workload.h"

static int master, slave, file, faults;
static long count;

static void touch_pages(void)
{
    size_t page = getpagesize();
    volatile char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
    mark(1, 0);
    for (long i = 0; i < count; i++)
        memory[i * page] = 1;
    mark(0, 0);
}

static void take_locks(void)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    mark(1, 0);
    for (long i = 0; i < count; i++) {
        ioctl(fd, SIOCGIFCONF, &(struct ifconf){0});
        syscall(SYS_rt_sigprocmask, i % 2 ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL, 8);
        getpriority(PRIO_PGRP, 0);
    }
    mark(0, 0);
}

static void pass_bytes(void)
{
    for (long i = 0; i < count; i++)
        if (write(master, "x", 1) != 1 || read(slave, &(char){0}, 1) != 1)
            err(1, "cannot use the terminal");
}

/* The first reader of a terminal sleeps with its mutex. */
static void *read_first(void *tid)
{
    __atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
    return (void *)read(slave, &(char){0}, 1);
}

static void await_call(const pid_t *tid, int call, int descriptor)
{
    char path[64], line[32] = "", expected[32];
    snprintf(expected, sizeof(expected), "%d %#x ", call, descriptor);
    while (strncmp(line, expected, strlen(expected)) != 0) {
        usleep(1000);
        snprintf(path, sizeof(path), "/proc/self/task/%d/syscall",
                 __atomic_load_n(tid, __ATOMIC_ACQUIRE));
        int fd = open(path, O_RDONLY);
        if (fd >= 0 && (read(fd, line, sizeof(line) - 1) < 0 || close(fd) < 0))
            err(1, "cannot read %s", path);
    }
}

static void *interrupt_main(void *unused)
{
    await_call(&(pid_t){getpid()}, SYS_read, slave);
    usleep(count * 1000);
    tgkill(getpid(), getpid(), SIGUSR1);
    return unused;
}

static void ignore(int signal)
{
    (void)signal;
}

static void block(void)
{
    static pid_t first;
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_create(&thread, NULL, read_first, &first);
    await_call(&first, SYS_read, slave);
    pthread_create(&thread, NULL, interrupt_main, NULL);
    mark(1, 0);
    if (read(slave, &(char){0}, 1) >= 0)
        errx(1, "the read was not interrupted");
    mark(0, 0);
}

/* The first writer of a file holds its semaphore until the page that it writes from is there. */
static void *write_first(void *page)
{
    return (void *)write(file, page, 1);
}

static void *release_first(void *unused)
{
    await_call(&(pid_t){getpid()}, SYS_pwrite64, file);
    usleep(count * 1000);
    close(faults);
    return unused;
}

static void write_second(void)
{
    pthread_t thread;
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register absent = {{(uintptr_t)page, getpagesize()},
                                     .mode = UFFDIO_REGISTER_MODE_MISSING};
    file = memfd_create("file", 0);
    faults = (int)syscall(SYS_userfaultfd, 0);
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        ioctl(faults, UFFDIO_REGISTER, &absent))
        err(1, "cannot hold a page back");
    pthread_create(&thread, NULL, write_first, page);
    if (read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) < 0)
        err(1, "cannot wait for the fault");
    pthread_create(&thread, NULL, release_first, NULL);
    mark(1, file);
    if (pwrite(file, "x", 1, 0) != 1)
        err(1, "cannot write");
    mark(0, 0);
}

static _Atomic int is_over;

static void end_fight(int signal)
{
    is_over = signal;
}

static void *fight(void *index)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(*(long *)index % 2, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
    while (!is_over) {
        mark(1, 0);
        for (int i = 0; i < 200; i++)
            sigpending(&(sigset_t){0});
        for (int i = 0; i < 50; i++)
            i % 2 ? getpriority(PRIO_PGRP, 0) : setpgid(0, getpgrp());
        mark(0, 0);
    }
    return NULL;
}

static void spin(void)
{
    signal(SIGUSR1, end_fight);
    run_threads(count, fight);
}

int main(int argc, char **argv)
{
    struct termios raw = {0};
    count = number_argument(argc, argv, 2);
    cfmakeraw(&raw);
    if (openpty(&master, &slave, NULL, &raw, NULL) < 0)
        err(1, "cannot make a terminal");
    static void (*const kinds[])(void) = {
        ['f'] = touch_pages, ['l'] = take_locks,   ['q'] = pass_bytes,
        ['b'] = block,       ['w'] = write_second, ['s'] = spin,
    };
    kinds[(unsigned char)*argv[1]]();
    return 0;
}
