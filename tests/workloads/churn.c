/* churn THREADS: starts one thread after another. Each calls getppid(0), getppid(1) and ends. */
#include "workload.h"

static void *live_briefly(void *unused)
{
    mark(0, 0);
    mark(1, 0);
    return unused;
}

int main(int argc, char **argv)
{
    for (long i = number_argument(argc, argv, 1); i > 0; i--)
        run_threads(1, live_briefly);
    return 0;
}
