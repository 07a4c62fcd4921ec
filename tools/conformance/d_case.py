"""Runs and judges one of Oracle's tests of providers, by the rules of the suite's runtest.sh.

Such tests probe the whole system, signal processes and mount file systems, so they belong in a
guest: d_providers.py starts this there. For each test it prints a line of JSON with the verdict.
Usage: d_case.py [--peer] [--limit SECONDS] DTRACE SUITE TEST...
"""

import argparse
import contextlib
import json
import os
import platform
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Iterator, Optional, Sequence

import common
import d
import d_oracle

SKIP = 2  # the status of a .x file that rules its test out
REMOTE = "get_remote.sh"  # it makes a network namespace, always with the same addresses
Process = subprocess.Popen[bytes]


@dataclass
class Case:
    suite: d.Suite
    test: Path
    options: argparse.Namespace
    tags: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.tags = d.tags_of(self.suite, self.test)

    def beside(self, suffix: str) -> Path:
        return self.suite.root / self.test.with_suffix(suffix)

    @property
    def timeout(self) -> int:
        return max(self.options.limit or d.TIMEOUT, int(self.tags.get("timeout") or 0))

    @property
    def trigger(self) -> str:
        if os.access(self.beside(".t"), os.X_OK):
            return str(self.test.with_suffix(".t"))
        name = self.tags.get("trigger", "none")
        return "" if name == "none" else f"test/triggers/{name}"


@contextlib.contextmanager
def started(case: Case, command: Sequence[str], **streams: Any) -> Iterator[Process]:
    """A process that is ended afterwards, with all that it has left in the background."""
    terminal = d_oracle.terminal() if case.options.peer else contextlib.nullcontext()
    with terminal as take_it, subprocess.Popen(
            command, cwd=case.suite.root, stdin=subprocess.DEVNULL, start_new_session=True,
            preexec_fn=take_it, **streams) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def start_trigger(case: Case, stack: contextlib.ExitStack) -> Optional[int]:
    """Starts a trigger that is not for -c, and returns its pid."""
    timing = case.tags.get("trigger-timing", "synchro")
    if not case.trigger or timing == "synchro":
        return None
    delay = {"before": "", "after": "sleep 1;"}.get(timing, f"sleep {timing};")
    command = ["sh", "-c", f"{delay} exec {case.trigger}"] if delay else case.trigger.split()
    quiet = subprocess.DEVNULL
    return stack.enter_context(started(case, command, stdout=quiet, stderr=quiet)).pid


def environment_of(case: Case, flags: Sequence[str], folder: str) -> dict[str, str]:
    tools = {tool.upper(): tool for tool in ("nm", "objcopy", "objdump", "readelf")}
    return {
        **tools, "CC": "gcc", "test_libdir": "installed", **os.environ,
        "test_cppflags": f"-I{case.suite.root}/include",
        "_DTRACE_TESTING": "t", "LC_COLLATE": "C", "LANGUAGE": "C",
        "dt_flags": " ".join(flags), "dtrace": str(case.suite.dtrace), "tmpdir": folder,
        "_test": str(case.test), "tst": str(case.test.with_suffix("")),
        "timeout": str(case.timeout),
    }


def contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def execute(case: Case) -> common.Outcome:
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        out, err = (stack.enter_context(tempfile.TemporaryFile("a+b")) for _ in range(2))
        pid = start_trigger(case, stack)
        extra = shlex.split(case.tags.get("runtest-opts", "").replace("$_pid", str(pid)))
        flags = [f"-DARCH_{platform.machine()}"]
        flags += ["-xerrtags"] * case.test.name.startswith("err.D_")
        command = d.command_of(case.suite, case.test, flags, extra)
        if case.trigger and pid is None and case.test.suffix == ".d":
            command += ["-c", case.trigger]
        env = environment_of(case, flags + extra, folder)
        if REMOTE.encode() in (case.suite.root / case.test).read_bytes():
            cleanup = ["bash", f"test/utils/{REMOTE}", "cleanup"]
            stack.callback(common.run, cleanup, d.TIMEOUT, case.suite.root, env)
        process = stack.enter_context(started(case, command, stdout=out, stderr=err, env=env))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(case.timeout)
        outcome = common.Outcome(process.returncode, contents(out), contents(err))
    return outcome


def ruled_out(case: Case) -> str:
    """What the test's own condition finds missing."""
    if not os.access(case.beside(".x"), os.X_OK):
        return ""
    env = environment_of(case, [], str(case.suite.work))
    outcome = common.run(["sh", "-c", '"$0"', case.beside(".x")], d.TIMEOUT, case.suite.root, env)
    return f"ruled out: {outcome.stdout.decode().strip()}" if outcome.status == SKIP else ""


def in_order(text: str) -> str:
    stdout = text.split(d.STDERR_MARK)[0]
    return "".join(sorted(stdout.splitlines(keepends=True)))


def attempt(case: Case) -> str:
    """Why the test fails, or nothing if it passes."""
    outcome = execute(case)
    stderr = outcome.stderr.decode(errors="replace")
    expected = d.recorded(case.suite, case.test)
    refusal = case.test.name.startswith("err.")
    if outcome.status != refusal:
        status = "timed out" if outcome.status is None else f"exit status {outcome.status}"
        return f"{status}\n{outcome.stdout.decode(errors='replace')[-1000:]}{stderr[-1000:]}"
    if refusal:
        wrong = not case.options.peer and d.wrong_reason(case.test, expected or "", stderr)
        return f"wrong reason\n{stderr[-1000:]}" if wrong else ""
    if expected is None:
        return ""
    result = d.result_of(case.suite, case.test, outcome)
    # Listings and the lines of several CPUs have no one order, so the suite sorts them.
    if "nosort" not in case.tags and in_order(result) == in_order(expected):
        return ""
    failure = d.difference(expected, result.split(d.STDERR_MARK)[0])
    return failure and failure + stderr[-500:]


def judge(case: Case) -> str:
    failure = ruled_out(case)
    if failure:
        return failure
    for _ in range(1 + int(case.tags.get("reinvoke-failure") or 0)):
        failure = attempt(case)
        if not failure:
            break
    return failure


def stand_in_for_sshd(work: Path) -> None:
    (work / "sshd").symlink_to(Path(__file__).resolve().with_name("greeter.py"))
    os.environ["PATH"] = f"{work}:{os.environ['PATH']}"
    subprocess.check_call(["sshd", "-p", "22"])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", action="store_true", help="DTRACE is Oracle's, with its wording")
    parser.add_argument("--limit", type=int, help="for a test that asks for no more")
    parser.add_argument("dtrace")
    parser.add_argument("suite", type=Path)
    parser.add_argument("tests", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        suite = d.Suite(options.suite, Path(work))
        shutil.copy(options.dtrace, suite.dtrace)
        if "SONDE_GUEST" in os.environ:
            stand_in_for_sshd(suite.work)
            subprocess.check_call(["modprobe", "loop"])  # a guest has no udev to load it
        if options.peer:
            d_oracle.prepare_guest(Path(options.dtrace))
        for name in options.tests:
            start = time.monotonic()
            failure = judge(Case(suite, Path("test") / name, options))
            print(json.dumps([name, failure, round(time.monotonic() - start, 1)]), flush=True)


if __name__ == "__main__":
    main()
