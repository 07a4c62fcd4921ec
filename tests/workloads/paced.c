/*
 * paced CALLS: for each line of input, calls getppid CALLS times, with the call's number as its
 * argument. Says "waiting" on stderr whenever it is ready for a line.
 */
#include "workload.h"

int main(int argc, char **argv)
{
    long calls = number_argument(argc, argv, 1);
    long number = 0;
    while (fputs("waiting\n", stderr) >= 0 && await_line())
        for (long i = 0; i < calls; i++)
            mark(number++, 0);
    return 0;
}
