"""The network's events in both languages, on the traffic that tests/workloads/network.c makes."""

import os
from collections import Counter

from harness import Case, dtrace, guest_only, not_in_guest, sonde, stap, workload
from harness.tallies import TallyCase

HAS_KPROBES = os.path.exists("/sys/bus/event_source/devices/kprobe")
# A guest has no other traffic, but an old kernel may leave its packets to another thread.
IS_QUIET = "SONDE_GUEST" in os.environ
OURS_D = "1" if IS_QUIET else "pid == $target"
OURS = "" if IS_QUIET else "if (pid() != target()) next"
TARGET = "if (pid() != target()) next"
LONG_V6 = "0000:" * 7 + "0001"

PACKETS = """
    ip::: /OURS && (args[4]->ipv4_protocol == IPPROTO_UDP || args[5]->ipv6_nextstr == "UDP")/ {
        printf("ip %s %d %d %s %d %d\\n", probename, args[2]->ip_ver, args[2]->ip_plength,
               args[3]->if_name, args[4]->ipv4_length, args[5]->ipv6_plen);
    }
    udp::: /OURS/ {
        printf("udp %s %s %d %d %d %d\\n", probename, args[2]->ip_daddr, args[4]->udp_sport,
               args[4]->udp_dport, args[4]->udp_length, args[3]->udps_lport);
    }
    tcp:::send, tcp:::receive /OURS && (args[4]->tcp_flags & ~TH_ACK)/ {
        printf("tcp %s %d %d %d %d\\n", probename, args[4]->tcp_sport, args[4]->tcp_flags,
               args[2]->ip_plength - args[4]->tcp_offset, args[3]->tcps_lport);
    }
    tcp:::send /OURS && (args[4]->tcp_flags & TH_FIN)/ {
        printf("fin %d %d\\n", args[4]->tcp_seq - args[3]->tcps_iss,
               args[4]->tcp_ack - args[3]->tcps_irs);
    }
    tcp:::connect-*, tcp:::accept-* /OURS/ {
        printf("%s %s %d %d\\n", probename, args[2]->ip_saddr, args[4]->tcp_sport,
               args[4]->tcp_dport);
    }
    tcp:::state-change /OURS && args[3]->tcps_rport/ {
        printf("state %d %s %s\\n", args[3]->tcps_lport,
               substr(tcp_state_string[args[5]->tcps_state], 6),
               substr(tcp_state_string[args[3]->tcps_state], 6));
    }
"""
# The sender's port, the flags, the bytes of data, and how often.
SEGMENTS = [(5001, 0x02, 0, 1), (5002, 0x12, 0, 1), (5001, 0x18, 200, 2), (5002, 0x18, 50, 1),
            (5001, 0x11, 0, 1), (5002, 0x11, 0, 1), (5003, 0x02, 0, 1), (5004, 0x14, 0, 1)]
LIVES = {
    5001: "closed syn-sent established fin-wait-1 fin-wait-2 time-wait",
    5002: "listen syn-received established close-wait last-ack closed",
    5003: "closed syn-sent closed",
}


def port_at(port, is_received=False):
    """The port of the socket that a packet has."""
    return 0 if port == 5004 or (is_received and not HAS_KPROBES) else port


def peer_of(port):
    return port + 1 if port % 2 else port - 1


def lines_of_providers(version, client, server):
    lengths = "128 0" if version == 4 else "0 108"
    expected = {
        f"ip send {version} 108 lo {lengths}": 3,
        f"ip receive {version} 108 lo {lengths}": 3,
        f"udp send {server} 4001 4002 108 4001": 3,
        f"udp receive {server} 4001 4002 108 {port_at(4002, True)}": 3,
        "fin 401 51": 1,
        "fin 51 402": 1,
        f"connect-request {client} 5001 5002": 1,
        f"connect-established {server} 5002 5001": 1,
        f"accept-established {client} 5001 5002": 1,
        f"connect-request {client} 5003 5004": 1,
        f"accept-refused {server} 5004 5003": 1,
        f"connect-refused {server} 5004 5003": 1,
    }
    for port, flags, size, count in SEGMENTS:
        expected[f"tcp send {port} {flags} {size} {port_at(port)}"] = count
        expected[f"tcp receive {port} {flags} {size} {port_at(peer_of(port), True)}"] = count
    for port, life in LIVES.items():
        for old, new in zip(life.split(), life.split()[1:]):
            expected[f"state {port} {old} {new}"] = 1
    return Counter(expected)


