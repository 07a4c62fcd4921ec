#!/usr/sbin/dtrace -Zqs
/*
 * Counts the calls of Perl subs and times them, with and without the subs that they call.
 *
 *   sonde run -c 'perl program.pl' perl_subs.d
 */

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
    this->name = strjoin(strjoin(copyinstr(arg3), "::"), copyinstr(arg0));
    @own[this->name] = sum(this->total - self->in_callees[self->depth]);
    @total[this->name] = sum(this->total);
    @calls[this->name] = count();

    self->began[self->depth] = 0;
    self->in_callees[self->depth] = 0;
    self->depth--;
    self->in_callees[self->depth] += this->total;
}

END
{
    normalize(@own, 1000);
    normalize(@total, 1000);
    printf("%-40s %12s %12s %10s\n", "SUB", "OWN us", "TOTAL us", "CALLS");
    printa("%-40s %@12d %@12d %@10d\n", @own, @total, @calls);
}
