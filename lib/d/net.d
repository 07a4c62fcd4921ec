/* Byte order, and network addresses as text. The machines that sonde runs on are little-endian. */

typedef uint32_t ipaddr_t;
typedef struct in6_addr in6_addr_t;

inline int AF_UNIX = 1;
inline int AF_INET = 2;
inline int AF_INET6 = 10;
inline int ARPHRD_ETHER = 1;
inline int ARPHRD_INFINIBAND = 32;
inline int IPPROTO_IP = 0;
inline int IPPROTO_HOPOPTS = 0;
inline int IPPROTO_ICMP = 1;
inline int IPPROTO_IGMP = 2;
inline int IPPROTO_IPIP = 4;
inline int IPPROTO_TCP = 6;
inline int IPPROTO_UDP = 17;
inline int IPPROTO_IPV6 = 41;
inline int IPPROTO_ROUTING = 43;
inline int IPPROTO_FRAGMENT = 44;
inline int IPPROTO_GRE = 47;
inline int IPPROTO_ESP = 50;
inline int IPPROTO_AH = 51;
inline int IPPROTO_ICMPV6 = 58;
inline int IPPROTO_NONE = 59;
inline int IPPROTO_DSTOPTS = 60;
inline int IPPROTO_SCTP = 132;
inline int IPPROTO_RAW = 255;

inline uint16_t htons(uint16_t x) = x << 8 | x >> 8;
inline uint32_t htonl(uint32_t x) = (uint32_t)htons(x) << 16 | htons(x >> 16);
inline uint64_t htonll(uint64_t x) = (uint64_t)htonl(x) << 32 | htonl(x >> 32);
inline uint16_t ntohs(uint16_t x) = htons(x);
inline uint32_t ntohl(uint32_t x) = htonl(x);
inline uint64_t ntohll(uint64_t x) = htonll(x);

inline string inet_ntoa(void *address) = __dotted(*(uint32_t *)address);

/* An IPv4 address inside shows as such; with the prefix that embeds it only if `is_strict`. */
inline string __ipv6(uint64_t first, uint64_t second, int is_strict) =
    first == 0 && ((uint32_t)second == 0xffff0000 || ((uint32_t)second == 0 && (second & ~(1ULL << 56))))
        ? strjoin(!is_strict ? "" : (uint32_t)second ? "::ffff:" : "::", __dotted(second >> 32))
        : __groups(first, second);
inline string __ipv6_at(void *address, int is_strict) =
    __ipv6(((uint64_t *)address)[0], ((uint64_t *)address)[1], is_strict);

inline string inet_ntoa6(struct in6_addr *address, int is_strict = 0) = __ipv6_at(address, is_strict);
inline string inet_ntop(int family, void *address) =
    family == AF_INET ? inet_ntoa(address) :
    family == AF_INET6 ? __ipv6_at(address, 1) : __illegal(family);

/* Both of these start with a colon. */
inline string __hex_byte(uint8_t byte) = strjoin(byte < 16 ? ":0" : ":", lltostr(byte, 16));
inline string __hex_pair(uint8_t *bytes) = strjoin(__hex_byte(bytes[0]), __hex_byte(bytes[1]));
inline string __hex_six(uint8_t *bytes) =
    strjoin(strjoin(__hex_pair(bytes), __hex_pair(bytes + 2)), __hex_pair(bytes + 4));
inline string __hex_fourteen(uint8_t *bytes) =
    strjoin(strjoin(__hex_six(bytes), __hex_six(bytes + 6)), __hex_pair(bytes + 12));
inline string link_ntop(int type, void *address) =
    type != ARPHRD_ETHER && type != ARPHRD_INFINIBAND ? __illegal(type) :
    strjoin(substr(__hex_six(address), 1),
            type == ARPHRD_ETHER ? "" : __hex_fourteen((uint8_t *)address + 6));