class Network(Case):
    def assertLines(self, result, expected):
        self.assertClean(result)
        lines = filter(None, result.out.splitlines())
        self.assertCountEqual(lines, Counter(expected).elements())

    def test_d_providers(self):
        result = dtrace(PACKETS.replace("OURS", OURS_D), command=workload("network", 46))
        self.assertLines(result, lines_of_providers(4, "127.0.0.1", "127.0.0.2") +
                         lines_of_providers(6, "::1", "::1"))

    @not_in_guest("the kernel makes no difference")
    def test_a_line_names_the_provider_s_probe_and_not_the_tracepoint(self):
        result = sonde("dtrace", "-n", "tcp:::connect-* /pid == $target/",
                       "-c", workload("network", 4))
        self.assertEqual([row[2] for row in result.rows[1:]],
                         [f":connect-{end}" for end in ("request", "established", "request",
                                                        "refused")])

    def test_headers_by_the_tapsets_own_functions(self):
        result = stap(f"""probe kernel.trace("net_dev_queue") {{
                {OURS}
                ip = __get_skb_iphdr($skb)
                tcp = __get_skb_tcphdr($skb)
                if (__ip_skb_proto(ip) == 6 && (__tcp_skb_syn(tcp) || __tcp_skb_rst(tcp)))
                    printdln(" ", get_netdev_name($skb->dev), ip_ntop(__ip_skb_saddr(ip)),
                             __tcp_skb_sport(tcp), ip_ntop(__ip_skb_daddr(ip)),
                             __tcp_skb_dport(tcp), __tcp_skb_ack(tcp), __tcp_skb_window(tcp) > 0,
                             __tcp_skb_ack(tcp) ? __tcp_skb_ackseq(tcp) - first : 0)
                if (__ip_skb_proto(ip) == 6 && !__tcp_skb_ack(tcp))
                    first = __tcp_skb_seq(tcp)
            }} global first""", command=workload("network", 4))
        self.assertLines(result, ["lo 127.0.0.1 5001 127.0.0.2 5002 0 1 0",
                                  "lo 127.0.0.2 5002 127.0.0.1 5001 1 1 1",
                                  "lo 127.0.0.1 5003 127.0.0.2 5004 0 1 0",
                                  "lo 127.0.0.2 5004 127.0.0.1 5003 1 0 1"])

    def test_packets_in_systemtap(self):
        result = stap(f"""
            function tcpmib_filter_key(sk, op) {{ return tcpmib_local_port(sk) }}
            probe netdev.transmit, netdev.hard_transmit, netdev.rx, netdev.receive {{
                {OURS}
                if (length == 128 || length == 142)
                    printf("%s %s %d %x\\n", pn(), dev_name, length, protocol)
            }}
            probe netfilter.ipv4.*, netfilter.ipv6.* {{
                {OURS}
                if (protocol == ipproto_udp)
                    printf("%s %s %d %d [%s] [%s]\\n", pn(), daddr, dport, length, indev_name,
                           outdev_name)
            }}
            probe netfilter.ip.local_in {{
                {OURS}
                if (sport == 4001)
                    println(substr(data_hex, 0, 8), " ",
                            substr(data_str, strlen(data_str) - 50, 50))
            }}
            probe tcp.receive {{
                {OURS}
                if (syn || rst)
                    printf("%s %d %s %d %d%d%d\\n", saddr, sport, daddr, dport, syn, ack, rst)
            }}
            probe tcpmib.ActiveOpens, tcpmib.PassiveOpens, tcpmib.AttemptFails {{}}
            probe end {{ println(ActiveOpens[5001], ActiveOpens[5003], PassiveOpens[5002],
                                 AttemptFails[5001], AttemptFails[5003]) }}
            """, command=workload("network", 4))
        self.assertLines(result, {
            "netdev.transmit lo 142 8": 3,
            "netdev.hard_transmit lo 142 8": 3,
            "netdev.rx lo 128 8": 3,
            "netdev.receive lo 128 8": 3,
            "netfilter.ipv4.local_out 127.0.0.2 4002 128 [] [lo]": 3,
            "netfilter.ipv4.post_routing 127.0.0.2 4002 128 [] [lo]": 3,
            "netfilter.ipv4.pre_routing 127.0.0.2 4002 128 [lo] []": 3,
            "netfilter.ipv4.local_in 127.0.0.2 4002 128 [lo] []": 3,
            "45000080 " + "x" * 50: 3,
            "127.0.0.1 5001 127.0.0.2 5002 100": 1,
            "127.0.0.2 5002 127.0.0.1 5001 110": 1,
            "127.0.0.1 5003 127.0.0.2 5004 100": 1,
            "127.0.0.2 5004 127.0.0.1 5003 011": 1,
            "11101": 1,
        })

    def test_the_results_of_sockets(self):
        result = stap(f"""
            probe socket.send, socket.receive {{
                {TARGET}
                printf("%s %s %s %d %d\\n", name, sock_fam_num2str(family),
                       sock_prot_num2str(protocol), size, success)
            }}""", command=workload("network", 6))
        sizes = {"UDP 100": 3, "TCP 200": 2, "TCP 50": 1}
        self.assertLines(result, {
            **{f"socket.{way} INET6 {size} 1": count
               for way in ("send", "receive") for size, count in sizes.items()},
            "socket.receive INET6 TCP 0 1": 2,
        })

    @guest_only("it probes kernel functions")
    def test_the_calls_of_sockets(self):
        result = stap(f"""
            probe tcp.sendmsg, udp.sendmsg, udp.recvmsg.return, tcp.recvmsg.return {{
                {TARGET}
                if (saddr == "{LONG_V6}")
                    printf("%s %d %d %d\\n", pn(), sport, dport, size)
            }}
            probe tcp.sendmsg.return, udp.sendmsg.return, socket.sendmsg, socket.read_iter.return {{
                {TARGET}
                printf("%s %d\\n", pn(), size)
            }}
            probe tcp.setsockopt {{ {TARGET}; println(optstr, " ", optlen) }}
            probe socket.create.return, socket.close {{
                {TARGET}
                if (family == 10 && type != 3) // not those that the kernel makes for a namespace
                    println(name, " ", family, type)
            }}
            """, command=workload("network", 6))
        self.assertLines(result, {
            "udp.sendmsg 4001 4002 100": 3, "udp.sendmsg.return 100": 3, "socket.sendmsg 100": 3,
            "udp.recvmsg.return 4002 0 100": 3,
            "tcp.sendmsg 5001 5002 200": 2, "tcp.sendmsg.return 200": 2, "socket.sendmsg 200": 2,
            "tcp.sendmsg 5002 5001 50": 1, "tcp.sendmsg.return 50": 1, "socket.sendmsg 50": 1,
            "tcp.recvmsg.return 5002 5001 200": 2, "tcp.recvmsg.return 5001 5002 50": 1,
            "tcp.recvmsg.return 5002 5001 0": 1, "tcp.recvmsg.return 5001 5002 0": 1,
            "TCP_NODELAY 4": 1, "socket.read_iter.return 0": 2,
            "socket.create.return 102": 2,
            "socket.create.return 101": 3,
            "socket.close 102": 2, "socket.close 101": 4,
        })

    @guest_only("it probes kernel functions")
    def test_the_settings_of_an_interface(self):
        result = stap(f"""
            probe netdev.register, netdev.open, netdev.close {{ {TARGET}; println(pn(), dev_name) }}
            probe netdev.change_mtu {{ {TARGET}; println(old_mtu, " ", new_mtu) }}
            probe netdev.change_mac {{ {TARGET}; println(old_mac, " ", new_mac) }}
            probe netdev.set_promiscuity {{ {TARGET}; println(dev_name, enable, disable) }}
            probe netdev.ioctl {{ {TARGET}; printf("%x %s\\n", cmd, arg) }}
            probe ipmib.Frag*, ipmib.Reasm*, linuxmib.* {{ println(pn()) }}
            probe socket.write_iter.return {{ {TARGET}; println(name, size) }}
            """, command=workload("network", "settings"))
        self.assertLines(result, {
            "netdev.registerlo": 1, "netdev.openlo": 1, "netdev.closelo": 1, "65536 1400": 1,
            "00:00:00:00:00:00 02:62:63:64:65:66": 1, "lo10": 1, "lo01": 1,
            "8922 lo": 1, "8924 lo": 1, "8914 lo": 2,
            "ipmib.FragOKs": 1, "ipmib.ReasmReqds": 3, "socket.write_iter.return3000": 1,
        })


