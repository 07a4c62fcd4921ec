/*
 * locks turns N MS    N times, "holder" keeps each of three locks for MS while "waiter" wants it;
 *                     meanwhile "sleeper" waits on a condition
 * locks alone N       takes a mutex N times, with no other thread
 * locks bare N 32|64  N times, by that ABI of x86: a futex(2) that returns at once, and one
 *                     that sleeps
 * locks kernel N DIR  four threads each map memory, and create a file in DIR, N times
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "workload.h"

static pthread_mutex_t account = PTHREAD_MUTEX_INITIALIZER, quiet = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t *on_heap;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static sem_t is_held, has_passed;
static long count, hold_ms, waiter_tid, is_over;
static const char *folder;

/* However slow the machine, the waiter is asleep on the lock before the time starts. */
static void keep(const void *lock)
{
    char path[64];
    sem_post(&is_held);
    for (uintptr_t address = 0; address - (uintptr_t)lock >= sizeof(pthread_mutex_t);) {
        char line[256] = "";
        usleep(1000);
        snprintf(path, sizeof(path), "/proc/self/task/%ld/syscall",
                 __atomic_load_n(&waiter_tid, __ATOMIC_ACQUIRE));
        int fd = open(path, O_RDONLY);
        if (fd >= 0 && read(fd, line, sizeof(line) - 1) > 0 && strchr(line, ' '))
            address = strtoul(strchr(line, ' '), NULL, 0);
        if (fd >= 0)
            close(fd);
    }
    usleep(hold_ms * 1000);
}

static __attribute__((noinline)) void hold(void)
{
    for (long i = 0; i < 3 * count; i++) {
        pthread_mutex_t *mutex = i % 3 ? on_heap : &account;
        if (i % 3 == 2) {
            pthread_rwlock_wrlock(&table);
            keep(&table);
            pthread_rwlock_unlock(&table);
        } else {
            pthread_mutex_lock(mutex);
            keep(mutex);
            pthread_mutex_unlock(mutex);
        }
        sem_wait(&has_passed);
    }
}

static __attribute__((noinline)) void want(void)
{
    __atomic_store_n(&waiter_tid, gettid(), __ATOMIC_RELEASE);
    for (long i = 0; i < 3 * count; i++) {
        pthread_mutex_t *mutex = i % 3 ? on_heap : &account;
        sem_wait(&is_held);
        if (i % 3 == 2) {
            pthread_rwlock_rdlock(&table);
            pthread_rwlock_unlock(&table);
        } else {
            pthread_mutex_lock(mutex);
            pthread_mutex_unlock(mutex);
        }
        sem_post(&has_passed);
    }
}

static void *take_turns(void *index)
{
    long role = *(long *)index;
    prctl(PR_SET_NAME, (const char *[]){"holder", "waiter", "sleeper"}[role]);
    if (role < 2)
        (role ? want : hold)();
    if (role == 1)
        return NULL;
    pthread_mutex_lock(&quiet);
    is_over |= role == 0;
    while (!is_over)
        pthread_cond_wait(&finished, &quiet);
    pthread_mutex_unlock(&quiet);
    pthread_cond_signal(&finished);
    return NULL;
}

#ifdef __x86_64__
static int *bare;
static long bits;

static long futex(long command, long value)
{
    if (bits == 64)
        return syscall(SYS_futex, bare, command, value, NULL);
    long result;
    __asm__ volatile("int $0x80"
                     : "=a"(result)
                     : "a"(240L), "b"(bare), "c"(command), "d"(value), "S"(0L), "D"(-1L)
                     : "memory", "r8", "r9", "r10", "r11");
    return result;
}

static void *use_futex(void *index)
{
    for (long i = 0; i < count; i++) {
        if (*(long *)index) {
            __atomic_store_n(&waiter_tid, gettid(), __ATOMIC_RELEASE);
            futex(FUTEX_WAIT_PRIVATE, 1);
            futex(FUTEX_WAIT_PRIVATE, 0);
        } else {
            /* A thread looks asleep until its CPU has taken the last wake-up. */
            do
                keep(bare);
            while (futex(FUTEX_WAKE_PRIVATE, 1) == 0);
        }
    }
    return NULL;
}
#endif

static void *load_kernel(void *index)
{
    const size_t size = 1 << 16;
    char path[4096];
    snprintf(path, sizeof(path), "%s/%ld", folder, *(long *)index);
    for (long i = 0; i < count; i++) {
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        int fd = open(path, O_CREAT | O_WRONLY, 0600);
        if (memory == MAP_FAILED || fd < 0)
            err(1, "%s", path);
        memset(memory, 1, size);
        munmap(memory, size);
        close(fd);
        unlink(path);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    count = number_argument(argc, argv, 2);
    if (strcmp(argv[1], "turns") == 0) {
        hold_ms = number_argument(argc, argv, 3);
        on_heap = calloc(1, sizeof(pthread_mutex_t));
        sem_init(&is_held, 0, 0);
        sem_init(&has_passed, 0, 0);
        run_threads(3, take_turns);
#ifdef __x86_64__
    } else if (strcmp(argv[1], "bare") == 0) {
        bits = number_argument(argc, argv, 3);
        bare = mmap((void *)0x10000000, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        run_threads(2, use_futex);
#endif
    } else if (strcmp(argv[1], "kernel") == 0) {
        folder = argv[argc - 1];
        run_threads(4, load_kernel);
    } else {
        for (long i = 0; i < count; i++) {
            pthread_mutex_lock(&account);
            pthread_mutex_unlock(&account);
        }
    }
    return 0;
}
