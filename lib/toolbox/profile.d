#!/usr/bin/env -S sonde run
/*
 * Where the CPUs spend their time, by stack.
 *
 * The commonest stack comes last; --folded prints them for a flame graph. The odd rate keeps the
 * samples from falling in step with work that is done at round intervals.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

profile-99
/pid != 0 && watched/
{
    @samples[execname, stack(), ustack()] = count();
}

END
{
    printa("%s%-14k%-14k%@12d samples\n\n", @samples);
}
