"""Measures sonde lock beside perf lock."""

import json
import os
import shlex
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from recordings import verdict
from tracers import PEERS, SONDE

ROUNDS = 5
LOAD_ROUNDS = 5 if "SONDE_GUEST" in os.environ else 21
# Debian's perf is built without the eBPF programs of `perf lock contention -b`.
PERF_WITH_BPF = shlex.split(os.environ.get("PERF_WITH_BPF", "")) or [*PEERS, "perf"]
LIVE = {"sonde": [SONDE, "lock", "--"], "perf": [*PERF_WITH_BPF, "lock", "contention", "-b", "--"]}
CALLS = 8000 if "SONDE_GUEST" in os.environ else 40_000


class Waits(NamedTuple):
    number: int
    ns: int
    kind: str
    is_named: bool


def report_seconds(prefix: list[str], tool: str, path: Path) -> tuple[float, float]:
    """The least elapsed time, and that run's CPU time."""
    usage = path.parent / "usage"
    samples = []
    for _ in range(ROUNDS):
        subprocess.run([*prefix, str(path.parent / "measure"), str(usage), tool, "lock", "report",
                        "-i", str(path)], check=True, capture_output=True)
        _, elapsed, cpu, _ = map(float, usage.read_text().split())
        samples.append((elapsed, cpu))
    return min(samples)


def compare_reports(calls: int, stage: Path) -> None:
    """On what perf records of threads that fight over their address space."""
    path = stage / "locks.data"
    subprocess.run([*PEERS, "perf", "lock", "record", "-q", "-m", "16M", "-o", str(path), "--",
                    str(stage / "loop"), "mmap", str(calls), "4"], check=True, capture_output=True)
    ours, our_cpu = report_seconds([], SONDE, path)
    theirs, their_cpu = report_seconds(PEERS, "perf", path)
    print(f"  {verdict(theirs >= 2 * ours):6} {path.stat().st_size / 1e6:.0f} MB in {ours:.3f} s"
          f" ({our_cpu:.3f} of CPU), perf {theirs:.3f} s ({their_cpu:.3f}):"
          f" {theirs / ours:.1f} x (goal: at least 2)")


def load_seconds(command: list[str], stage: Path) -> float:
    result = subprocess.run([*command, str(stage / "loop")], input=f"mmap {CALLS} 4\n",
                            capture_output=True, text=True, check=True)
    return int(result.stdout.split()[0]) / 1e9


def start_seconds(command: list[str]) -> float:
    """Until the traced command runs."""
    time.sleep(0.3)
    start = time.time()
    output = subprocess.run([*command, "date", "+%s.%N"], capture_output=True, text=True)
    return float(output.stdout.split()[0]) - start


def compare_live(stage: Path) -> None:
    commands: list[list[str]] = [[], *LIVE.values()]
    rounds = [[load_seconds(command, stage) for command in commands] for _ in range(LOAD_ROUNDS)]
    untraced, ours, theirs = (statistics.median(row[i] for row in rounds) for i in range(3))
    wins = sum(row[1] <= row[2] for row in rounds)
    print(f"  {verdict(ours <= theirs):6} a load of {untraced:.3f} s takes {ours:.3f} s,"
          f" under perf {theirs:.3f} s (goal: no longer); no longer in {wins} of {len(rounds)}")
    ours, theirs = (min(start_seconds(command) for _ in range(ROUNDS)) for command in LIVE.values())
    print(f"  {verdict(theirs >= 2 * ours):6} it starts in {ours * 1000:.0f} ms, perf in"
          f" {theirs * 1000:.0f} ms: {theirs / ours:.1f} x (goal: at least 2)")


def our_waits(load: list[str]) -> list[Waits]:
    output = subprocess.check_output([SONDE, "lock", "-a", "-c", "--json", "--", *load], text=True,
                                     stderr=subprocess.DEVNULL)
    return [Waits(row["contended"], row["wait_total"], row["type"], row["name"] != row["caller"])
            for row in json.loads(output)["locks"]
            if not row["type"].startswith(("pthread", "futex"))]


def perfs_waits(load: list[str]) -> list[Waits]:
    """It names some locks by their slab cache alone, as &CACHE, which counts in its favour."""
    table = subprocess.run([*PERF_WITH_BPF, "lock", "contention", "-abql", "-x,", "--", *load],
                           capture_output=True, text=True, check=True).stderr
    rows = [line.split(", ") for line in table.splitlines() if line[:1].isdigit()]
    return [Waits(int(count), int(ns), kind, bool(name)) for count, ns, _, _, _, name, kind in rows]


def describe(waits: list[Waits]) -> tuple[bool, str]:
    share = sum(row.ns for row in waits if row.is_named) / max(sum(row.ns for row in waits), 1)
    count = sum(row.number for row in waits)
    spins = sum(row.number for row in waits if row.kind == "spinlock")
    return (share >= 0.9 and count >= 1000 and spins > 0,
            f"{share:.1%} of the time of {count:,} waits, {spins:,} of them for spinlocks")


def works(command: list[str]) -> bool:
    return subprocess.run(["env", *command], capture_output=True).returncode == 0


def run_reports(stage: Path, with_peers: bool) -> None:
    if not with_peers or not works([*PEERS, "perf", "version"]):
        print("  Left out: it needs perf, on PATH or behind the command prefix in PEERS")
        return
    for calls in CALLS, 50 * CALLS:
        compare_reports(calls, stage)


def run_live(stage: Path, with_peers: bool) -> None:
    if with_peers and works([*LIVE["perf"], "true"]):
        compare_live(stage)
    else:
        print("  Left out: it needs a perf built with BUILD_BPF_SKEL=1 in PERF_WITH_BPF,"
              " and a kernel with CONFIG_KALLSYMS_ALL=y")


def run_names(stage: Path, with_peers: bool) -> None:
    if "SONDE_GUEST" not in os.environ:
        print("  Left out: it traces the whole system; run it in tools/guest with GUEST_CPUS=4")
        return
    loads = {"mapping memory and creating files":
             [str(Path(SONDE).parent / "tests/workloads/locks"), "kernel", "1500", str(stage)],
             "perf bench sched messaging": "perf bench sched messaging -g 4 -l 1000".split()}
    for name, load in loads.items():
        is_met, figures = describe(our_waits(load))
        print(f"  {verdict(is_met):6} {name}: {figures} (goal: 90% of at least 1,000)")
        if with_peers and works([*LIVE["perf"], "true"]):
            print(f"         perf: {describe(perfs_waits(load))[1]}")
