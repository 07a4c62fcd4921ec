/*
 * chains SHAPE N [LIBRARY]: calls getppid N times at the end of a known chain of calls. It is built
 * without frame pointers, inlining or tail calls.
 *
 *     plain    main a b c                    sorted   main sort qsort... compare c
 *     both     those of plain and sorted     deep     main, then 151 of descend, then c
 *     signal   main interrupted raise... on_signal c
 *     aligned  main realigned sized c, whose frames need more than an offset to unwind
 *     thread   start_thread in_thread a b c  children plain, once in each of N new processes
 *     library  main, in_library of LIBRARY, c
 *     jit      main, code in no file that keeps a frame pointer, c
 *     lost     main, code in no file that does not, c
 *     spin     main spin, then the clock through the vDSO, for N ms of CPU time; no getppid
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum {
    DEPTH = 150
};

APART void c(void)
{
    getppid();
}

APART void b(void)
{
    c();
}

APART void a(void)
{
    b();
}

APART int compare(const void *left, const void *right)
{
    c();
    return *(const int *)left - *(const int *)right;
}

APART void sort(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof(int), compare);
}

APART void descend(int levels)
{
    if (levels)
        descend(levels - 1);
    else
        c();
}

APART void on_signal(int number)
{
    (void)number;
    c();
}

APART void interrupted(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
}

APART void use(void *bytes)
{
    (void)bytes;
}

APART void sized(size_t size)
{
    char bytes[size];
    use(bytes);
    c();
}

APART void realigned(size_t size)
{
    _Alignas(64) char line[64];
    char bytes[size];
    use(line);
    use(bytes);
    sized(size);
}

APART void *in_thread(void *unused)
{
    a();
    return unused;
}

APART void spin(long ms)
{
    struct timespec now;
    /* Under emulation, starting may have taken longer than that. */
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

typedef void relay(void (*function)(void));

static relay *generate(int keeps_frame)
{
    /* Without a file, only its address tells it from other code. */
    void *code =
        mmap((void *)0x10000000, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef __x86_64__
    /* push %rbp; mov %rsp, %rbp, or else clear it; call *%rdi; pop %rbp; ret */
    memcpy(code,
           keeps_frame ? "\x55\x48\x89\xe5\xff\xd7\x5d\xc3" : "\x55\x48\x31\xed\xff\xd7\x5d\xc3",
           8);
#else
    /* stp x29, x30, [sp, -16]!; mov x29, sp, or else clear it; blr x0; ldp x29, x30; ret */
    unsigned words[] = {0xa9bf7bfd, keeps_frame ? 0x910003fd : 0xd280001d, 0xd63f0000, 0xa8c17bfd,
                        0xd65f03c0};
    __builtin___clear_cache(code, mempcpy(code, words, sizeof(words)));
#endif
    return (relay *)code;
}

static void start_again(const char *program)
{
    if (fork() == 0)
        _exit(execl(program, program, "plain", "1", (char *)NULL));
    wait(NULL);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *shape = argv[1];
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(shape, "spin") == 0) {
        spin(count);
        return 0;
    }
    relay *through = NULL;
    if (argc > 3)
        through = (relay *)dlsym(dlopen(argv[3], RTLD_NOW), "in_library");
    else if (strcmp(shape, "jit") == 0 || strcmp(shape, "lost") == 0)
        through = generate(*shape == 'j');
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (strcmp(shape, "plain") == 0 || strcmp(shape, "both") == 0)
            a();
        if (strcmp(shape, "sorted") == 0 || strcmp(shape, "both") == 0)
            sort();
        else if (strcmp(shape, "deep") == 0)
            descend(DEPTH);
        else if (strcmp(shape, "signal") == 0)
            interrupted();
        else if (strcmp(shape, "aligned") == 0)
            realigned(argc);
        else if (strcmp(shape, "children") == 0)
            start_again(argv[0]);
        else if (strcmp(shape, "thread") == 0 && !pthread_create(&thread, NULL, in_thread, NULL))
            pthread_join(thread, NULL);
        else if (through)
            through(c);
    }
    return 0;
}
