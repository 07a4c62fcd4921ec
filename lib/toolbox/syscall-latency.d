#!/usr/bin/env -S sonde run
/*
 * How long each system call takes, as histograms.
 *
 * The time includes waiting, so calls such as poll and futex will look slow in an idle program.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);
inline string syscall = probefunc;

syscall:::entry
/watched/
{
    self->began = timestamp;
    unfinished += syscall != "exit" && syscall != "exit_group";
}

syscall:::return
/self->began/
{
    @syscall_latency[syscall] = quantize(timestamp - self->began);
    self->began = 0;
    unfinished--;
}

END
{
    printa("%s, in nanoseconds:%@d\n", @syscall_latency);
}

END
/unfinished/
{
    printf("Calls that had not returned, and are left out: %d\n", unfinished);
}
