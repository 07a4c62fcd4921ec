/*
 * Calls getppid in each stage of its start: once before the entry point, twice in a constructor,
 * and four times in main. With an argument, the constructor first forks, and main prints how the
 * child has ended.
 */
#include <sys/wait.h>

#include "../workload.h"

static pid_t child = -1;

__attribute__((noipa)) void ask(int times)
{
    while (times--)
        getppid();
}

static void before_entry(void)
{
    ask(1);
}

__attribute__((section(".preinit_array"), used)) static void (*preinit)(void) = before_entry;

__attribute__((constructor)) static void construct(int argc)
{
    if (argc > 1)
        child = fork();
    ask(2);
}

int main(void)
{
    int status;
    ask(4);
    if (child > 0 && waitpid(child, &status, 0) == child)
        printf("child %d\n", status);
    return 0;
}
