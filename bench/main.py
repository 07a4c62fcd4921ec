"""Measures sonde beside bpftrace and DTrace. docs/performance.md has the method."""

import argparse
import os
import platform
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import growth
import exports
import locks
import providers
import recordings
import replay
import wide
from benchmarks import BENCHMARKS, Benchmark, Goal
from scripts import SCRIPTS
from tracers import TRACERS, Failure, Tracer, build_programs

# A tracer that has spent this long on a benchmark gets no further turn.
PATIENCE_SECONDS = 30
# Of these, the worst sample is shown; of the others, the best.
FAULTS = "lost", "out of order"
# Those that have peers and a method of their own.
APART = {"growth": ("Inputs of ten times the size", growth.run),
         "wide": ("Every command and provider, beside its best peer", wide.run),
         "recordings": ("Writing and reading traces", recordings.run),
         "export": ("Exporting a trace", exports.run),
         "providers": ("What a stable provider adds to the start", providers.run),
         "replay": ("A histogram of the latency of system calls, from a trace", replay.run),
         "lock-report": ("Reading what perf lock record wrote", locks.run_reports),
         "lock-names": ("The share of waiting that is on named locks", locks.run_names),
         "lock-live": ("Tracing contention", locks.run_live)}
NAMES = [*BENCHMARKS, *APART]

Table = dict[str, dict[str, float]]  # by tracer, then by column


def parse_arguments() -> argparse.Namespace:
    names = ", ".join(tracer.name for tracer in TRACERS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", help=f"some of {', '.join(NAMES)}")
    parser.add_argument("--only", metavar="TRACERS", help=f"some of {names}, joined by commas")
    parser.add_argument("--no-peers", action="store_true", help="leave out bpftrace and dtrace")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="N times the rounds")
    arguments = parser.parse_args()
    arguments.only = (arguments.only or names).replace(",", " ").split()
    unknown = set(arguments.benchmarks) - set(NAMES)
    unknown |= set(arguments.only) - {tracer.name for tracer in TRACERS}
    if unknown:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    return arguments


def choose_tracers(arguments: argparse.Namespace) -> list[Tracer]:
    chosen = []
    for tracer in TRACERS:
        if tracer.name not in arguments.only or (tracer.peer and arguments.no_peers):
            continue
        if tracer.installed():
            chosen.append(tracer)
        else:
            print(f"Left out: {tracer.name} is not on PATH or behind the command prefix in PEERS")
    return chosen


def measure(benchmark: Benchmark, tracers: list[Tracer], repeat: int,
            stage: Path) -> tuple[Table, dict[str, Failure]]:
    """The tracers take turns, so that a slow spell of the machine does not fall on one alone."""
    table: Table = defaultdict(dict)
    spent: dict[str, float] = defaultdict(float)
    failures = {}
    for tracer in tracers * benchmark.turns * repeat:
        if tracer.name in failures or spent[tracer.name] > PATIENCE_SECONDS * repeat:
            continue
        start = time.monotonic()
        try:
            for column, value in benchmark.turn(tracer, benchmark.name, stage):
                name = "untraced" if column.startswith("untraced ") else tracer.name
                column = column.removeprefix("untraced ")
                choose = max if column in FAULTS else min
                table[name][column] = choose(value, table[name].get(column, value))
        except Failure as failure:
            failures[tracer.name] = failure
            table.pop(tracer.name, None)
        spent[tracer.name] += time.monotonic() - start
    return dict(table), failures


def subtract_untraced(table: Table) -> None:
    untraced = table.pop("untraced")
    print(f"  (an untraced call takes {untraced['ns']:.0f} ns)")
    for row in table.values():
        for column in row:
            row[column] -= untraced[column]


def show(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def print_table(table: Table) -> None:
    columns = dict.fromkeys(column for row in table.values() for column in row)
    print(" " * 14 + "".join(f"{column:>14}" for column in columns))
    for name, row in table.items():
        print(f"  {name:12}" + "".join(f"{show(row[column]):>14}" for column in columns))


def print_goal(goal: Goal, table: Table) -> None:
    if goal.tracer not in table or (goal.beside and goal.beside not in table):
        return
    value, unit = table[goal.tracer][goal.column], ""
    if goal.over:
        value, unit = value - table[goal.tracer][goal.over], f" over {goal.over}"
    if goal.beside:
        value /= table[goal.beside][goal.beside_column or goal.column]
        unit = f" x {goal.beside_column or goal.beside}"
    verdict = "met" if value <= goal.limit else "MISSED"
    print(f"  {verdict:6} {goal.tracer}, {goal.column}: {show(value)}{unit}"
          f" (goal: at most {goal.limit:g})")


def run(benchmark: Benchmark, tracers: list[Tracer], repeat: int, stage: Path) -> bool:
    """Returns whether all but the peers did their job. A missed goal is only shown."""
    tracers = [tracer for tracer in tracers if tracer.language in SCRIPTS[benchmark.name]]
    table, failures = measure(benchmark, tracers, repeat, stage)
    if "untraced" in table:
        subtract_untraced(table)
    print_table(table)
    for name, failure in failures.items():
        print(f"  FAILED {name}: {failure}")
    for goal in benchmark.goals:
        print_goal(goal, table)
    return all(tracer.peer for tracer in tracers if tracer.name in failures)


def main() -> int:
    arguments = parse_arguments()
    if os.geteuid() != 0:
        sys.exit("bench: tracing needs root; run sudo make bench")
    print(f"Linux {platform.release()}, {len(os.sched_getaffinity(0))} CPUs,"
          f" load {os.getloadavg()[0]:.1f}")
    tracers = choose_tracers(arguments)
    sound = True
    # Peers behind a command prefix need share only /tmp with this machine.
    with tempfile.TemporaryDirectory(prefix="sonde-bench-", dir="/tmp") as stage:
        build_programs(Path(stage))
        for name in arguments.benchmarks or NAMES:
            if name in APART:
                title, run_apart = APART[name]
                print(f"\n{name}. {title}", flush=True)
                run_apart(Path(stage), not arguments.no_peers)
                continue
            print(f"\n{name}. {BENCHMARKS[name].title}", flush=True)
            sound &= run(BENCHMARKS[name], tracers, arguments.repeat, Path(stage))
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
