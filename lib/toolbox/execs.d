#!/usr/bin/env -S sonde run
/*
 * Programs as they start, with their arguments.
 *
 * Shows the processes that are gone before ps or top can see them.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option strsize=4k

inline int watched = !$target || progenyof($target);

BEGIN
{
    printf("%8s %8s %6s  %s\n", "PID", "PARENT", "UID", "COMMAND");
}

proc:::exec-success
/watched/
{
    printf("%8d %8d %6d  %s\n", pid, ppid, uid, execargs);
}
