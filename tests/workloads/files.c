/* Writes 1,000 blocks to a temporary file, syncing after each 100, and reads them back. */
#include <sys/uio.h>

#include "workload.h"

enum {
    BLOCKS = 1000
};

int main(void)
{
    static char block[16384];
    FILE *file = tmpfile();
    if (!file)
        err(1, "cannot make a file");
    int fd = fileno(file);
    for (int i = 1; i <= BLOCKS; i++)
        if (write(fd, block, sizeof block) < 0 || (i % 100 == 0 && fsync(fd) < 0))
            err(1, "cannot write");
    for (int i = 0; i < BLOCKS; i++)
        if (preadv(fd, &(struct iovec){block, sizeof block}, 1, i * sizeof block) < 0)
            err(1, "cannot read");
    return fclose(file);
}
