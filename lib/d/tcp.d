/* The arguments of the tcp and udp providers. */

inline int TH_FIN = 0x01;
inline int TH_SYN = 0x02;
inline int TH_RST = 0x04;
inline int TH_PUSH = 0x08;
inline int TH_ACK = 0x10;
inline int TH_URG = 0x20;
inline int TH_ECE = 0x40;
inline int TH_CWR = 0x80;
inline int TH_PSH = TH_PUSH;

inline int TCP_STATE_ESTABLISHED = 1;
inline int TCP_STATE_SYN_SENT = 2;
inline int TCP_STATE_SYN_RECEIVED = 3;
inline int TCP_STATE_FIN_WAIT_1 = 4;
inline int TCP_STATE_FIN_WAIT_2 = 5;
inline int TCP_STATE_TIME_WAIT = 6;
inline int TCP_STATE_CLOSED = 7;
inline int TCP_STATE_CLOSE_WAIT = 8;
inline int TCP_STATE_LAST_ACK = 9;
inline int TCP_STATE_LISTEN = 10;
inline int TCP_STATE_CLOSING = 11;

inline string tcp_state_string[int state] =
    state == TCP_STATE_ESTABLISHED ? "state-established" :
    state == TCP_STATE_SYN_SENT ? "state-syn-sent" :
    state == TCP_STATE_SYN_RECEIVED ? "state-syn-received" :
    state == TCP_STATE_FIN_WAIT_1 ? "state-fin-wait-1" :
    state == TCP_STATE_FIN_WAIT_2 ? "state-fin-wait-2" :
    state == TCP_STATE_TIME_WAIT ? "state-time-wait" :
    state == TCP_STATE_CLOSED ? "state-closed" :
    state == TCP_STATE_CLOSE_WAIT ? "state-close-wait" :
    state == TCP_STATE_LAST_ACK ? "state-last-ack" :
    state == TCP_STATE_LISTEN ? "state-listen" :
    state == TCP_STATE_CLOSING ? "state-closing" :
    "<unknown>";

typedef struct tcpinfo {
    uint16_t tcp_sport;
    uint16_t tcp_dport;
    uint32_t tcp_seq;
    uint32_t tcp_ack;
    uint8_t tcp_offset;
    uint8_t tcp_flags;
    uint16_t tcp_window;
    uint16_t tcp_checksum;
    uint16_t tcp_urgent;
    uintptr_t tcp_hdr;
} tcpinfo_t;

translator tcpinfo_t < struct tcphdr *header > {
    tcp_sport = __field16(header, 0);
    tcp_dport = __field16(header, 2);
    tcp_seq = __field32(header, 4);
    tcp_ack = __field32(header, 8);
    tcp_offset = 4 * (__field8(header, 12) >> 4);
    tcp_flags = __field8(header, 13);
    tcp_window = __field16(header, 14);
    tcp_checksum = __field16(header, 16);
    tcp_urgent = __field16(header, 18);
    tcp_hdr = (uintptr_t)header;
};

/* For a probe that has no packet. */
translator tcpinfo_t < struct sock_common *s > {
    tcp_sport = __remote_port(s);
    tcp_dport = __local_port(s);
    tcp_seq = 0;
    tcp_ack = 0;
    tcp_offset = 0;
    tcp_flags = 0;
    tcp_window = 0;
    tcp_checksum = 0;
    tcp_urgent = 0;
    tcp_hdr = 0;
};

inline tcpinfo_t *__tcp_to(long s) = xlate <tcpinfo_t *> ((struct sock_common *)s);

typedef struct tcplsinfo {
    int tcps_state;
} tcplsinfo_t;

translator tcplsinfo_t < int state > {
    tcps_state = state;
};

/* In a probe with no packet the socket is still in the old state, so the new one is in arg6. */
inline int __leaving(int old_state, int state) = old_state;

/* A connection that is half open (state 12), or in TIME_WAIT, has only a sock_common. */
inline int __tcp_state(struct sock_common *s) =
    !s ? TCP_STATE_CLOSED : !arg0 && probeprov == "tcp" ? arg6 :
    s->skc_state == 12 ? TCP_STATE_SYN_RECEIVED : s->skc_state;
inline int __is_whole(struct sock_common *s) =
    s && s->skc_state != 12 && s->skc_state != TCP_STATE_TIME_WAIT;

/* An accepted socket, which has its listener's backlog, does not count its SYN as acknowledged. */
inline uint32_t __first_sent(struct tcp_sock *s) =
    s->snd_una - s->bytes_acked - (((struct sock *)s)->sk_max_ack_backlog != 0);

