/*
 * Says "ready", and then does what the next line says: "call" calls step 5 times, "fork" has a
 * child call it 7 times, and "exec" starts the program anew. It exits at the end of the input.
 */
#include <string.h>
#include <sys/wait.h>

#include "../workload.h"

__attribute__((noipa)) long step(long number)
{
    return number + 1;
}

static void take_steps(long count)
{
    for (long done = 0; done < count;)
        done = step(done);
}

static void step_in_child(void)
{
    int status;
    if (fork() == 0) {
        take_steps(7);
        _exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        errx(1, "the child has failed");
}

int main(int argc, char **argv)
{
    char line[16];
    (void)argc;
    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof(line), stdin)) {
        if (strcmp(line, "call\n") == 0)
            take_steps(5);
        else if (strcmp(line, "fork\n") == 0)
            step_in_child();
        else
            execv(argv[0], argv);
    }
    return 0;
}
