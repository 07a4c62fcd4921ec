#!/usr/bin/env -S sonde run
/*
 * System calls and their failures, counted by program.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);
inline string syscall = probefunc;

syscall:::entry
/watched/
{
    @syscalls[execname, syscall] = count();
}

syscall:::return
/errno && watched/
{
    @failures[execname, syscall] = count();
}

END
{
    printf("%-16s %-24s %10s %10s\n", "COMMAND", "SYSTEM CALL", "CALLS", "FAILED");
    printa("%-16s %-24s %@10d %@10d\n", @syscalls, @failures);
}
