"""What the runners of the outside test suites share. The suites stay outside the tree."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Mapping, Optional, Sequence, TypeVar, Union

ROOT = Path(__file__).resolve().parents[2]
SONDE = Path(os.environ.get("SONDE", ROOT / "build/sonde")).absolute()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sonde"
LISTS = Path(__file__).resolve().with_name("lists")
LIBRARIES = "usr/lib/x86_64-linux-gnu"

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Outcome:
    status: Optional[int]  # None if the command timed out; negative if a signal ended it
    stdout: bytes
    stderr: bytes


def debian_package(name: str, suite: str = "sid", dependencies: str = "") -> Path:
    """The folder that holds the files of a package of Debian, and of those of its dependencies
    that match a pattern. It is fetched on first use."""
    command = [str(ROOT / "tools/debian-unpack"), suite, name, dependencies]
    return Path(subprocess.check_output(command, text=True).strip())


def use_libraries(program: Path, suite: str, *packages: str) -> None:
    """Makes a program load the libraries of its own suite. The first package is the C library."""
    folders = [debian_package(name, suite) / LIBRARIES for name in packages]
    loader, path = folders[0] / "ld-linux-x86-64.so.2", ":".join(map(str, folders))
    subprocess.check_call(["patchelf", "--set-interpreter", loader, program])
    subprocess.check_call(["patchelf", "--force-rpath", "--set-rpath", path, program])


def read_list(name: str) -> list[list[str]]:
    """The rows of a tab-separated list in lists/."""
    text = (LISTS / name).read_text()
    return [line.split("\t") for line in text.splitlines() if line and not line.startswith("#")]


def run(
    command: Sequence[Union[str, Path]],
    timeout: float,
    cwd: Optional[Path] = None,
    env: Optional[Mapping[str, str]] = None,
    stdin: bytes = b"",
) -> Outcome:
    """Runs a command with `env` added to the environment. A timeout ends its children too."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=cwd, env={**os.environ, **(env or {})},
        stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
            return Outcome(process.returncode, stdout, stderr)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Outcome(None, *process.communicate())


def parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Maps in order. Many tests sleep on a timer, so there are two workers for each CPU."""
    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(function, items))


def wait_until(holds: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
