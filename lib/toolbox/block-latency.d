#!/usr/bin/env -S sonde run
/*
 * How long block devices take to read and to write, as histograms.
 *
 * The time includes the wait in the queue. What the kernel writes back later, on its own, belongs
 * to no process: leave out -c and -p to see it.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);

io:::start
/watched/
{
    began[args[0]->b_addr] = timestamp;
    unfinished++;
}

io:::done
/began[args[0]->b_addr]/
{
    this->device = args[1]->dev_statname;
    this->direction = args[0]->b_flags & B_READ ? "read" : "write";
    @block_latency[this->device, this->direction] = quantize(timestamp - began[args[0]->b_addr]);
    began[args[0]->b_addr] = 0;
    unfinished--;
}

END
{
    printa("%s, %s, in nanoseconds:%@d\n", @block_latency);
}

END
/unfinished/
{
    printf("Transfers that had not ended, and are left out: %d\n", unfinished);
}