@guest_only("it counts the traffic of the whole system, and probes kernel functions")
class Troubles(TallyCase):
    maxDiff = None

    def test_systemtap_counts_what_the_kernel_counts(self):
        seen = self.stap_tallies("""
            probe tcpmib.OutRsts, tcpmib.EstabResets, tcpmib.CurrEstab, tcpmib.RetransSegs,
                  linuxmib.*, ipmib.InReceives, ipmib.OutRequests { seen[pn()] += op }
            probe tcp.disconnect, udp.disconnect {
                seen[sprintf("%s %s %d %d", name, daddr, sport, dport)]++
            }
            probe tcp.disconnect.return, udp.disconnect.return { seen[pn()] += ret == 0 }
            probe netdev.get_stats { if (execname() == "cat") seen["stats of " . dev_name]++ }
            """, workload("network", "troubles") + " && cat /proc/net/dev >/dev/null")
        counters = {key.split()[1]: seen.pop(key) for key in list(seen) if "kernel" in key}
        self.assertEqual({name: seen.pop(name, 0) for name in counters}, counters)
        self.assertEqual(seen, {
            "udp.disconnect 127.0.0.2 4001 4002": 1, "udp.disconnect.return": 1,
            "tcp.disconnect 127.0.0.2 5001 5002": 1, "tcp.disconnect 127.0.0.2 5003 5002": 1,
            "tcp.disconnect.return": 2, "stats of lo": 1})

    def test_mib_counts_lost_datagrams(self):
        seen = self.d_tallies("""
            mib:::udpNoPorts, mib:::udp*Errors, mib:::icmp*Unreachs { @[probename] = sum(arg0); }
            """, workload("network", "troubles"))
        self.assertEqual({name: count for name, count in seen.items() if "kernel" not in name},
                         {"udpNoPorts": 1, "udpOutErrors": 1, "udpInErrors": 2,
                          "icmpInDestUnreachs": 1, "icmpOutDestUnreachs": 1})
