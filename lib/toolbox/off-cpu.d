#!/usr/bin/env -S sonde run
/*
 * Where threads are blocked, and for how long, by stack.
 *
 * A sleep counts once its thread runs again. The longest total comes last; --folded prints them
 * for a flame graph.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

sched:::sleep
/watched/
{
    self->asleep = timestamp;
}

sched:::on-cpu
/self->asleep/
{
    @blocked[execname, stack(), ustack()] = sum(timestamp - self->asleep);
    self->asleep = 0;
}

END
{
    normalize(@blocked, 1000);
    printa("%s%-14k%-14k%@12d microseconds\n\n", @blocked);
}
