#!/usr/bin/env -S sonde run
/*
 * Signals as they are sent, and who sends them.
 *
 * With -c or -p, shows those that are sent to the process too. A signal from a timer or a terminal
 * seems to come from whatever was running.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

BEGIN
{
    printf("%8s  %-16s %-10s %8s  %s\n", "PID", "SENDER", "SIGNAL", "PID", "RECEIVER");
}

proc:::signal-send
/watched || args[1]->pr_pid == $target/
{
    printf("%8d  %-16s %-10s %8d  %s\n", pid, execname, signal_name(args[2]),
           args[1]->pr_pid, args[1]->pr_fname);
}
