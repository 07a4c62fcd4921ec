/*
 * Takes the kernel's rtnl lock again and again until the standard input is closed, and then says
 * "PID took it COUNT times" on stderr. Listing the interfaces calls rtnl_lock and rtnl_unlock once.
 */
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "workload.h"

int main(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    long count = 0;
    do {
        for (int i = 0; i < 10; i++, count++)
            if (ioctl(fd, SIOCGIFCONF, &(struct ifconf){0}) < 0)
                err(1, "cannot list the interfaces");
    } while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1) == 0);
    fprintf(stderr, "%d took it %ld times\n", getpid(), count);
    return 0;
}
