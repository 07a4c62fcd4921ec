#!/usr/bin/env -S sonde run
/*
 * Each second, the CPU use of every thread that ran.
 *
 * Shows whether a process uses its threads, or one of them does all the work. At 100 samples a
 * second, a sample is one percent of a CPU.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option aggsortkey

inline int watched = !$target || progenyof($target);

profile-100
/pid != 0 && watched/
{
    /* arg0 is the kernel's program counter, or 0 if the thread was in user code. */
    @all[pid, tid, execname] = count();
    @user[pid, tid, execname] = sum(arg0 == 0);
    @kernel[pid, tid, execname] = sum(arg0 != 0);
}

tick-1s, END
{
    printf("\n%Y\n%8s %8s  %-16s %5s %5s %5s\n", walltimestamp,
           "PID", "TID", "THREAD", "%CPU", "%USR", "%SYS");
    printa("%8d %8d  %-16s %@5d %@5d %@5d\n", @all, @user, @kernel);
    trunc(@all);
    trunc(@user);
    trunc(@kernel);
}
