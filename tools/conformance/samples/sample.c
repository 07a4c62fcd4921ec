/*
 * The workload for the DTraceToolkit's scripts: each argument names a job with known counts. It
 * runs in a folder on a disk of its own, and under whatever name a script looks for.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    PAGE = 4096
};

static char buffer[MEGABYTE];

#define CHECKED(call) checked(call, #call)
#define TIMES(n) for (int turn = 0; turn < (n); turn++)

static long checked(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return result;
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void in_threads(int count, void *(*work)(void *))
{
    pthread_t threads[8];
    TIMES(count) pthread_create(&threads[turn], NULL, work, NULL);
    TIMES(count) pthread_join(threads[turn], NULL);
}

/* 100 writes of 1,000 bytes and 100 reads of 500, on descriptor 7. */
static void files(void)
{
    int fd = (int)CHECKED(dup2(creat("made", 0600), 7));
    TIMES(100) CHECKED(write(fd, buffer, 1000));
    CHECKED(dup2(open("made", O_RDONLY), fd));
    TIMES(100) CHECKED(read(fd, buffer, 500));
    TIMES(3) CHECKED((long)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0));
    TIMES(9) close((int)CHECKED(open("made", O_RDONLY)));
    CHECKED(stat("made", &(struct stat){0}));
    CHECKED(open("absent", O_RDONLY) >= 0 ? -1 : 0);
}

/* A megabyte goes to the disk, and comes back from it. */
static void disk(void)
{
    int fd = (int)CHECKED(open("data", O_RDWR));
    CHECKED(write(fd, buffer, MEGABYTE));
    CHECKED(fdatasync(fd));
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    CHECKED(lseek(fd, 0, SEEK_SET));
    CHECKED(read(fd, buffer, MEGABYTE));
}

static void faults(void)
{
    char *pages = mmap(NULL, 2000L * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECKED(madvise(pages, 2000L * PAGE, MADV_NOHUGEPAGE));
    TIMES(2000) pages[(long)turn * PAGE] = 1;
}

__attribute__((noipa)) static int leaf(int n)
{
    return n + 1;
}

static void calls(void)
{
    TIMES(1000) getppid();
}

static void few(void)
{
    TIMES(5) leaf(0x40 + turn);
}

static void ignore(int number)
{
    (void)number;
}

static void signals(void)
{
    signal(SIGUSR1, ignore);
    TIMES(3) CHECKED(kill(getpid(), SIGUSR1));
}

static void become(void)
{
    CHECKED(setuid(1234));
}

static void crash(void)
{
    *(volatile char *)mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static void naps(void)
{
    TIMES(200) usleep(1000);
}

__attribute__((noipa)) static void *burn(void *result)
{
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        TIMES(1000000) __asm__ volatile("");
    return result;
}

static void spin(void)
{
    burn(NULL);
}

/* More threads than CPUs. */
static void crowd(void)
{
    in_threads(6, burn);
}

/* Three children that use half a second each. */
static void children(void)
{
    TIMES(3)
    {
        if (CHECKED(syscall(SYS_fork)) == 0)
            _exit(burn(NULL) != NULL);
        wait(NULL);
    }
}

static void programs(void)
{
    TIMES(5)
    {
        if (CHECKED(fork()) == 0)
            CHECKED(execl("/bin/true", "true", "one", "two", NULL));
        wait(NULL);
    }
}

static void entropy(void)
{
    int fd = (int)CHECKED(open("/dev/urandom", O_RDONLY));
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        CHECKED(read(fd, buffer, MEGABYTE));
}

/* Threads that share a descriptor wait for the mutex of its offset. */
static void *read_shared(void *result)
{
    TIMES(30)
    {
        CHECKED(lseek(7, 0, SEEK_SET));
        CHECKED(read(7, buffer, MEGABYTE));
    }
    return result;
}

static void contend(void)
{
    CHECKED(dup2(open("data", O_RDONLY), 7));
    in_threads(6, read_shared);
}

/* Each barrier interrupts the other CPU, if the other thread is running there. */
static void *raise_barriers(void *result)
{
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < 0.3)
        CHECKED(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
    return result;
}

static void barriers(void)
{
    CHECKED(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0));
    in_threads(2, raise_barriers);
}

/* The guest has this folder from the host, uncached, so each look is answered by an interrupt. */
static void interrupts(void)
{
    TIMES(100) CHECKED(stat("/run/guest/run", &(struct stat){0}));
}

/* A socket on the loopback device, and another that is connected to it. */
static void socket_pair(int type, int *server, int *client)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    *server = (int)CHECKED(socket(AF_INET, type, 0));
    *client = (int)CHECKED(socket(AF_INET, type, 0));
    CHECKED(bind(*server, (struct sockaddr *)&address, size));
    CHECKED(getsockname(*server, (struct sockaddr *)&address, &size));
    CHECKED(type == SOCK_STREAM ? listen(*server, 1) : 0);
    CHECKED(connect(*client, (struct sockaddr *)&address, size));
    if (type == SOCK_STREAM)
        *server = (int)CHECKED(accept(*server, NULL, NULL));
}

static void exchange(int type, int count, int size)
{
    int server, client;
    socket_pair(type, &server, &client);
    TIMES(count)
    {
        CHECKED(write(client, buffer, size));
        CHECKED(read(server, buffer, size));
    }
}

static void tcp(void)
{
    exchange(SOCK_STREAM, 100, 1000);
}

static void udp(void)
{
    exchange(SOCK_DGRAM, 50, 100);
}

/* Four requests, each answered after 50 ms. */
static void web(void)
{
    static const char request[] = "GET http://www.example.org/index.html HTTP/1.1\r\n\r\n";
    TIMES(4)
    {
        int server, client;
        socket_pair(SOCK_STREAM, &server, &client);
        CHECKED(write(client, request, strlen(request)));
        CHECKED(read(server, buffer, 100));
        usleep(50000);
        CHECKED(write(server, "HTTP/1.1 200 OK\r\n\r\n", 19));
        CHECKED(read(client, buffer, 100));
    }
}

/* A word of four letters and a space each second, until it is ended. */
static void typing(void)
{
    int ends[2];
    CHECKED(pipe(ends));
    CHECKED(dup2(ends[0], 0));
    for (int i = 0;; i++) {
        CHECKED(write(ends[1], &"word "[i % 5], 1));
        CHECKED(read(0, buffer, 1));
        usleep(200000);
    }
}

/* Reads a kilobyte every 10 ms, until it is ended. */
static void reading(void)
{
    for (CHECKED(dup2(open("data", O_RDONLY), 7)); true; usleep(10000)) {
        CHECKED(lseek(7, 0, SEEK_SET));
        CHECKED(read(7, buffer, 1024));
    }
}

#define JOB(name)   \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} JOBS[] = {
    JOB(files),    JOB(disk),    JOB(faults),  JOB(calls),    JOB(few),        JOB(signals),
    JOB(become),   JOB(crash),   JOB(naps),    JOB(spin),     JOB(crowd),      JOB(children),
    JOB(programs), JOB(entropy), JOB(contend), JOB(barriers), JOB(interrupts), JOB(tcp),
    JOB(udp),      JOB(web),     JOB(typing),  JOB(reading),
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof(JOBS) / sizeof(JOBS[0]); j++)
            if (strcmp(argv[i], JOBS[j].name) == 0)
                JOBS[j].run();
    return 0;
}
