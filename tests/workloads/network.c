/*
 * Known traffic on the loopback interface of a network namespace of its own.
 *
 *   network 4|6|46    from 127.0.0.1 to 127.0.0.2, or from ::1 to ::1, or both:
 *                     three datagrams of 100 bytes from port 4001 to 4002;
 *                     a connection from 5001 to 5002, which sends 200 bytes twice, gets 50 back,
 *                     and is closed first by the client;
 *                     a connection from 5003 to 5004, which is refused
 *   network settings  gives lo the MTU 1400 and an address, takes it up and promiscuous, sends a
 *                     datagram in three fragments, and takes it down
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The clients have the odd ports. */
static union address address_of(int family, int port)
{
    if (family == AF_INET6)
        return (union address){.v6 = {AF_INET6, htons(port), .sin6_addr = in6addr_loopback}};
    return (union address){.v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK + !(port % 2))}}};
}

static int bound(int family, int type, int port)
{
    union address own = address_of(family, port);
    int fd = socket(family, type, 0);
    MUST(bind(fd, &own.any, sizeof(own)) == 0);
    return fd;
}

static int call(int fd, int family, int port)
{
    union address peer = address_of(family, port);
    return connect(fd, &peer.any, sizeof(peer));
}

static void pass(int from, int to, ssize_t size)
{
    char bytes[4000];
    memset(bytes, 'x', sizeof(bytes));
    MUST(write(from, bytes, size) == size);
    MUST(recv(to, bytes, sizeof(bytes), 0) == size);
}

static void send_datagrams(int family, int count, ssize_t size)
{
    int client = bound(family, SOCK_DGRAM, 4001), server = bound(family, SOCK_DGRAM, 4002);
    MUST(call(client, family, 4002) == 0);
    for (int i = 0; i < count; i++)
        pass(client, server, size);
    close(client);
    close(server);
}

static void converse(int family)
{
    int client = bound(family, SOCK_STREAM, 5001), listener = bound(family, SOCK_STREAM, 5002);
    MUST(listen(listener, 1) == 0);
    MUST(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    MUST(call(client, family, 5002) == 0);
    int server = accept(listener, NULL, NULL);
    pass(client, server, 200);
    pass(client, server, 200);
    pass(server, client, 50);
    MUST(shutdown(client, SHUT_WR) == 0);
    MUST(read(server, &(char){0}, 1) == 0);
    close(server);
    MUST(read(client, &(char){0}, 1) == 0);
    close(client);
    close(listener);
}

static void set(int fd, unsigned long what, struct ifreq request)
{
    strcpy(request.ifr_name, "lo");
    MUST(ioctl(fd, what, &request) == 0);
}

int main(int argc, char **argv)
{
    MUST(argc == 2 && unshare(CLONE_NEWNET) == 0);
    int control = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (strcmp(argv[1], "settings") == 0) {
        set(control, SIOCSIFMTU, (struct ifreq){.ifr_mtu = 1400});
        set(control, SIOCSIFHWADDR, (struct ifreq){.ifr_hwaddr = {ARPHRD_LOOPBACK, "\2bcdef"}});
        set(control, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP | IFF_PROMISC});
        send_datagrams(AF_INET, 1, 3000);
        set(control, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
        return 0;
    }
    set(control, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP});
    for (const char *version = argv[1]; *version; version++) {
        int family = *version == '6' ? AF_INET6 : AF_INET;
        send_datagrams(family, 3, 100);
        converse(family);
        MUST(call(bound(family, SOCK_STREAM, 5003), family, 5004) < 0 && errno == ECONNREFUSED);
    }
    return 0;
}
