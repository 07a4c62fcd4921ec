/* Calls `greet` first thing, then forks 3 children that call it 10 times each. */
#include <sys/wait.h>

#include "workload.h"

__attribute__((noinline)) long greet(long number);

long greet(long number)
{
    mark(number, 0);
    return number + 1;
}

int main(void)
{
    greet(0);
    for (int child = 1; child <= 3; child++) {
        if (fork() != 0)
            continue;
        for (int i = 0; i < 10; i++)
            greet(child);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
