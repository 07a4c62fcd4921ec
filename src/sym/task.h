/* What /proc says of a thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct task_stat {
    char name[16];
    char state; /* the letter that ps shows */
    pid_t parent;
    bool in_kernel;
    bool is_starting; /* it has only just been forked, or is in the middle of an exec */
};

/* Zeros if there is no such thread. */
struct task_stat task_stat(pid_t pid, pid_t tid);
/* After `program &`, a shell gives the pid away while that is still a copy of the shell. */
void task_await_start(pid_t pid);
