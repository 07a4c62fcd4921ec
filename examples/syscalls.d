#!/usr/bin/env -S sonde run
/*
 * Which system calls does a command make, and how long do they take?
 *
 *     sudo sonde run -c COMMAND examples/syscalls.d
 */
#pragma D option quiet

syscall:::entry
/pid == $target/
{
    self->start = timestamp;
}

syscall:::return
/self->start/
{
    this->elapsed = timestamp - self->start;
    self->start = 0;
    @total[probefunc] = sum(this->elapsed);
    @calls[probefunc] = count();
    @slowest[probefunc] = max(this->elapsed);
    @latency = quantize(this->elapsed);
}

END
{
    printf("%-20s %12s %8s %12s\n", "SYSTEM CALL", "TOTAL (ns)", "CALLS", "SLOWEST (ns)");
    printa("%-20s %@12d %@8d %@12d\n", @total, @calls, @slowest);
    printa("\nNanoseconds for one call:\n%@d", @latency);
}
