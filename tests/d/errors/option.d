/* flags: -x errtags */
#pragma D option strsize=lots
BEGIN { }
