/* messages N: sends 100, 200, ... bytes in N messages at once, peeks, and takes them at once. */
#include <sys/socket.h>

#include "workload.h"

enum {
    MOST = 8
};

int main(int argc, char **argv)
{
    static char bytes[100 * MOST];
    struct iovec parts[MOST];
    struct mmsghdr messages[MOST] = {0};
    long count = number_argument(argc, argv, 1);
    int ends[2];
    for (size_t i = 0; i < MOST; i++) {
        parts[i] = (struct iovec){bytes, 100 * (i + 1)};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &parts[i], .msg_iovlen = 1};
    }
    if (count > MOST || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0 ||
        sendmmsg(ends[0], messages, count, 0) != count ||
        recv(ends[1], bytes, sizeof(bytes), MSG_PEEK) != 100 ||
        recvmsg(ends[1], &messages[0].msg_hdr, MSG_PEEK) != 100 ||
        recvmmsg(ends[1], messages, MOST, MSG_DONTWAIT, NULL) != count)
        err(1, "cannot pass the messages");
    return 0;
}
