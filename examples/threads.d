#!/usr/bin/env -S sonde run
/*
 * Does a process use its threads, or does one of them do all the work?
 *
 * Each second, prints a row for every thread that ran. At 100 samples a second, a sample is one
 * percent of a CPU. Linux numbers threads across the whole system, so their ids make good rows and
 * poor histogram buckets.
 *
 *     sudo sonde run examples/threads.d
 */
#pragma D option quiet
#pragma D option aggsortkey

profile-100
/pid != 0/
{
    /* arg0 is the kernel's program counter, or 0 if the thread was in user code. */
    @all[pid, tid, execname] = count();
    @user[pid, tid, execname] = sum(arg0 == 0);
    @kernel[pid, tid, execname] = sum(arg0 != 0);
}

tick-1s
{
    printf("\n%Y\n%8s %8s  %-16s %5s %5s %5s\n", walltimestamp,
           "PID", "TID", "THREAD", "%CPU", "%USR", "%SYS");
    printa("%8d %8d  %-16s %@5d %@5d %@5d\n", @all, @user, @kernel);
    trunc(@all);
    trunc(@user);
    trunc(@kernel);
}
