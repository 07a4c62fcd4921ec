"""The measurements. Each takes some rounds with one tracer, and returns the figures of each."""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from scripts import SCRIPTS
from tracers import HERE, Failure, Loop, Run, Tracer, Usage, attach, detach, loop, trace_command
from user_probes import FUNCTIONS, share_that_gains, time_probes

CALLS = 200_000  # in one round
ROUNDS_PER_TURN = 3
# An attach waits until the kernel has finished the last detach from the same tracepoint.
SETTLING_SECONDS = 0.3
MILLION = 1_000_000
MEGABYTE = 1e6

Figures = Iterator[tuple[str, float]]  # a column's name and one sample for it


@dataclass
class Goal:
    """`column` of `tracer` is at most `limit`, or at most `limit` times that of `beside`."""

    tracer: str
    column: str
    limit: float
    beside: str = ""
    beside_column: str = ""  # if it is another
    over: str = ""  # a column to subtract from it


@dataclass
class Benchmark:
    name: str
    title: str
    turn: Callable[[Tracer, str, Path], Figures]
    turns: int
    goals: list[Goal]


def counted(output: str) -> int:
    """The sum of the counts in a table or a histogram of any of the tracers."""
    found = re.findall(r"[])] +(\d+) \||(\d+) *$", output, re.MULTILINE)
    return sum(int(in_bpftrace_bucket or at_end) for in_bpftrace_bucket, at_end in found)


def check_count(output: str, expected: int) -> None:
    if counted(output) != expected:
        raise Failure(f"it counted {counted(output)} of {expected} events")


def time_calls(column: str, traced: Loop, bystander: Loop) -> Figures:
    for _ in range(ROUNDS_PER_TURN):
        yield f"{column}ns", traced.order(f"getppid {CALLS}") / CALLS
        yield f"{column}bystander ns", bystander.order(f"getuid {CALLS}") / CALLS


def cost_per_event(tracer: Tracer, script: str, stage: Path) -> Figures:
    with loop(stage) as traced, loop(stage) as bystander:
        yield from time_calls("untraced ", traced, bystander)
        with attach(tracer, script, traced, stage) as run:
            yield from time_calls("", traced, bystander)
            output = detach(run, traced).output
    check_count(output, 0 if tracer.language == "empty" else ROUNDS_PER_TURN * CALLS)


def cost_in_program(tracer: Tracer, script: str, stage: Path) -> Figures:
    samples, output, expected = time_probes(tracer, script, ROUNDS_PER_TURN, stage)
    check_count(output, expected)
    yield from samples


def start_to_exit(tracer: Tracer, script: str, stage: Path) -> Figures:
    time.sleep(SETTLING_SECONDS)
    usage = trace_command(tracer, script, "getppid 1000", stage)
    rows = re.findall(r".*getppid.*", usage.output)
    check_count(rows[0] if rows else usage.output, 1000)
    yield "ms", usage.seconds * 1000
    yield "resident MB", usage.resident_bytes / MEGABYTE


def start_with_library(tracer: Tracer, script: str, stage: Path) -> Figures:
    for column, name in ("plain ms", "count"), ("ms", script):
        time.sleep(SETTLING_SECONDS)
        usage = trace_command(tracer, name, "getppid 1000", stage)
        check_count(usage.output.split()[-1], 1000)
        yield column, usage.seconds * 1000


def start_and_size(tracer: Tracer, script: str, stage: Path) -> Figures:
    yield from start_to_exit(tracer, script, stage)
    with loop(stage) as traced, attach(tracer, script, traced, stage) as run:
        traced.order("getppid 1000")
        yield "maps MB", run.map_bytes() / MEGABYTE
        check_count(detach(run, traced).output, 1000)


def trace_a_million(tracer: Tracer, script: str, threads: int, stage: Path) -> tuple[Usage, float]:
    """Also returns how many seconds the workload took."""
    with loop(stage) as traced, attach(tracer, script, traced, stage) as run:
        workload_ns = traced.order(f"lseek {MILLION // threads} {threads}")
        return detach(run, traced), workload_ns / 1e9


def effort(usage: Usage, workload_seconds: float) -> Figures:
    yield "CPU s", usage.cpu_seconds
    yield "workload s", workload_seconds
    yield "resident MB", usage.resident_bytes / MEGABYTE


