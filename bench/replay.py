"""Measures a script on a trace beside the same job in perf's Python."""

import re
import shutil
import subprocess
from pathlib import Path

from recordings import MAKERS, SIZES, count_events, effort, verdict
from tracers import HERE, PEERS, SONDE, Failure

GOAL = 10


def buckets(command: list[str]) -> dict[tuple[str, int], int]:
    """The counts that it prints, by process and bucket."""
    found, name = {}, ""
    for line in subprocess.run(command, capture_output=True, text=True).stdout.splitlines():
        if row := re.fullmatch(r" *(\d+) \|[@ ]*(\d+) *", line):
            found[name, int(row[1])] = int(row[2])
        elif re.fullmatch(r"  \S+ *", line):
            name = line.strip()
    return {key: count for key, count in found.items() if count}


def has_python() -> bool:
    options = subprocess.run([*PEERS, "sh", "-c", "perf version --build-options"],
                             capture_output=True, text=True).stdout
    return bool(re.search(r"libpython: \[ on", options))


def measure(kind: str, size: int, stage: Path, with_peer: bool) -> None:
    path = stage / "trace"
    MAKERS[kind](path, size, stage)
    events, _ = count_events(path)
    ours = [SONDE, "run", "--from", str(path), str(HERE / "latency.d")]
    seconds, memory = effort([], ours, stage, 3)
    figures = f"{kind}, {events:,} events: {events / seconds / 1e6:.1f} M/s {memory:.0f} MB"
    if with_peer:
        theirs = ["perf", "script", "-i", str(path), "-s",
                  str(shutil.copy(HERE / "latency_perf.py", stage))]
        if size == SIZES[0] and (not buckets(ours) or buckets(ours) != buckets([*PEERS, *theirs])):
            raise Failure("sonde and perf script give different histograms")
        their_seconds, memory = effort(PEERS, theirs, stage, 3 if size == SIZES[0] else 1)
        print(f"  {verdict(their_seconds >= GOAL * seconds):6} {figures}; perf script:"
              f" {events / their_seconds / 1e6:.2f} M/s {memory:.0f} MB;"
              f" {their_seconds / seconds:.1f} x (goal: at least {GOAL})", flush=True)
    else:
        print(f"         {figures}", flush=True)
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def run(stage: Path, with_peers: bool) -> None:
    with_perf = with_peers and has_python()
    if not with_perf:
        print("  Left out: perf with Python, on PATH or behind the command prefix in PEERS")
    for size in SIZES:
        for kind in MAKERS:
            if with_perf or kind != "perf.data":
                measure(kind, size, stage, kind == "perf.data")
