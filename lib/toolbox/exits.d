#!/usr/bin/env -S sonde run
/*
 * Processes as they end, with their status and their age.
 *
 * A process that was killed has its signal in place of a status.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);
inline int status = curthread->exit_code >> 8;
inline int killer = curthread->exit_code & 0x7f;
inline int64_t age_ms = (timestamp - curthread->group_leader->start_time) / 1000000;

BEGIN
{
    printf("%8s  %-16s %10s  %s\n", "PID", "COMMAND", "AGE ms", "STATUS");
}

proc:::exit
/watched/
{
    printf("%8d  %-16s %10d  %s\n", pid, execname, age_ms,
           killer ? signal_name(killer) : lltostr(status));
}
