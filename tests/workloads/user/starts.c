/*
 * Calls each function of starts.S ten times, with (i, 20, 30, 4, 5, 6, 70). Prints the sum of its
 * results, and the offset of the breakpoint that a probe has put into it, or -1.
 */
#include <string.h>

#include "../workload.h"

#define STARTS(X) \
    X(shuffle) X(clobber) X(branch) X(loop) X(store) X(lock) X(shared) X(sharer) X(vector)

typedef long function(long, long, long, long, long, long, long);

#define DECLARE(name) function start_##name;
STARTS(DECLARE)

static void exercise(const char *name, function *start)
{
    const unsigned char *code = (const unsigned char *)start, *breakpoint = memchr(code, 0xcc, 32);
    long sum = 0;
    if (strcmp(name, "vector") == 0 && !__builtin_cpu_supports("avx"))
        return;
    for (long i = 0; i < 10; i++)
        sum += start(i, 20, 30, 4, 5, 6, 70);
    printf("%s %ld %ld\n", name, sum, breakpoint ? breakpoint - code : -1);
}

int main(void)
{
#define EXERCISE(name) exercise(#name, start_##name);
    STARTS(EXERCISE)
    return 0;
}