inline int __is_local(struct sock_common *s) =
    !s ? 0 :
    __has_v4_peer(s) ? s->skc_daddr == s->skc_rcv_saddr || (uint8_t)s->skc_daddr == 127 :
    ((uint64_t *)&s->skc_v6_daddr)[0] == ((uint64_t *)&s->skc_v6_rcv_saddr)[0] &&
    ((uint64_t *)&s->skc_v6_daddr)[1] == ((uint64_t *)&s->skc_v6_rcv_saddr)[1];

typedef struct tcpsinfo {
    uintptr_t tcps_addr;
    int tcps_local;
    uint16_t tcps_lport;
    uint16_t tcps_rport;
    string tcps_laddr;
    string tcps_raddr;
    int tcps_state;
    uint32_t tcps_iss;
    uint32_t tcps_irs;
    uint32_t tcps_suna;
    uint32_t tcps_snxt;
    uint32_t tcps_rack;
    uint32_t tcps_rnxt;
    uint32_t tcps_swnd;
    int32_t tcps_snd_ws;
    uint32_t tcps_rwnd;
    int32_t tcps_rcv_ws;
    uint32_t tcps_cwnd;
    uint32_t tcps_cwnd_ssthresh;
    uint32_t tcps_rto;
    uint32_t tcps_mss;
    int tcps_retransmit;
    uint32_t tcps_rtt;
    uint32_t tcps_rtt_sd;
} tcpsinfo_t;

/* Windows are in bytes and times in milliseconds. A segment is sent before snd_nxt moves on. */
translator tcpsinfo_t < struct tcp_sock *s > {
    tcps_addr = (uintptr_t)s;
    tcps_local = __is_local((void *)s);
    tcps_lport = __local_port((void *)s);
    tcps_rport = __remote_port((void *)s);
    tcps_laddr = __local_text((void *)s);
    tcps_raddr = __remote_text((void *)s);
    tcps_state = __tcp_state((void *)s);
    tcps_iss = __is_whole((void *)s) ? __first_sent(s) : 0;
    tcps_irs = __is_whole((void *)s) ? s->rcv_nxt - s->bytes_received - 1 : 0;
    tcps_suna = __is_whole((void *)s) ? s->snd_una : 0;
    tcps_snxt = __is_whole((void *)s) ? s->snd_nxt : 0;
    tcps_rack = __is_whole((void *)s) ? s->rcv_wup : 0;
    tcps_rnxt = __is_whole((void *)s) ? s->rcv_nxt : 0;
    tcps_swnd = __is_whole((void *)s) ? s->snd_wnd : 0;
    tcps_snd_ws = __is_whole((void *)s) ? s->rx_opt.snd_wscale : 0;
    tcps_rwnd = __is_whole((void *)s) ? s->rcv_wnd : 0;
    tcps_rcv_ws = __is_whole((void *)s) ? s->rx_opt.rcv_wscale : 0;
    tcps_cwnd = __is_whole((void *)s) ? s->snd_cwnd * s->mss_cache : 0;
    tcps_cwnd_ssthresh = !__is_whole((void *)s) ? 0 :
                         s->snd_ssthresh == 0x7fffffff ? 0x7fffffff : s->snd_ssthresh * s->mss_cache;
    tcps_rto = __is_whole((void *)s) ? s->inet_conn.icsk_rto * 1000 / __hz : 0;
    tcps_mss = __is_whole((void *)s) ? s->mss_cache : 0;
    tcps_retransmit = __is_whole((void *)s) && probename == "send" && probeprov == "tcp" &&
                      (int)(__field32((void *)arg4, 4) - s->snd_nxt) < 0;
    tcps_rtt = __is_whole((void *)s) ? s->srtt_us / 8000 : 0;
    tcps_rtt_sd = __is_whole((void *)s) ? s->mdev_us / 4000 : 0;
};

typedef struct udpinfo {
    uint16_t udp_sport;
    uint16_t udp_dport;
    uint16_t udp_length;
    uint16_t udp_checksum;
    struct udphdr *udp_hdr;
} udpinfo_t;

translator udpinfo_t < struct udphdr *header > {
    udp_sport = __field16(header, 0);
    udp_dport = __field16(header, 2);
    udp_length = __field16(header, 4);
    udp_checksum = __field16(header, 6);
    udp_hdr = header;
};

typedef struct udpsinfo {
    uintptr_t udps_addr;
    uint16_t udps_lport;
    uint16_t udps_rport;
    string udps_laddr;
    string udps_raddr;
} udpsinfo_t;

translator udpsinfo_t < struct udp_sock *s > {
    udps_addr = (uintptr_t)s;
    udps_lport = __local_port((void *)s);
    udps_rport = __remote_port((void *)s);
    udps_laddr = __local_text((void *)s);
    udps_raddr = __remote_text((void *)s);
};
