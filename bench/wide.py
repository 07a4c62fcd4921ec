"""Times every command and provider beside its best peer, on inputs of many shapes.

ROW in the environment is a regular expression that picks rows by name.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from recordings import verdict
from tracers import SONDE, TRACERS, Failure, Run, Tracer, attach_script, detach, loop
from wide_commands import COMMANDS, INPUTS, Command
from wide_scripts import PROVIDERS, SHAPES, Job

IS_EMULATED = "SONDE_GUEST" in os.environ
HAS_KPROBES = Path("/sys/bus/event_source/devices/kprobe").exists()
ROUNDS = 3
# A contender that has used this much CPU time on a row gets no further round.
PATIENCE_SECONDS = 1.5
EMULATED_SHARE = 10  # an emulated guest does one part in so many of a job


@dataclass
class Cost:
    ms: float  # of CPU time: the tracer's own, and what it added to the workload's
    megabytes: float
    ns: float = 0  # what it added to the workload, for each unit of its work

    def least(self, other: "Cost") -> "Cost":
        return Cost(min(self.ms, other.ms), min(self.megabytes, other.megabytes),
                    min(self.ns, other.ns))

    def __str__(self) -> str:
        added = f" {self.ns:7,.0f} ns" if self.ns else ""
        return f"{self.ms:8,.1f} ms {self.megabytes:5,.0f} MB{added}"


def take_turns(contenders: dict[str, Callable[[], Cost]]) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    spent = dict.fromkeys(contenders, 0.0)
    for name in [*contenders] * ROUNDS:
        if spent[name] > PATIENCE_SECONDS:
            continue
        try:
            cost = contenders[name]()
            costs[name] = cost.least(costs.get(name, cost))
            spent[name] += cost.ms / 1000
        except Failure as failure:
            print(f"    {'FAILED' if name.startswith('sonde') else 'no figure from'} {name}:"
                  f" {' '.join(str(failure).split())[:200]}")
            costs.pop(name, None)
            spent[name] = float("inf")
    return costs


def compare(name: str, contenders: dict[str, Callable[[], Cost]]) -> None:
    print(f"  {name}{' (emulated)' if IS_EMULATED else ''}", flush=True)
    costs = take_turns(contenders)
    peers = [cost for who, cost in costs.items() if not who.startswith("sonde")]
    for who, cost in costs.items():
        ratios = ""
        if peers and who.startswith("sonde"):
            ratio = cost.ms / min(peer.ms for peer in peers)
            ratios = f"  {verdict(ratio <= 1)}: {ratio:.2f} x the best peer's time"
            if (least_ns := min(peer.ns for peer in peers)) > 0:
                ratios += f", {cost.ns / least_ns:.2f} x for each event"
        print(f"    {who:14}{cost}{ratios}", flush=True)


# Scripts


def check_counts(job: Job, output: str, turns: int) -> None:
    if "|" in output:  # the keys of histograms are no counts
        output = "\n".join(line for line in output.splitlines() if "|" in line)
    found = re.findall(r"[])] +(\d+) \||(?:^|[ @])(\d+) *$", output, re.MULTILINE)
    count, expected = sum(int(first or second) for first, second in found), job.events or turns
    if count != expected if job.is_exact else count < 0.9 * expected:
        raise Failure(f"it counted {count} of {expected} events")


def untraced_ns(order: str, stage: Path) -> int:
    def once() -> int:
        with loop(stage) as workload:
            return workload.order(order)

    return min(once() for _ in range(ROUNDS))


def trace(job: Job, tracer: Tracer, order: str, base_ns: int, stage: Path) -> Cost:
    script, turns = job.script(tracer.language, tracer.peer), int(order.split()[1])
    with loop(stage) as workload, attach_script(tracer, script, workload, stage) as run:
        added_ns = workload.order(order) - base_ns
        usage = detach(run, workload)
    check_counts(job, usage.output, turns)
    return Cost(usage.cpu_seconds * 1000 + max(added_ns, 0) / 1e6, usage.resident_bytes / 1e6,
                added_ns / (job.events if job.is_exact and job.events else turns))


def compare_scripts(job: Job, tracers: list[Tracer], stage: Path) -> None:
    if job.needs_kprobes and not HAS_KPROBES:
        print(f"  {job.name}\n    Left out: it needs kprobes; tools/guest has them")
        return
    chore, turns = job.order.split()
    order = f"{chore} {int(turns) // (EMULATED_SHARE if IS_EMULATED else 1)}"
    base_ns = untraced_ns(order, stage)
    tracers = [tracer for tracer in tracers if tracer.name != "dtrace" or not job.why_not_dtrace]
    if job.has_peers_only_in_guest and not IS_EMULATED:
        tracers = [tracer for tracer in tracers if not tracer.peer]
    compare(job.name, {tracer.name: partial(trace, job, tracer, order, base_ns, stage)
                       for tracer in tracers if getattr(job, tracer.language)})
    if job.why_not_dtrace:
        print(f"    dtrace is left out: {job.why_not_dtrace}")


# Commands


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@cache
def input_path(name: str, stage: Path) -> Path:
    path = stage / re.sub(r"\W+", "-", name)
    if name and not path.exists():
        INPUTS[name](path)
    return path


def written(path: Path) -> str:
    path = path / "kernel/metadata" if path.is_dir() else path
    return path.read_text("latin-1") if path.exists() else ""


def execute(command: Command, line: str, is_peer: bool, stage: Path) -> Cost:
    output = stage / "output"
    words = shlex.split(line.format(input=input_path(command.input, stage), output=output,
                                    loop=stage / "loop"))
    remove(output)
    with Run(Tracer("", "", is_peer), words if is_peer else [SONDE, *words], stage) as run:
        usage = run.finish()
    pattern, least = command.check
    if not is_peer and (count := len(re.findall(pattern, usage.output + written(output)))) < least:
        raise Failure(f"its output has {pattern!r} {count} times, not {least}")
    return Cost(usage.cpu_seconds * 1000, usage.resident_bytes / 1e6)


def compare_commands(command: Command, with_peers: bool, stage: Path) -> None:
    try:
        input_path(command.input, stage)
    except (OSError, subprocess.CalledProcessError):
        print(f"  {command.name}\n    Left out: it needs perf, on PATH or behind PEERS")
        return
    contenders = {"sonde": partial(execute, command, command.ours, False, stage)}
    for line in command.peers if with_peers else []:
        name = " ".join(line.split()[:2]) if line.startswith("perf") else line.split()[0]
        contenders[name] = partial(execute, command, line, True, stage)
    compare(command.name, dict(contenders))


def run(stage: Path, with_peers: bool) -> None:
    wanted = re.compile(os.environ.get("ROW", ""))
    tracers = [tracer for tracer in TRACERS if tracer.language in ("d", "stap", "bpftrace")
               and (with_peers or not tracer.peer) and tracer.installed()]
    for job in SHAPES + PROVIDERS:
        if wanted.search(job.name):
            compare_scripts(job, tracers, stage)
    for command in COMMANDS:
        if wanted.search(command.name):
            compare_commands(command, with_peers, stage)
