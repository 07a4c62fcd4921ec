/*
 * settled FOLDER: puts a process in a known state, calls mark(BYTES, 0), and then makes system
 * calls with known arguments until mark(0, 1). BYTES is the address of "a\0\"b\n".
 *
 *   descriptors   0 to 2; 3 is FOLDER/inner/file, of 10 bytes; 4 is a pipe; 5 is a socket
 *   folder        FOLDER/inner
 *   limit         100 open files
 *   memory        8,000 pages of data more than it began with, and half of them are resident
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <time.h>

#include "workload.h"

enum {
    PAGES = 8000
};

static void settle(const char *folder)
{
    int ends[2];
    closefrom(3);
    if (chdir(folder) < 0 || mkdir("inner", 0700) < 0 || chdir("inner") < 0 ||
        open("file", O_RDWR | O_CREAT, 0600) != 3 || pipe(ends) < 0 || close(ends[1]) < 0 ||
        socket(AF_INET, SOCK_DGRAM, 0) != 5 ||
        writev(3, (struct iovec[]){{"abc", 3}, {"defghij", 7}}, 2) != 10 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) < 0)
        err(1, "cannot settle in %s", folder);
    size_t size = (size_t)PAGES * getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size / 2, MADV_POPULATE_WRITE);
}

/* None of them has an effect. */
static void make_calls(void)
{
    struct sockaddr_in four = {AF_INET, htons(80), {htonl(0x0a000001)}, {0}};
    struct sockaddr_in6 six = {AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT, 0};
    struct sockaddr_un local = {AF_UNIX, "/no/socket"};
    syscall(SYS_write, -1, "a\0\"b\n", 5);
    syscall(SYS_connect, -1, &four, sizeof(four));
    syscall(SYS_connect, -1, &six, sizeof(six));
    syscall(SYS_bind, -1, &local, sizeof(local));
    syscall(SYS_socket, AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, -1);
    syscall(SYS_faccessat, AT_FDCWD, "/no/such", R_OK | X_OK);
    syscall(SYS_mmap, 0L, 0L, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    syscall(SYS_futex, 0L, FUTEX_WAKE_PRIVATE, 1, 0L, 0L, 0);
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 5}, 0L);
    syscall(SYS_fcntl, -1, F_GETFL, 0L);
    syscall(SYS_lseek, -1, -2L, SEEK_END);
}

int main(int argc, char **argv)
{
    settle(argc > 1 ? argv[1] : "");
    static char bytes[] = "a\0\"b\n";
    bytes[0] = 'a'; /* so that its page is there */
    mark((long)bytes, 0);
    make_calls();
    mark(0, 1);
    return 0;
}
