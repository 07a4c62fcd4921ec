/*
 * kernel_calls ROUNDS: each round reaches a few kernel functions and tracepoints once, with values
 * that a test can recognise.
 *
 *   vfs_read         5 bytes of this program's own file, from offset 1
 *   do_futex         wakes nobody; its seventh argument is 0x5eed
 *   do_mkdirat       returns the int -EEXIST
 *   signal_generate  SIGURG, to itself, which ignores it
 *   number 4000      is no system call; its first argument is 77
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/stat.h>

#include "workload.h"

int main(int argc, char **argv)
{
    int fd = open(argv[0], O_RDONLY);
    for (long round = number_argument(argc, argv, 1); round > 0; round--) {
        char bytes[5];
        if (pread(fd, bytes, sizeof(bytes), 1) != sizeof(bytes))
            err(1, "cannot read %s", argv[0]);
        syscall(SYS_futex, &fd, FUTEX_WAKE_BITSET, 1, NULL, NULL, 0x5eed);
        mkdirat(AT_FDCWD, "/", 0);
        kill(getpid(), SIGURG);
        syscall(4000, 77);
    }
    return 0;
}
