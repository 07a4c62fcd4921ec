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
 *   network troubles  sends to a closed port and to a full socket; disconnects a socket of UDP, and
 *                     one of TCP that has had an ACK delayed; calls a listener that is full; and
 *                     prints the counters of its namespace
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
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

static void disconnect(int fd)
{
    MUST(connect(fd, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)) == 0);
}

/* The kernel lists its counters in pairs of lines: names, and then values. */
static long counter(const char *path, const char *group, const char *wanted)
{
    char names[4096], values[4096];
    long found = 0;
    FILE *file = fopen(path, "r");
    while (fgets(names, sizeof(names), file) && fgets(values, sizeof(values), file)) {
        char *rest = strcmp(strtok(names, ":"), group) ? NULL : strchr(values, ' ');
        for (char *name; rest && (name = strtok(NULL, " \n"));) {
            long value = strtol(rest, &rest, 10);
            found = strcmp(name, wanted) ? found : value;
        }
    }
    fclose(file);
    return found;
}

#define SNMP(group, name) counter("/proc/net/snmp", group, name)
#define NETSTAT(name) counter("/proc/net/netstat", "TcpExt", name)

static void lose_datagrams(void)
{
    char bytes[3000] = "";
    int client = bound(AF_INET, SOCK_DGRAM, 4001), server = bound(AF_INET, SOCK_DGRAM, 4002);
    MUST(call(client, AF_INET, 4004) == 0 && write(client, bytes, 1) == 1);
    MUST(poll(&(struct pollfd){.fd = client}, 1, -1) == 1 && write(client, bytes, 1) < 0);
    MUST(setsockopt(server, SOL_SOCKET, SO_RCVBUF, &(int){1}, sizeof(int)) == 0);
    MUST(call(client, AF_INET, 4002) == 0);
    for (int i = 0; i < 3; i++)
        MUST(write(client, bytes, sizeof(bytes)) > 0);
    while (SNMP("Udp", "InErrors") < 2)
        usleep(1000);
    MUST(read(server, bytes, sizeof(bytes)) == sizeof(bytes));
    disconnect(client);
}

static void trouble_connections(void)
{
    int client = bound(AF_INET, SOCK_STREAM, 5001), listener = bound(AF_INET, SOCK_STREAM, 5002);
    MUST(listen(listener, 0) == 0 && call(client, AF_INET, 5002) == 0);
    MUST(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);
    int late = bound(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 5003);
    MUST(call(late, AF_INET, 5002) < 0);
    while (!NETSTAT("ListenDrops"))
        usleep(1000);
    disconnect(late);
    int server = accept(listener, NULL, NULL);
    while (!NETSTAT("DelayedACKs")) {
        MUST(setsockopt(server, IPPROTO_TCP, TCP_QUICKACK, &(int){0}, sizeof(int)) == 0);
        pass(client, server, 1);
        for (int unacknowledged = 1; unacknowledged; usleep(1000))
            MUST(ioctl(client, TIOCOUTQ, &unacknowledged) == 0);
    }
    disconnect(client);
    MUST(read(server, &(char){0}, 1) < 0 && errno == ECONNRESET);
}

static void print_counters(void)
{
    static const char *const TCP[] = {"OutRsts", "EstabResets", "CurrEstab", "RetransSegs"};
    static const char *const EXTRA[] = {"DelayedACKs", "ListenOverflows", "ListenDrops"};
    for (size_t i = 0; i < sizeof(TCP) / sizeof(*TCP); i++)
        printf("kernel tcpmib.%s %ld\n", TCP[i], SNMP("Tcp", TCP[i]));
    for (size_t i = 0; i < sizeof(EXTRA) / sizeof(*EXTRA); i++)
        printf("kernel linuxmib.%s %ld\n", EXTRA[i], NETSTAT(EXTRA[i]));
    printf("kernel ipmib.InReceives %ld\n", SNMP("Ip", "InReceives"));
    printf("kernel ipmib.OutRequests %ld\n", SNMP("Ip", "OutRequests"));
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
    if (strcmp(argv[1], "troubles") == 0) {
        lose_datagrams();
        trouble_connections();
        print_counters();
        return 0;
    }
    for (const char *version = argv[1]; *version; version++) {
        int family = *version == '6' ? AF_INET6 : AF_INET;
        send_datagrams(family, 3, 100);
        converse(family);
        MUST(call(bound(family, SOCK_STREAM, 5003), family, 5004) < 0 && errno == ECONNREFUSED);
    }
    return 0;
}
