/* pairs A B [A B]...: calls getppid with each pair as its arguments. */
#include "workload.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2)
        mark(number_argument(argc, argv, i), number_argument(argc, argv, i + 1));
    return 0;
}
