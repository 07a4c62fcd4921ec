#!/usr/bin/env -S sonde run
/*
 * The calls of Perl subs and their times, with and without the subs that they call.
 *
 * Needs -c or -p, and follows that one process. The sub with the most time of its own comes last.
 */
#pragma D option quiet
#pragma D option zdefs

perl$target:::sub-entry
{
    self->depth++;
    self->began[self->depth] = timestamp;
    self->in_callees[self->depth] = 0;
}

perl$target:::sub-return
/self->depth/
{
    this->total = timestamp - self->began[self->depth];
    this->sub = strjoin(strjoin(copyinstr(arg3), "::"), copyinstr(arg0));
    @own[this->sub] = sum(this->total - self->in_callees[self->depth]);
    @inclusive[this->sub] = sum(this->total);
    @calls[this->sub] = count();

    self->began[self->depth] = 0;
    self->in_callees[self->depth] = 0;
    self->depth--;
    self->in_callees[self->depth] += this->total;
}

END
{
    normalize(@own, 1000);
    normalize(@inclusive, 1000);
    printf("%-40s %12s %12s %10s\n", "SUB", "OWN us", "TOTAL us", "CALLS");
    printa("%-40s %@12d %@12d %@10d\n", @own, @inclusive, @calls);
}
