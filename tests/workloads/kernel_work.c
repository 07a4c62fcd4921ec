/*
 * Makes the kernel do a known amount of work between two marks.
 *
 *   kernel_work faults N   touches N new pages
 *   kernel_work locks N    N times takes the rtnl mutex, its own siglock, and tasklist_lock to read
 *   kernel_work queue N    passes N bytes through a terminal, each by a work item of its own
 *   kernel_work block MS   waits MS or more for a terminal's mutex, until a signal interrupts that
 */
#include <fcntl.h>
#include <net/if.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "workload.h"

static int master, slave;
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

static void await_read(const pid_t *tid)
{
    char path[64], line[32] = "", expected[32];
    snprintf(expected, sizeof(expected), "%d %#x ", SYS_read, slave);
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
    await_read(&(pid_t){getpid()});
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
    await_read(&first);
    pthread_create(&thread, NULL, interrupt_main, NULL);
    mark(1, 0);
    if (read(slave, &(char){0}, 1) >= 0)
        errx(1, "the read was not interrupted");
    mark(0, 0);
}

int main(int argc, char **argv)
{
    struct termios raw = {0};
    count = number_argument(argc, argv, 2);
    cfmakeraw(&raw);
    if (openpty(&master, &slave, NULL, &raw, NULL) < 0)
        err(1, "cannot make a terminal");
    char mode = *argv[1];
    (mode == 'f' ? touch_pages : mode == 'l' ? take_locks : mode == 'q' ? pass_bytes : block)();
    return 0;
}
