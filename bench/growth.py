"""Checks that time and memory grow in step with the input: each shape at a size, and ten times it.

Scripts are loaded into the kernel, where they have a handler for it, and end at once.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from recordings import effort, verdict
from tracers import SONDE, Failure

from harness import made_traces  # type: ignore  # recordings has put it on the path

# A little more than ten, for sorting and for caches that the larger input does not fit in.
MOST = 15
CALL = "syscall::getppid:entry /pid == 0/"
STAP_CALL = "probe syscall.getppid { if (pid()) next;"


def lines(count: int, template: str) -> str:
    return "\n".join(template.replace("#", str(number)) for number in range(1, count + 1))


D: dict[str, tuple[int, Callable[[int], str]]] = {
    "clauses on the host": (2000, lambda n: lines(n, "BEGIN { x += #; }")),
    "statements on the host": (2000, lambda n: "BEGIN {" + lines(n, "v# = timestamp + #;") + "}"),
    "clauses in the kernel": (200, lambda n: lines(
        n, "syscall::getppid:entry /arg0 == # && pid == 0/ { @[execname, #] = sum(arg1); }")),
    "aggregations": (200, lambda n: CALL + "{" + lines(n, "@a#[tid] = sum(arg0);") + "}"),
    "printf statements": (200, lambda n: CALL + "{" + lines(n, 'printf("# %d", arg0);') + "}"),
    "variables of a thread": (200, lambda n: CALL + "{" + lines(n, "self->v# += arg0;") + "}"),
    "timers": (200, lambda n: lines(n, "tick-#h { x++; }")),
    "inlines": (2000, lambda n: lines(n, "inline int i# = #;")),
    "members": (400, lambda n: "struct s {" + lines(n, "int m#;") + "}; BEGIN {"
                + lines(n, "x = offsetof(struct s, m#);") + "}"),
}

STAP: dict[str, tuple[int, Callable[[int], str]]] = {
    "handlers on the host": (2000, lambda n: "global x\n" + lines(n, "probe begin { x += # }")),
    "globals": (2000, lambda n: lines(n, "global v# probe begin { v# = # }")),
    "functions": (2000, lambda n: lines(n, "function f#(a) { return a + # }") + "probe begin {"
                  + lines(n, "x = f#(x)") + "; print(x) }"),
    "locals": (2000, lambda n: "probe begin {" + lines(n, "v# = pid(); if (v#) print(v#)") + "}"),
    "aliases": (2000, lambda n: lines(n, "probe a# = begin { x = # } probe a# { print(x) }")),
    "branches in the kernel": (200, lambda n: "global a\n" + STAP_CALL
                               + lines(n, "if (tid() == #) a[execname(), #]++") + "}"),
    "strings in the kernel": (200, lambda n: "global a\n" + STAP_CALL
                              + lines(n, 'if (execname() . "#" == pp()) a++') + "}"),
    "keys": (100_000, lambda n: f"global a probe begin {{ for (i = 0; i < {n}; i++)"
             " a[sprint(i * 7919 % 1000003)] <<< i; foreach (k in a-) println(k) }"),
}


def switches(threads: int, cpus: int) -> Iterator[object]:
    """Each thread is woken, runs, makes a call and sleeps, five times."""
    for turn in range(5 * threads):
        time, cpu, tid = 1000 * turn, turn % cpus, 1 + turn % threads
        name = f"t{tid}"
        yield made_traces.Event(time, cpu, 0, "sched_waking", [name, tid])
        yield made_traces.Event(time + 1, cpu, 0, "sched_switch", ["idle", 0, 120, 0, name, tid])
        yield made_traces.Event(time + 2, cpu, tid, "sys_enter", [110, [0] * 6])
        yield made_traces.Event(time + 3, cpu, tid, "sys_exit", [110, 1])
        yield made_traces.Event(time + 4, cpu, tid, "sched_switch", [name, tid, 120, 1, "idle", 0])


def waits(locks: int) -> Iterator[object]:
    for turn in range(5 * locks):
        for step, name in enumerate(("contention_begin", "contention_end")):
            yield made_traces.Event(10 * turn + step, 0, 7, name, [64 * (turn % locks), 4])


TRACES: dict[str, tuple[int, str, Callable[[int], Iterator[object]]]] = {
    "threads": (2000, "stats --json", lambda n: switches(n, 2)),
    "CPUs": (64, "stats --json", lambda n: switches(30 * n, n)),
    "locks": (2000, "lock report -i", waits),
}


def compare(name: str, size: int, command: Callable[[int], list[str]], stage: Path) -> None:
    if os.environ.get("SHAPE", "") not in name:
        return
    try:
        (time, memory), (more_time, more_memory) = (
            effort([], [SONDE, *command(count)], stage, 2) for count in (size, 10 * size))
    except Failure as failure:
        print(f"  FAILED {name}: {failure}")
        return
    print(f"  {verdict(more_time <= MOST * time and more_memory <= MOST * memory):6} {name:36}"
          f" {size:7,}: {time * 1000:4.0f} ms {memory:3.0f} MB;"
          f" ten times: {more_time * 1000:5.0f} ms {more_memory:4.0f} MB", flush=True)


def run(stage: Path, _with_peers: bool) -> None:
    def script(suffix: str, text: str) -> list[str]:
        path = stage / f"script.{suffix}"
        path.write_text(text)
        return ["run", str(path)]

    def trace(job: str, events: Iterator[object]) -> list[str]:
        shutil.rmtree(stage / "trace", ignore_errors=True)
        made_traces.ctf_1(stage / "trace", list(events))
        return [*job.split(), str(stage / "trace")]

    for name, (size, write) in D.items():
        compare(f"D: {name}", size, lambda n: script("d", write(n) + "BEGIN { exit(0); }"), stage)
    for name, (size, write) in STAP.items():
        compare(f"SystemTap: {name}", size,
                lambda n: script("stp", write(n) + "\nprobe begin { exit() }"), stage)
    for name, (size, job, make) in TRACES.items():
        compare(f"a trace: {name}", size, lambda n: trace(job, make(n)), stage)
    shutil.rmtree(stage / "trace", ignore_errors=True)
