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
}

syscall:::return
/self->began/
{
    @syscall_latency[syscall] = quantize(timestamp - self->began);
    self->began = 0;
}

END
{
    printa("%s, in nanoseconds:%@d\n", @syscall_latency);
}
