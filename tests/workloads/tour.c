/*
 * tour FOLDER: goes through files, pipes, sockets, sleeps and threads, with known amounts of each.
 * Every stop is a child with a name of its own.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "workload.h"

static char buffer[4096];
static int listener;
static struct sockaddr_storage address;
static socklen_t address_size;

static void check(long result, long expected, const char *what)
{
    if (result != expected)
        err(1, "%s", what);
}

static void put(int fd, int times, size_t size)
{
    while (times--)
        check(write(fd, buffer, size), (long)size, "write");
}

/* 10 writes of 1000 to a, then on the same descriptor number 3 of 7 to b, through a copy of it. */
static void write_files(void)
{
    int fd = open("a", O_WRONLY | O_CREAT, 0600);
    put(fd, 10, 1000);
    close(fd);
    fd = open("b", O_WRONLY | O_CREAT, 0600);
    dup2(fd, 20);
    close(fd);
    put(20, 3, 7);
}

/* 2 opens that fail; 4 reads of a, the last at its end; a page of it mapped. */
static void read_files(void)
{
    for (int i = 0; i < 2; i++)
        check(open("missing", O_RDONLY), -1, "open");
    int fd = open("a", O_RDONLY);
    while (read(fd, buffer, sizeof buffer) > 0)
        continue;
    check(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED, 0, "mmap");
}

static void sleep_twice(void)
{
    usleep(100000);
    poll(NULL, 0, 50);
}

static void serve(void)
{
    int fd = accept(listener, NULL, NULL);
    for (int i = 0; i < 5; i++) {
        check(recv(fd, buffer, 30, MSG_WAITALL), 30, "recv");
        put(fd, 1, 200);
    }
}

static void ask(void)
{
    int fd = socket(address.ss_family, SOCK_STREAM, 0);
    check(connect(fd, (struct sockaddr *)&address, address_size), 0, "connect");
    for (int i = 0; i < 5; i++) {
        put(fd, 1, 30);
        check(recv(fd, buffer, 200, MSG_WAITALL), 200, "recv");
    }
}

static void *mark_often(void *unused)
{
    for (int i = 0; i < 50; i++)
        mark(i, 0);
    return unused;
}

static void start_threads(void)
{
    run_threads(3, mark_often);
}

/* Descriptor 30 outlives the exec and 31 does not, so the pipe that gets 31 must not be "closed".
 */
static void execute(void)
{
    dup2(open("kept", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), 30);
    dup3(open("closed", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), 31, O_CLOEXEC);
    execl("/proc/self/exe", "tour", NULL);
}

static void after_exec(void)
{
    int ends[2];
    prctl(PR_SET_NAME, "executed");
    check(pipe(ends), 0, "pipe");
    put(30, 1, 11);
    put(fcntl(ends[1], F_DUPFD, 31), 1, 13);
}

static void start(const char *name, void (*stop)(void))
{
    if (fork() == 0) {
        prctl(PR_SET_NAME, name);
        stop();
        _exit(0);
    }
}

static void run(const char *name, void (*stop)(void))
{
    start(name, stop);
    for (int status; wait(&status) > 0;)
        check(status, 0, name);
}

static void converse(const char *server, const char *client, const void *place, socklen_t size)
{
    listener = socket(((const struct sockaddr *)place)->sa_family, SOCK_STREAM, 0);
    address_size = sizeof address;
    check(bind(listener, place, size) || listen(listener, 1), 0, "listen");
    getsockname(listener, (struct sockaddr *)&address, &address_size);
    start(server, serve);
    run(client, ask);
    close(listener);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        after_exec();
        return 0;
    }
    check(chdir(argv[1]), 0, argv[1]);
    run("writer", write_files);
    run("reader", read_files);
    run("sleeper", sleep_twice);
    struct sockaddr_in tcp = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un local = {AF_UNIX, "door"};
    converse("tcp-server", "tcp-client", &tcp, sizeof tcp);
    converse("unix-server", "unix-client", &local, sizeof local);
    run("threads", start_threads);
    run("executor", execute);
    return 0;
}
