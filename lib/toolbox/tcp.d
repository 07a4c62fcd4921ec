#!/usr/bin/env -S sonde run
/*
 * TCP connections as they are made or accepted, and the attempts that fail.
 *
 * The answer to a connect comes in an interrupt, so the process that asked is noted beforehand.
 */
#pragma D option quiet
#pragma D option defaultargs

inline int watched = !$target || progenyof($target);
inline struct sock *accepted = ((struct socket *)curthread->files->fdt->fd[arg0]->private_data)->sk;

BEGIN
{
    printf("%8s  %-16s %-8s %21s %21s\n", "PID", "COMMAND", "EVENT", "LOCAL", "REMOTE");
}

tcp:::state-change
/args[3]->tcps_state == TCP_STATE_SYN_SENT && watched/
{
    caller_pid[args[1]->cs_cid] = pid;
    caller_name[args[1]->cs_cid] = execname;
}

tcp:::state-change
/args[5]->tcps_state == TCP_STATE_SYN_SENT && caller_pid[args[1]->cs_cid]/
{
    printf("%8d  %-16s %-8s %15s %5d %15s %5d\n",
           caller_pid[args[1]->cs_cid], caller_name[args[1]->cs_cid],
           args[3]->tcps_state == TCP_STATE_CLOSED ? "fail" : "connect",
           args[3]->tcps_laddr, args[3]->tcps_lport, args[3]->tcps_raddr, args[3]->tcps_rport);
    caller_pid[args[1]->cs_cid] = 0;
    caller_name[args[1]->cs_cid] = NULL;
}

syscall::accept:return, syscall::accept4:return
/!errno && watched && accepted->sk_protocol == IPPROTO_TCP/
{
    this->ends = xlate <tcpsinfo_t> ((struct tcp_sock *)accepted);
    printf("%8d  %-16s %-8s %15s %5d %15s %5d\n", pid, execname, "accept",
           this->ends.tcps_laddr, this->ends.tcps_lport,
           this->ends.tcps_raddr, this->ends.tcps_rport);
}
