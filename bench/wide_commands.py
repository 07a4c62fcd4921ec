"""The commands of the benchmark `wide`, and the traces that they read."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from growth import switches
from tracers import PEERS, SONDE

from harness import made_traces  # type: ignore  # growth has put it on the path

EVENTS = "raw_syscalls:*,sched:sched_switch,sched:sched_waking,sched:sched_process_*"
PERF_RECORD = f"perf record -q --no-bpf-event -m 16M -e {EVENTS}"
MADE_EVENTS = 300_000


@dataclass
class Command:
    """In a command line, {input} is its trace, {output} a free path and {loop} the workload."""

    name: str
    ours: str
    peers: list[str]
    check: tuple[str, int]  # our output, or what we wrote, has a pattern this often or more
    input: str = ""


def record(recorder: list[str], order: str, path: Path) -> None:
    subprocess.run([*recorder, "-o", str(path), "--", str(path.parent / "loop"), *order.split()],
                   check=True, capture_output=True)


def made(write: Callable[[Path, list[object]], None], events: Callable[[], Iterator[object]],
         path: Path) -> None:
    write(path, list(islice(events(), MADE_EVENTS)))


PERF = [*PEERS, *PERF_RECORD.split()]
MANY_CPUS = partial(switches, MADE_EVENTS // 25, 64)

INPUTS: dict[str, Callable[[Path], None]] = {
    "a small perf.data": partial(record, PERF, "threads 10"),
    "a small CTF trace": partial(record, [SONDE, "record"], "threads 10"),
    "10,000 threads, perf.data": partial(record, PERF, "threads 10000"),
    "10,000 processes, CTF": partial(record, [SONDE, "record"], "processes 10000"),
    "4,096 stacks, perf.data": partial(record, [*PERF, "-g"], "stacks 20000"),
    "64 CPUs, trace.dat": partial(made, made_traces.trace_dat_6, MANY_CPUS),
    "64 CPUs, CTF": partial(made, made_traces.ctf_2, MANY_CPUS),
    "contention": partial(record, [*PEERS, "perf", "lock", "record", "-q", "-m", "16M"],
                          "mmap 40000 4"),
}

# For each format: what prints it, what sums it up, and what converts it.
TOOLS = {
    "perf.data": (["perf script -i {input}"],
                  ["perf trace -s -i {input}", "perf sched latency -i {input}"],
                  ["perf data convert --force --to-json {output} -i {input}"]),
    "trace.dat": (["trace-cmd report -i {input}"], ["trace-cmd report --profile -i {input}"],
                  ["trace-cmd report -i {input}"]),
    "CTF": (["babeltrace2 {input}"], ["babeltrace2 -c sink.utils.counter -p step=+0 {input}"],
            ["babeltrace2 {input} -o ctf -w {output}"]),
}


def readers(trace: str, events: int, threads: int) -> Iterator[Command]:
    dump, stats, export = next(tools for kind, tools in TOOLS.items() if kind in trace)
    yield Command(f"dump: {trace}", "dump {input}", dump, ("\n", events), trace)
    yield Command(f"stats: {trace}", "stats --json {input}", stats, ('"tid"', threads), trace)
    for form, sign in ("html", "<title>"), ("perfetto", "loop|t1"):
        yield Command(f"export --{form}: {trace}", f"export --{form} {{output}} {{input}}", export,
                      (sign, 1), trace)


def recorder(name: str, flags: str, order: str) -> Command:
    tail = f"{flags} -o {{output}} -- {{loop}} {order}"
    return Command(name, f"record {tail}", [f"{PERF_RECORD} {tail}"], ("event {", 1))


COMMANDS = [
    Command("doctor", "doctor", ["bpftrace --info"], ("\n", 8)),
    Command("list: all", "list", ["bpftrace -l"], ("\n", 1000)),
    Command("list: one probe's arguments", "list sched_switch",
            ["bpftrace -lv t:sched:sched_switch"], ("prev", 1)),
    Command("stap -l: 5,000 functions", """stap -l 'process("{loop}").function("many_*")'""",
            ["bpftrace -l uprobe:{loop}:many_*", "perf probe -x {loop} -F many_*"], ("\n", 5000)),
    Command("dtrace: BEGIN", "dtrace -qn 'BEGIN {{ trace(7); exit(0); }}'",
            ["bpftrace -qe 'BEGIN {{ print(7); exit(); }}'"], ("7", 1)),
    Command("dtrace: 500 ticks that print", "dtrace -qn 'tick-1ms {{ @ = count(); printa(@); }}"
            " tick-1ms /++n == 500/ {{ exit(0); }}'",
            ["bpftrace -qe 'i:ms:1 {{ @ = count(); print(@); if (++@n == 500) {{ exit(); }} }}'"],
            (r"\d\n", 500)),
    Command("stap: begin", "stap -e 'probe begin {{ print(7); exit() }}'",
            ["bpftrace -qe 'BEGIN {{ print(7); exit(); }}'"], ("7", 1)),
    Command("run syscalls", "run -c '{loop} getppid 1000' syscalls",
            ["perf trace -s {loop} getppid 1000"], ("getppid +1000 ", 1)),
    Command("run opens", "run -c '{loop} processes 1000' opens",
            ["perf trace -e openat {loop} processes 1000"], ("missing", 8000)),
    recorder("record: 10 threads", "", "threads 10"),
    recorder("record: 10,000 threads", "", "threads 10000"),
    recorder("record -g: 4,096 stacks", "-g", "stacks 20000"),
    *readers("a small perf.data", 100, 10),
    *readers("a small CTF trace", 100, 10),
    *readers("10,000 threads, perf.data", 100_000, 10_000),
    *readers("10,000 processes, CTF", 100_000, 10_000),
    *readers("64 CPUs, trace.dat", MADE_EVENTS, MADE_EVENTS // 25),
    *readers("64 CPUs, CTF", MADE_EVENTS, MADE_EVENTS // 25),
    Command("dump: 4,096 stacks, perf.data", "dump {input}", ["perf script -i {input}"],
            ("\n", 40_000), "4,096 stacks, perf.data"),
    Command("export --folded: 4,096 stacks, perf.data", "export --folded {output} {input}",
            ["perf report --stdio -g folded -i {input}"], ("go_left", 4096),
            "4,096 stacks, perf.data"),
    Command("lock report", "lock report -i {input}", ["perf lock report -i {input}"], ("\n", 2),
            "contention"),
    Command("run --from: 10,000 threads, perf.data", "run --from {input} syscalls",
            ["perf trace -s -i {input}"], ("clone3 +10000 ", 1), "10,000 threads, perf.data"),
]
