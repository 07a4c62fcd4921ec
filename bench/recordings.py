"""Measures dump, stats and record beside each format's own tools."""

import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tracers import PEERS, ROOT, SONDE, Failure, Loop, loop

sys.path.append(str(ROOT / "tests"))
from harness import made_traces  # type: ignore  # noqa: E402

SIZES = 1_000_000, 10_000_000
SYSCALLS = "raw_syscalls:sys_enter,raw_syscalls:sys_exit"
CALLS, ROUNDS = 200_000, 9

# For each format: the tool that prints it, and the fastest that sums it up.
PEER_COMMANDS = {
    "perf.data": ("perf script -i", "perf trace -s -i"),
    "trace.dat": ("trace-cmd report -i", "trace-cmd report --profile -i"),
    "CTF": ("babeltrace2", "babeltrace2 -c sink.utils.counter -p step=+0"),
}


def make_perf_data(path: Path, events: int, stage: Path) -> None:
    subprocess.run([*PEERS, "perf", "record", "-q", "-m", "16M", "-e", SYSCALLS, "-o", str(path),
                    str(stage / "loop"), "getppid", str(events // 2)], check=True)


def make_trace_dat(path: Path, events: int, _stage: Path) -> None:
    """One page of calls, repeated at later and later times, on each of two CPUs."""
    def calls(tid: int) -> list[object]:
        kinds = ("sys_enter", [110, [1, 2**47, 3, 4, 5, 6]]), ("sys_exit", [110, 1])
        return [made_traces.Event(300 * i, 0, tid, *kinds[i % 2]) for i in range(80)]

    count = events // 80 // 2
    with path.open("wb") as file:
        file.write(made_traces.trace_dat_6_header([count * made_traces.PAGE] * 2))
        for cpu in 0, 1:
            page, = made_traces.pages(calls(1000 + cpu))
            for number in range(count):
                file.write(struct.pack("<Q", 10**9 + number * 300 * 80 + cpu) + page[8:])


def make_ctf(path: Path, events: int, stage: Path) -> None:
    subprocess.run([SONDE, "record", "-o", str(path), str(stage / "loop"), "getppid",
                    str(events // 2)], check=True, stderr=subprocess.DEVNULL)


MAKERS = {"perf.data": make_perf_data, "trace.dat": make_trace_dat, "CTF": make_ctf}


def effort(prefix: list[str], command: list[str], stage: Path, rounds: int) -> tuple[float, float]:
    """The least CPU seconds, and the resident megabytes. The output is thrown away."""
    samples = []
    for _ in range(rounds):
        if subprocess.run([*prefix, str(stage / "measure"), str(stage / "usage"), *command],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode:
            raise Failure(f"{' '.join(command)} failed")
        _, _, seconds, resident = map(float, (stage / "usage").read_text().split())
        samples.append((seconds, resident / 1e6))
    return min(samples)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def count_events(path: Path) -> tuple[int, int]:
    """Those that a trace has, and those that it says were lost."""
    summary = subprocess.check_output([SONDE, "stats", str(path)], text=True).splitlines()
    return int(summary[1].split()[-1]), int(summary[2].split()[-1])


def compare_readers(kind: str, size: int, stage: Path) -> None:
    path = stage / "trace"
    MAKERS[kind](path, size, stage)
    events, lost = count_events(path)
    print(f"  {kind}, {events:,} events, {lost:,} lost")
    for job, peer, goal in zip(("dump", "stats"), PEER_COMMANDS[kind], (3, 2)):
        ours, our_memory = effort([], [SONDE, job, str(path)], stage, 3)
        rounds = 3 if size == SIZES[0] else 1
        theirs, their_memory = effort(PEERS, [*peer.split(), str(path)], stage, rounds)
        print(f"  {verdict(theirs >= goal * ours):6} {job:5} {events / ours / 1e6:5.1f} M/s"
              f" {our_memory:4.0f} MB; {peer}: {events / theirs / 1e6:.2f} M/s"
              f" {their_memory:.0f} MB; {theirs / ours:.1f} x (goal: at least {goal})", flush=True)
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def best_call_ns(workload: Loop) -> float:
    return min(workload.order(f"getppid {CALLS}") for _ in range(ROUNDS)) / CALLS


def paced_calls(workload: Loop) -> float:
    """A million events a second for three seconds, in bursts. Returns the seconds taken."""
    start = time.monotonic()
    for burst in range(1, 301):
        workload.order("getppid 5000")
        time.sleep(max(0, start + burst / 100 - time.monotonic()))
    return time.monotonic() - start


def recorded(command: list[str], path: Path, stage: Path, work: Callable[[Loop], float]) -> float:
    """What `work` returns, while `command` is given the id of the process that does it."""
    with loop(stage) as workload, subprocess.Popen(
            [*command, "-o", str(path), "-p", str(workload.process.pid)],
            stderr=subprocess.DEVNULL, start_new_session=True) as recorder:
        time.sleep(2)
        result = work(workload)
        os.killpg(recorder.pid, signal.SIGINT)
    return result


def compare_recorders(stage: Path) -> None:
    with loop(stage) as workload:
        untraced = best_call_ns(workload)
    ours = recorded([SONDE, "record"], stage / "ours", stage, best_call_ns) - untraced
    theirs = recorded([*PEERS, "perf", "record", "-q", "-e", SYSCALLS], stage / "theirs", stage,
                      best_call_ns) - untraced
    print(f"  {verdict(ours <= theirs / 2):6} record adds {ours:.0f} ns to a call, perf record"
          f" {theirs:.0f} ns: {ours / theirs:.2f} x (goal: at most 0.5)")
    events, lost = count_events(stage / "ours")
    print(f"         at that full speed: {events:,} events, {lost:,} lost")
    seconds = recorded([SONDE, "record"], stage / "paced", stage, paced_calls)
    events, lost = count_events(stage / "paced")
    print(f"  {verdict(not lost):6} {events:,} events in {seconds:.1f} s, {lost:,} lost")


def run(stage: Path, with_peers: bool) -> None:
    for tool in "perf", "trace-cmd", "babeltrace2":
        search = subprocess.run([*PEERS, "which", tool], capture_output=True)
        if not with_peers or search.returncode:
            print(f"  Left out: it needs {tool}, on PATH or behind the command prefix in PEERS")
            return
    compare_recorders(stage)
    for size in SIZES:
        for kind in MAKERS:
            compare_readers(kind, size, stage)
