#!/usr/bin/env -S sonde run
/*
 * How long threads that could run wait for a CPU, as histograms.
 *
 * Long waits mean that there is more work than there are CPUs, or that a quota holds it back.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

uint64_t queued[uintptr_t];

/* A thread that moves to the queue of another CPU is still in the same wait. */
sched:::enqueue
/!queued[args[0]->pr_addr]/
{
    queued[args[0]->pr_addr] = timestamp;
}

sched:::on-cpu
/queued[curlwpsinfo->pr_addr]/
{
    if (watched) {
        @run_queue_latency[execname] = quantize(timestamp - queued[curlwpsinfo->pr_addr]);
    }
    queued[curlwpsinfo->pr_addr] = 0;
}

END
{
    printa("%s, in nanoseconds:%@d\n", @run_queue_latency);
}
