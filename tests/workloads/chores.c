/*
 * chores naps|pages N: takes N naps of 10 ms, or touches N new pages, under the name "worker".
 *
 * The kernel adds switches and faults of its own, so the program measures itself, just inside that
 * name and just outside it. It prints "switches", "faults" and "microseconds", each with both.
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "workload.h"

struct usage {
    long switches, faults, microseconds;
};

static struct usage measure(void)
{
    struct rusage used;
    struct timespec now;
    getrusage(RUSAGE_SELF, &used);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (struct usage){used.ru_nvcsw + used.ru_nivcsw, used.ru_minflt + used.ru_majflt,
                          now.tv_sec * 1000000 + now.tv_nsec / 1000};
}

__attribute__((noinline)) static void take_naps(long count)
{
    while (count--)
        usleep(10000);
}

static void touch_pages(long count)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++)
        memory[i * page] = 1;
}

int main(int argc, char **argv)
{
    long count = number_argument(argc, argv, 2);
    struct usage before = measure();
    prctl(PR_SET_NAME, "worker");
    struct usage start = measure();
    (strcmp(argv[1], "naps") == 0 ? take_naps : touch_pages)(count);
    struct usage end = measure();
    prctl(PR_SET_NAME, "chores");
    struct usage after = measure();
    fprintf(stderr, "switches %ld %ld\nfaults %ld %ld\nmicroseconds %ld %ld\n",
            end.switches - start.switches, after.switches - before.switches,
            end.faults - start.faults, after.faults - before.faults,
            end.microseconds - start.microseconds, after.microseconds - before.microseconds);
    return 0;
}
