/* The arguments of the ip provider, some of which tcp and udp share. */

/* The fields of a header, by their offsets. Those of a header that is not there are 0. */
inline uint8_t __field8(void *header, int at) = header ? ((uint8_t *)header)[at] : 0;
inline uint16_t __field16(void *header, int at) =
    header ? ntohs(*(uint16_t *)((char *)header + at)) : 0;
inline uint32_t __field32(void *header, int at) =
    header ? ntohl(*(uint32_t *)((char *)header + at)) : 0;
inline char *__field_address(void *header, int at) = header ? (char *)header + at : NULL;

/* An IPv6 socket may have an IPv4 address, which shows as such. */
inline string __address_text(int is_v6, uint64_t *address) =
    !address ? "<unknown>" :
    __ipv6(is_v6 ? address[0] : 0,
           is_v6 ? address[1] : (uint64_t)*(uint32_t *)address << 32 | 0xffff0000, 0);

inline string __protocol_name(int protocol) =
    protocol == IPPROTO_TCP ? "TCP" : protocol == IPPROTO_UDP ? "UDP" :
    protocol == IPPROTO_ICMP ? "ICMP" : protocol == IPPROTO_ICMPV6 ? "ICMPV6" :
    protocol == IPPROTO_IGMP ? "IGMP" : protocol == IPPROTO_SCTP ? "SCTP" : lltostr(protocol);

inline string __end_text(struct sock_common *s, void *v4, void *v6) =
    __address_text(s && s->skc_family == AF_INET6, !s ? NULL : s->skc_family == AF_INET6 ? v6 : v4);
inline string __local_text(struct sock_common *s) =
    __end_text(s, &s->skc_rcv_saddr, &s->skc_v6_rcv_saddr);
inline string __remote_text(struct sock_common *s) = __end_text(s, &s->skc_daddr, &s->skc_v6_daddr);
inline int __has_v4_peer(struct sock_common *s) =
    s->skc_family == AF_INET ||
    (*(uint64_t *)&s->skc_v6_daddr == 0 && ((uint32_t *)&s->skc_v6_daddr)[2] == 0xffff0000);
/* One that is closing has given up skc_num. */
inline uint16_t __local_port(struct sock_common *s) =
    !s ? 0 : s->skc_num ? s->skc_num : ntohs(((struct inet_sock *)s)->inet_sport);
inline uint16_t __remote_port(struct sock_common *s) = s ? ntohs(s->skc_dport) : 0;

typedef struct pktinfo {
    uintptr_t pkt_addr;
} pktinfo_t;

translator pktinfo_t < struct sk_buff *skb > {
    pkt_addr = (uintptr_t)skb;
};

typedef struct csinfo {
    uintptr_t cs_addr;
    uint64_t cs_cid;
} csinfo_t;

translator csinfo_t < struct sock *sock > {
    cs_addr = (uintptr_t)sock;
    cs_cid = (uintptr_t)sock;
};

typedef struct ipinfo {
    uint8_t ip_ver;
    uint32_t ip_plength;
    string ip_saddr;
    string ip_daddr;
} ipinfo_t;

inline string __header_text(void *header, int is_v6, int v4_at, int v6_at) =
    __address_text(is_v6, (void *)__field_address(header, is_v6 ? v6_at : v4_at));

translator ipinfo_t < void *header > {
    ip_ver = __field8(header, 0) >> 4;
    ip_plength = __field8(header, 0) >> 4 == 6 ? __field16(header, 4)
                                               : __field16(header, 2) - 4 * (__field8(header, 0) & 15);
    ip_saddr = __header_text(header, __field8(header, 0) >> 4 == 6, 12, 8);
    ip_daddr = __header_text(header, __field8(header, 0) >> 4 == 6, 16, 24);
};

/* For a probe that has no packet: what any packet that comes to the socket would have. */
translator ipinfo_t < struct sock_common *s > {
    ip_ver = __has_v4_peer(s) ? 4 : 6;
    ip_plength = 0;
    ip_saddr = __remote_text(s);
    ip_daddr = __local_text(s);
};

