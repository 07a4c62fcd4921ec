/* The latency of system calls, by process. latency_perf.py does the same. */
#pragma D option quiet

syscall:::entry
{
    self->start = timestamp;
}

syscall:::return
/self->start/
{
    @latency[execname] = quantize(timestamp - self->start);
    self->start = 0;
}