def many_keys(tracer: Tracer, script: str, stage: Path) -> Figures:
    usage, workload_seconds = trace_a_million(tracer, script, 1, stage)
    keys = set(re.findall(r"(\d+)\]?:? +1$", usage.output, re.MULTILINE))
    yield "lost", MILLION - len(keys)
    yield from effort(usage, workload_seconds)


def many_lines(tracer: Tracer, script: str, stage: Path) -> Figures:
    threads = 4
    usage, workload_seconds = trace_a_million(tracer, script, threads, stage)
    numbers = [int(line) for line in usage.output.splitlines() if line.isdigit()]
    latest, late = [-1] * threads, 0
    for number in numbers:
        thread = number // (MILLION // threads)
        late += number <= latest[thread]
        latest[thread] = max(latest[thread], number)
    yield "lost", MILLION - len(set(numbers))
    yield "out of order", late
    yield from effort(usage, workload_seconds)


def perl_call_ns(output: str) -> float:
    return float(re.findall(r"([\d.]+) ns", output)[0])


def cost_per_perl_call(tracer: Tracer, script: str, stage: Path) -> Figures:
    if tracer.peer:  # neither has probes in a stock perl
        return
    program = [str(HERE / "calls.pl"), str(CALLS)]
    yield "untraced ns", perl_call_ns(subprocess.check_output(["perl", *program], text=True))
    command = ["perl", "-d:NYTProf", *program]
    if tracer.language == "nytprof":
        command = ["env", f"NYTPROF=file={stage}/profile:{SCRIPTS[script]['nytprof']}", *command]
    else:
        traced = " ".join(["perl", *program])
        command = tracer.command(SCRIPTS[script][tracer.language], "-c", traced, stage)
    with Run(tracer, command, stage) as run:
        output = run.finish().output
    if tracer.language != "nytprof":
        check_count("\n".join(re.findall(r"^add .*", output, re.MULTILINE)), CALLS)
    yield "ns", perl_call_ns(output)


def like_d(column: str) -> Goal:
    return Goal("sonde-stap", column, 1.15, "sonde")


BENCHMARKS = {benchmark.name: benchmark for benchmark in [
    Benchmark("count", "Added to a call: @ = count()", cost_per_event, 3, [
        Goal("sonde", "ns", 1.15, "hand-tuned"), like_d("ns")]),
    Benchmark("execname", "Added to a call: @[execname] = count()", cost_per_event, 3, [
        Goal("sonde", "ns", 0.65, "bpftrace"), like_d("ns")]),
    Benchmark("latency", "Added to a call: its time, into quantize", cost_per_event, 3, [
        Goal("sonde", "ns", 0.5, "bpftrace"), like_d("ns")]),
    Benchmark("user", "A call of a probed user function: @ = count()", cost_in_program, 3, [
        Goal("sonde", "moved ns", 1.15, "sonde", "push ns"),
        *(Goal("sonde", f"{name} ns", 1, "bpftrace") for name in FUNCTIONS)]),
    Benchmark("gain", "Exported functions whose entry probe moves", share_that_gains, 1, []),
    Benchmark("perl", "Added to a Perl call: its count and time", cost_per_perl_call, 9, []),
    Benchmark("start", "Start to exit, one system call", start_and_size, 9, [
        Goal("sonde", "ms", 1 / 5, "bpftrace"), like_d("ms"),
        Goal("sonde", "resident MB", 20), Goal("sonde", "maps MB", 20)]),
    Benchmark("every", "Start to exit, every system call", start_to_exit, 9, [
        Goal("sonde", "ms", 1 / 50, "bpftrace"), Goal("sonde", "ms", 1 / 50, "dtrace")]),
    Benchmark("library", "Start to exit, with and without the library", start_with_library, 9, [
        Goal(tracer, "ms", 10, over="plain ms") for tracer in ("sonde", "sonde-stap")]),
    Benchmark("keys", "1,000,000 distinct keys, default settings", many_keys, 3, [
        Goal("sonde", "lost", 0), Goal("sonde-stap", "lost", 0)]),
    Benchmark("printf", "1,000,000 lines from 4 busy threads", many_lines, 3, [
        Goal("sonde", "lost", 0), Goal("sonde", "out of order", 0),
        Goal("sonde", "CPU s", 0.5, "dtrace"), Goal("sonde-stap", "lost", 0)]),
]}