inline ipinfo_t *__ip_to(long s) = xlate <ipinfo_t *> ((struct sock_common *)s);

typedef uintptr_t netstackid_t;

typedef struct ifinfo {
    string if_name;
    int8_t if_local;
    netstackid_t if_ipstack;
    uintptr_t if_addr;
} ifinfo_t;

translator ifinfo_t < struct net_device *device > {
    if_name = device ? stringof(device->name) : "<unknown>";
    if_local = device && device->flags & 8; /* IFF_LOOPBACK */
    if_ipstack = device ? (uintptr_t)device->nd_net.net : 0;
    if_addr = (uintptr_t)device;
};

typedef struct ipv4info {
    uint8_t ipv4_ver;
    uint8_t ipv4_ihl;
    uint8_t ipv4_tos;
    uint16_t ipv4_length;
    uint16_t ipv4_ident;
    uint8_t ipv4_flags;
    uint16_t ipv4_offset;
    uint8_t ipv4_ttl;
    uint8_t ipv4_protocol;
    string ipv4_protostr;
    uint16_t ipv4_checksum;
    ipaddr_t ipv4_src;
    ipaddr_t ipv4_dst;
    string ipv4_saddr;
    string ipv4_daddr;
    struct iphdr *ipv4_hdr;
} ipv4info_t;

/* The flags are the top four bits of their word, as DTrace has them: "do not fragment" is 4. */
translator ipv4info_t < struct iphdr *header > {
    ipv4_ver = __field8(header, 0) >> 4;
    ipv4_ihl = 4 * (__field8(header, 0) & 15);
    ipv4_tos = __field8(header, 1);
    ipv4_length = __field16(header, 2);
    ipv4_ident = __field16(header, 4);
    ipv4_flags = __field16(header, 6) >> 12 & 14;
    ipv4_offset = __field16(header, 6) & 0x1fff;
    ipv4_ttl = __field8(header, 8);
    ipv4_protocol = __field8(header, 9);
    ipv4_protostr = header ? __protocol_name(__field8(header, 9)) : "<null>";
    ipv4_checksum = __field16(header, 10);
    ipv4_src = htonl(__field32(header, 12));
    ipv4_dst = htonl(__field32(header, 16));
    ipv4_saddr = header ? inet_ntoa(__field_address(header, 12)) : "<null>";
    ipv4_daddr = header ? inet_ntoa(__field_address(header, 16)) : "<null>";
    ipv4_hdr = header;
};

typedef struct ipv6info {
    uint8_t ipv6_ver;
    uint8_t ipv6_tclass;
    uint32_t ipv6_flow;
    uint16_t ipv6_plen;
    uint8_t ipv6_nexthdr;
    string ipv6_nextstr;
    uint8_t ipv6_hlim;
    in6_addr_t *ipv6_src;
    in6_addr_t *ipv6_dst;
    string ipv6_saddr;
    string ipv6_daddr;
    struct ipv6hdr *ipv6_hdr;
} ipv6info_t;

translator ipv6info_t < struct ipv6hdr *header > {
    ipv6_ver = __field8(header, 0) >> 4;
    ipv6_tclass = __field16(header, 0) >> 4;
    ipv6_flow = __field32(header, 0) & 0xfffff;
    ipv6_plen = __field16(header, 4);
    ipv6_nexthdr = __field8(header, 6);
    ipv6_nextstr = header ? __protocol_name(__field8(header, 6)) : "<null>";
    ipv6_hlim = __field8(header, 7);
    ipv6_src = (in6_addr_t *)__field_address(header, 8);
    ipv6_dst = (in6_addr_t *)__field_address(header, 24);
    ipv6_saddr = header ? __ipv6_at(__field_address(header, 8), 0) : "<null>";
    ipv6_daddr = header ? __ipv6_at(__field_address(header, 24), 0) : "<null>";
    ipv6_hdr = header;
};
