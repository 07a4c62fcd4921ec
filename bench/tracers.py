"""Starts the tracers and the workload, and collects what they used and printed."""

import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ContextManager, Iterator

from scripts import READY, SCRIPTS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
SONDE = str(ROOT / os.environ.get("BUILD", "build") / "sonde")
PEERS = shlex.split(os.environ.get("PEERS", ""))
TIMEOUT = int(os.environ.get("TIMEOUT", "180"))  # seconds


class Failure(Exception):
    """A tracer did not do its job."""


@dataclass(frozen=True)
class Tracer:
    name: str
    language: str
    peer: bool = False

    @property
    def prefix(self) -> list[str]:
        return PEERS if self.peer else []

    def installed(self) -> bool:
        if not self.peer:
            return True
        if not PEERS and not shutil.which(self.name):
            return False
        # SystemTap installs an unrelated program named dtrace, which has no -V.
        return subprocess.run([*PEERS, self.name, "-V"], capture_output=True).returncode == 0

    def command(self, script: str, flag: str, target: str, stage: Path) -> list[str]:
        """`flag` is -c for a command or -p for a process id."""
        if self.language == "d":
            program = ["dtrace"] if self.peer else [SONDE, "dtrace"]
            return [*program, "-q", flag, target, "-n", script]
        if self.language == "stap":
            return [SONDE, "stap", flag.replace("-p", "-x"), target, "-e", script]
        if self.language == "bpftrace":
            script = script.replace("TARGET", target if flag == "-p" else "cpid")
            script = script.replace("STAGE", str(stage))
            return ["bpftrace", "-q", flag, target, "-e", script]
        return [str(stage / "tuned"), str(stage / "tuned.bpf.o"), script, target]


TRACERS = [
    Tracer("sonde", "d"),
    Tracer("sonde-stap", "stap"),
    Tracer("empty-hook", "empty"),
    Tracer("hand-tuned", "tuned"),
    Tracer("NYTProf", "nytprof"),
    Tracer("bpftrace", "bpftrace", peer=True),
    Tracer("dtrace", "d", peer=True),
]


def build_programs(stage: Path) -> None:
    common = ["-O2", "-Wall", "-Wextra"]
    includes = [f"-I{ROOT}/src", f"-I{ROOT}/tests/workloads"]
    # The peers follow only frame pointers.
    workload = [str(HERE / "chores.c"), "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
    for name, more in ("loop", workload), ("measure", ["-lc"]), ("tuned", ["-lbpf"]):
        subprocess.check_call(["cc", *common, "-D_GNU_SOURCE", *includes, str(HERE / f"{name}.c"),
                               *more, "-o", str(stage / name)])
    machine = platform.machine()
    subprocess.check_call(["clang", *common, "-g", "-target", "bpf", f"-DTARGET_{machine}",
                           f"-I/usr/include/{machine}-linux-gnu", "-c", str(HERE / "tuned.bpf.c"),
                           "-o", str(stage / "tuned.bpf.o")])


class Loop:
    """The workload, loop.c, waiting for orders."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def order(self, text: str) -> int:
        """Returns the nanoseconds that the work took."""
        assert self.process.stdin and self.process.stdout
        print(text, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


@contextmanager
def loop(stage: Path) -> Iterator[Loop]:
    pipe = subprocess.PIPE
    with subprocess.Popen([stage / "loop"], stdin=pipe, stdout=pipe, text=True) as process:
        yield Loop(process)


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    resident_bytes: float
    output: str


class Run:
    """One run of a tracer. Its output goes to a file, so that no reader competes for the CPUs."""

    def __init__(self, tracer: Tracer, command: list[str], stage: Path) -> None:
        self.tracer = tracer
        self.out, self.err, self.usage = stage / "out", stage / "err", stage / "usage"
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [*tracer.prefix, str(stage / "measure"), str(self.usage), *command],
                stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def failure(self) -> Failure:
        said = re.sub(r"WARNING: .*", "", self.err.read_text(errors="replace")).strip()
        return Failure(f"status {self.process.returncode}: {said[:500]}")

    def await_ready(self) -> None:
        deadline = time.monotonic() + TIMEOUT
        while "ready" not in self.out.read_text():
            if self.process.poll() is not None:
                raise self.failure()
            if time.monotonic() > deadline:
                raise Failure(f"over {TIMEOUT} s")
            time.sleep(0.01)

    @property
    def pid(self) -> int:
        return int(self.usage.read_text().split()[0])

    def map_bytes(self) -> int:
        """The kernel's own figure for each BPF map that the tracer has open."""
        sizes = {}
        for info in Path(f"/proc/{self.pid}/fdinfo").iterdir():
            with suppress(FileNotFoundError):
                if found := re.search(r"memlock:\s*(\d+)\s+map_id:\s*(\d+)", info.read_text()):
                    sizes[found[2]] = int(found[1])
        return sum(sizes.values())

    def finish(self) -> Usage:
        try:
            self.process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            raise Failure(f"over {TIMEOUT} s") from None
        if self.process.returncode != 0:
            raise self.failure()
        _, seconds, cpu_seconds, resident = map(float, self.usage.read_text().split())
        return Usage(seconds, cpu_seconds, resident, self.out.read_text(errors="replace"))


def attach(tracer: Tracer, benchmark: str, target: Loop, stage: Path) -> ContextManager[Run]:
    return attach_script(tracer, SCRIPTS[benchmark][tracer.language], target, stage)


@contextmanager
def attach_script(tracer: Tracer, script: str, target: Loop, stage: Path) -> Iterator[Run]:
    """A tracer whose probes are live."""
    script += READY.get(tracer.language, "")
    with Run(tracer, tracer.command(script, "-p", str(target.process.pid), stage), stage) as run:
        run.await_ready()
        yield run


def detach(run: Run, target: Loop) -> Usage:
    target.process.communicate()
    if run.tracer.language == "stap":  # stap alone outlives the process that it is given
        os.kill(run.pid, signal.SIGINT)
    return run.finish()


def trace_command(tracer: Tracer, benchmark: str, order: str, stage: Path) -> Usage:
    script = SCRIPTS[benchmark][tracer.language]
    with Run(tracer, tracer.command(script, "-c", f"{stage}/loop {order}", stage), stage) as run:
        return run.finish()
