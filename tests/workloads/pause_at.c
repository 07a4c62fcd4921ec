/*
 * pause_at CALL COMMAND [ARG...]: becomes COMMAND, whose first thread stops as it makes its
 * CALLth system call. It then says "paused" on stderr, and goes on after a line of input. If the
 * command ends first, the number of its calls is said instead. Reads are many, and are not counted.
 */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "workload.h"

static int enters_counted_call(pid_t pid)
{
    struct __ptrace_syscall_info call;
    return ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) > 0 &&
           call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr != SYS_read;
}

static _Noreturn void follow(pid_t pid, long pause, int ready)
{
    if (ptrace(PTRACE_SEIZE, pid, 0, (long)PTRACE_O_TRACESYSGOOD) < 0)
        err(2, "cannot follow the command");
    ptrace(PTRACE_INTERRUPT, pid, 0, 0);
    close(ready);
    long calls = 0;
    for (int status; waitpid(pid, &status, __WALL) > 0 && WIFSTOPPED(status);) {
        int stop = status >> 8;
        if (enters_counted_call(pid) && ++calls == pause) {
            fputs("paused\n", stderr);
            await_line();
            ptrace(PTRACE_DETACH, pid, 0, 0);
            _exit(0);
        }
        ptrace(PTRACE_SYSCALL, pid, 0, stop < NSIG ? (long)stop : 0L);
    }
    fprintf(stderr, "made %ld calls\n", calls);
    _exit(0);
}

int main(int argc, char **argv)
{
    long pause = number_argument(argc, argv, 1);
    pid_t pid = getpid();
    int ready[2];
    if (argc < 3 || pipe(ready) < 0)
        errx(2, "there is no command");
    if (fork() == 0)
        follow(pid, pause, ready[1]);
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) == 0 && close(ready[0]) == 0)
        execvp(argv[2], argv + 2);
    err(2, "cannot run %s", argv[2]);
}
