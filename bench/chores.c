#include "chores.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "workload.h"

enum {
    PATHS = 50000,
    DEPTH = 12,
    FUNCTIONS = 5000,
    PAGE = 4096
};

static long checked(long result)
{
    if (result < 0)
        err(1, "a chore failed");
    return result;
}

/* One of PATHS paths, of 60 to 130 bytes, that differ late. No file is looked up. */
static void name_path(long turn)
{
    static const char FOLDERS[] = "node_modules/@scope/package/dist/esm/internal/operators/src/lib";
    char path[160];
    long number = turn * 7919 % PATHS;
    snprintf(path, sizeof path, "srv/builds/workspace/project/%.*s/generated/module-%ld.min.js",
             (int)(number % sizeof FOLDERS), FOLDERS, number);
    syscall(SYS_faccessat, -1, path, 0);
}

static void descend(long choices, int depth);

#define BRANCH(name)                                                 \
    __attribute__((noipa)) static void name(long choices, int depth) \
    {                                                                \
        descend(choices, depth);                                     \
    }

BRANCH(go_left)
BRANCH(go_right)

__attribute__((noipa)) static void descend(long choices, int depth)
{
    if (depth == DEPTH)
        mark(0, 0);
    else
        (choices & 1 ? go_left : go_right)(choices >> 1, depth + 1);
}

/* Calls getppid at the end of one of 4,096 chains of calls. */
static void go_deep(long turn)
{
    descend(turn, 0);
}

/* Each is 16 bytes long, and starts with an instruction that a uprobe need not step over. */
__asm__(".macro one_of_many\n"
        ".type many_\\@, %function; many_\\@: nop; ret; .size many_\\@, . - many_\\@; .balign 16\n"
        ".endm\n"
        ".pushsection .text; .balign 16; all_of_many: .rept 5000; one_of_many; .endr; .popsection");

static void call_one_of_many(long turn)
{
    extern const char all_of_many[] __attribute__((visibility("hidden")));
    ((void (*)(void))(all_of_many + turn % FUNCTIONS * 16))();
}

static void seek(long turn)
{
    syscall(SYS_lseek, -1L, turn, SEEK_SET);
}

static void on_signal(int number)
{
    (void)number;
}

static void signal_self(long turn)
{
    if (turn == 0)
        signal(SIGUSR1, on_signal);
    if (turn % 2)
        kill(getpid(), SIGUSR1);
    else
        tgkill(getpid(), gettid(), SIGUSR1);
}

static void *idle(void *unused)
{
    return unused;
}

static void start_thread(long turn)
{
    (void)turn;
    run_threads(1, idle);
}

/* The child opens eight files of its own, which do not exist, and reads one that does. */
static void start_process(long turn)
{
    if (checked(fork()) != 0) {
        wait(NULL);
        return;
    }
    char text[64];
    for (int i = 0; i < 8; i++) {
        snprintf(text, sizeof text, "/proc/self/root/missing/%ld/%d.h", turn, i);
        open(text, O_RDONLY);
    }
    _exit(read(open("/proc/self/stat", O_RDONLY), text, sizeof text) < 0);
}

static void *echo(void *pipes)
{
    const int *fds = pipes;
    char byte;
    while (read(fds[0], &byte, 1) == 1 && write(fds[3], &byte, 1) == 1)
        continue;
    return NULL;
}

/* A byte goes to another thread and back, so that each thread leaves the CPU once. */
static void switch_threads(long turn)
{
    static int fds[4];
    pthread_t thread;
    char byte = 0;
    if (turn == 0 && (pipe(fds) || pipe(fds + 2) || pthread_create(&thread, NULL, echo, fds)))
        errx(1, "cannot start a thread");
    checked(write(fds[1], &byte, 1));
    checked(read(fds[2], &byte, 1));
}

static void fault(long turn)
{
    static volatile char *page;
    if (turn == 0)
        page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    madvise((void *)page, PAGE, MADV_DONTNEED);
}

static void read_self(long turn, int flags, size_t size)
{
    static _Alignas(PAGE) char block[PAGE];
    static int fd;
    if (turn == 0)
        fd = (int)checked(open("/proc/self/exe", O_RDONLY | flags));
    checked(pread(fd, block, size, 0));
}

static void read_cached(long turn)
{
    read_self(turn, 0, 1);
}

static void read_from_disk(long turn)
{
    read_self(turn, O_DIRECT, PAGE);
}

/* A socket on the loopback interface that is connected to itself. */
static int looped_socket(int type)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = (int)checked(socket(AF_INET, type, 0));
    checked(bind(fd, (struct sockaddr *)&address, size));
    checked(getsockname(fd, (struct sockaddr *)&address, &size));
    checked(connect(fd, (struct sockaddr *)&address, size));
    return fd;
}

static void send_to_self(long turn, int type)
{
    static int fd;
    char byte = 0;
    if (turn == 0)
        fd = looped_socket(type);
    if (turn == 0 && type == SOCK_STREAM)
        checked(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    checked(write(fd, &byte, 1));
    checked(read(fd, &byte, 1));
}

static void send_datagram(long turn)
{
    send_to_self(turn, SOCK_DGRAM);
}

static void send_segment(long turn)
{
    send_to_self(turn, SOCK_STREAM);
}

static void compute(long turn)
{
    for (volatile long i = 0; i < 1000; i++)
        turn++;
}

chore *chore_named(const char *name)
{
    static const struct {
        const char *name;
        chore *run;
    } CHORES[] = {{"paths", name_path},
                  {"stacks", go_deep},
                  {"many", call_one_of_many},
                  {"seeks", seek},
                  {"signals", signal_self},
                  {"threads", start_thread},
                  {"processes", start_process},
                  {"switches", switch_threads},
                  {"faults", fault},
                  {"reads", read_cached},
                  {"disk", read_from_disk},
                  {"udp", send_datagram},
                  {"tcp", send_segment},
                  {"compute", compute}};
    for (size_t i = 0; i < sizeof CHORES / sizeof CHORES[0]; i++)
        if (strcmp(name, CHORES[i].name) == 0)
            return CHORES[i].run;
    return NULL;
}
