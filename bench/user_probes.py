"""Probes in user programs: what one costs by where it sits, and how many functions gain."""

import re
import subprocess
from pathlib import Path
from typing import Iterator

from tracers import Loop, Tracer, attach, detach, loop

CALLS = 50_000  # in one round
FUNCTIONS = "push", "moved", "unmoved", "return", "usdt"  # see loop.c
BREAKPOINT = 0xCC
# push, nop, call, jmp and the conditional jumps
EMULATED = re.compile(rb"\x41?[\x50-\x57]|[\x90\xe8\xe9\xeb\x70-\x7f]|\x0f[\x80-\x8f]")


def time_probes(tracer: Tracer, script: str, rounds: int,
                stage: Path) -> tuple[list[tuple[str, float]], str, int]:
    """Returns the samples, what the tracer printed, and the count that it should have printed."""
    with loop(stage) as traced, attach(tracer, script, traced, stage) as run:
        samples = [(f"{name} ns", traced.order(f"{name} {CALLS}") / CALLS)
                   for name in FUNCTIONS * rounds]
        return samples, detach(run, traced).output, len(samples) * CALLS


def exported_starts(pid: int, name: str) -> Iterator[bytes]:
    """The first bytes of each function that a file exports, as the process has them."""
    maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
    first = next(line.split() for line in maps if re.search(rf"/{name}[^/]*$", line))
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", first[-1]], text=True)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for address in set(re.findall(r"^(\w+) [TW] ", symbols, re.MULTILINE)):
            memory.seek(int(first[0].split("-")[0], 16) + int(address, 16))
            yield memory.read(2)


def share_that_gains(tracer: Tracer, script: str, stage: Path) -> Iterator[tuple[str, float]]:
    """Looks for the breakpoints in an idle perl that has a probe on every function."""
    pipe = subprocess.PIPE
    with subprocess.Popen(["perl", "-e", '$| = 1; print "0\n" while <STDIN>'],
                          stdin=pipe, stdout=pipe, text=True) as process:
        perl = Loop(process)
        perl.order("start")
        before = {name: list(exported_starts(process.pid, name)) for name in ("libc.so", "perl")}
        with attach(tracer, script, perl, stage) as run:
            after = {name: list(exported_starts(process.pid, name)) for name in before}
            detach(run, perl)
    for name, starts in before.items():
        cheap = sum(bool(EMULATED.match(start)) for start in starts)
        moved = sum(start[0] != BREAKPOINT for start in after[name])
        yield f"{name.removesuffix('.so')} moved %", round(100 * moved / len(starts))
        yield f"{name.removesuffix('.so')} cheap %", round(100 * cheap / len(starts))
