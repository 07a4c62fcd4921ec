/*
 * What a portable program does through libc, for scripts that were written for other systems.
 *   ported FILE
 * Between two calls of getppid it creates FILE as descriptor 7, writes 16 bytes and then 64 KiB of
 * "x", takes its status, and reads 100 bytes where only 40 are left.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "workload.h"

int main(int argc, char **argv)
{
    static char block[1 << 16];
    char text[] = "sixteen bytes ok!"; /* on a page that is in memory */
    struct stat status;
    memset(block, 'x', sizeof(block));
    if (argc != 2)
        errx(2, "usage: ported FILE");
    getppid();
    int fd = dup2(open(argv[1], O_RDWR | O_CREAT, 0600), 7);
    if (write(fd, text, 16) < 0 || write(fd, block, sizeof(block)) < 0 ||
        stat(argv[1], &status) < 0 || lseek(fd, -40, SEEK_END) < 0 || read(fd, block, 100) < 0)
        err(1, "%s", argv[1]);
    getppid();
    return 0;
}
