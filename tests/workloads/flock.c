/* flock FILE: locks the file, then fails to lock it again with EAGAIN, which is 11. */
#include <fcntl.h>
#include <sys/file.h>

#include "workload.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: flock FILE");
    if (flock(open(argv[1], O_RDONLY), LOCK_EX) < 0)
        err(1, "%s", argv[1]);
    return flock(open(argv[1], O_RDONLY), LOCK_EX | LOCK_NB) == 0;
}
