/* flags: -x errtags */
#define N 1
BEGIN { }
