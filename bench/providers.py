"""How much later a script on a stable provider or a probe family starts than a plain one."""

import time
from pathlib import Path

from benchmarks import SETTLING_SECONDS
from scripts import SCRIPTS
from tracers import TRACERS, Run, Tracer

ROUNDS = 5
GOAL_MS = 10

# The probe, what it is counted by, and the tracepoints under it on a kernel without kprobes.
BLOCK = "block_getrq block_bio_backmerge block_bio_frontmerge block_bio_queue"
CASES = {
    "d": [
        ("proc:::exec-success", "curpsinfo->pr_psargs", "sched_process_exec"),
        ("proc:::signal-send", "args[1]->pr_fname, args[2]", "signal_generate"),
        ("sched:::off-cpu", "execname, args[1]->pr_fname", "sched_switch"),
        ("sched:::enqueue", "args[1]->pr_fname, args[2]->cpu_id",
         "sched_wakeup sched_wakeup_new sched_switch sched_migrate_task"),
        ("io:::start", "execname, args[0]->b_bcount", BLOCK),
        ("io:::start", "execname, args[2]->fi_pathname", BLOCK),
        ("io:::done", "args[1]->dev_statname",
         "block_rq_complete block_bio_complete block_bio_queue"),
        ("vminfo:::pgpgin", "execname, arg0", "block_bio_queue"),
        ("sysinfo:::pswitch", "execname", "sched_switch"),
        ("lockstat:::adaptive-block", "execname, arg0", "contention_begin contention_end"),
        ("ip:::receive", "args[2]->ip_saddr", "netif_receive_skb"),
        ("tcp:::send", "args[2]->ip_daddr, args[4]->tcp_dport", "net_dev_queue"),
        ("udp:::send", "args[4]->udp_dport", "net_dev_queue"),
    ],
    "stap": [
        ("scheduler.ctxswitch", "prev_task_name, next_task_name", "sched_switch"),
        ("kprocess.exec", "execname(), filename", "sys_enter"),
        ("signal.send", "sig_name, pid_name", "signal_generate"),
        ("vm.kmalloc", "execname(), bytes_req", "kmalloc"),
        ("vfs.add_to_page_cache", "devname, ino", "mm_filemap_add_to_page_cache"),
        ("ioblock.request", "devname, bio_rw_str(rw)", BLOCK),
        ("netdev.transmit", "dev_name, length", "net_dev_queue"),
        ("tcp.receive", "saddr, dport", "netif_receive_skb"),
        ("irq_handler.entry", "irq, kernel_string(dev_name)", "irq_handler_entry"),
        ("workqueue.execute", "work_func", "workqueue_execute_start"),
    ],
}


def counting(language: str, probes: list[str], keys: str) -> str:
    if language == "d":
        return f"{', '.join(probes)} /pid == $target/ {{ @[{keys}] = count(); }}"
    return f"global n probe {', '.join(probes)} {{ if (pid() == target()) n[{keys}]++ }}"


def on_tracepoints(language: str, names: str) -> str:
    point, key = (("rawtp:::{}", "execname") if language == "d"
                  else ('kernel.trace("{}")', "execname()"))
    return counting(language, [point.format(name) for name in names.split()], key)


def best_times(tracer: Tracer, scripts: list[str], stage: Path) -> list[tuple[float, float]]:
    """Elapsed and CPU milliseconds for each. They take turns, and so share any slow spell."""
    best = [(float("inf"), float("inf"))] * len(scripts)
    for index in list(range(len(scripts))) * ROUNDS:
        time.sleep(SETTLING_SECONDS)
        with Run(tracer, tracer.command(scripts[index], "-c", "true", stage), stage) as run:
            usage = run.finish()
        best[index] = (min(best[index][0], 1000 * usage.seconds),
                       min(best[index][1], 1000 * usage.cpu_seconds))
    return best


def run(stage: Path, with_peers: bool) -> None:
    print(f"{'':62}{'over one call':>16}{'over its hooks':>16}\n{'':62}" + "      ms  CPU ms" * 2)
    for tracer in TRACERS:
        for probe, keys, hooks in [] if tracer.peer else CASES.get(tracer.language, []):
            own, *plain = best_times(tracer, [
                counting(tracer.language, [probe], keys), SCRIPTS["count"][tracer.language],
                on_tracepoints(tracer.language, hooks)], stage)
            more = [own[kind] - other[kind] for other in plain for kind in (0, 1)]
            print(f"  {probe + ' by ' + keys:60}" + "".join(f"{ms:8.1f}" for ms in more)
                  + ("" if more[0] <= GOAL_MS else "  MISSED"), flush=True)
