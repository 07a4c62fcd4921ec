#!/usr/bin/env -S sonde run
/*
 * Page faults, counted by process.
 *
 * A major fault has to wait for a disk. The others only map a page, or fill one with zeros.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

vminfo:::as_fault
/watched/
{
    @faults[pid, execname] = count();
}

vminfo:::maj_fault
/watched/
{
    @major_faults[pid, execname] = count();
}

END
{
    printf("%8s  %-16s %10s %10s\n", "PID", "COMMAND", "FAULTS", "MAJOR");
    printa("%8d  %-16s %@10d %@10d\n", @faults, @major_faults);
}
