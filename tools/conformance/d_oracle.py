"""Oracle's own DTrace, the measure for the tests of providers: gets it, and keeps its verdicts."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import termios
import threading
from pathlib import Path
from typing import Callable, Iterator, Sequence

import common

VERDICTS = "d-providers-oracle.txt"
DEPENDENCIES = (r"lib(dtrace|ctf-nobfd|sframe|elf|pcap|pfm|fuse3-|dbus-1-|systemd|zstd|cap)"
                r"[0-9][.0-9t]*|zlib1g")
# Two thirds of a short run go in freeing the kernel's types, just before the process ends.
NO_FREEING = b"void ctf_file_close(void *types) {}"
NOT_ITS_FAULT = r"^timed out|^the runner died|command not found"
WRITING = threading.Lock()


def fetched() -> Path:
    """Debian sid's dtrace, made to run on this system. Its daemon is beside it."""
    stage = common.CACHE / "sid/dtrace-staged"
    if not stage.is_dir():
        package = common.debian_package("dtrace", dependencies=DEPENDENCIES)
        copy = Path(tempfile.mkdtemp(dir=stage.parent))
        subprocess.run(["cc", "-shared", "-nostdlib", "-xc", "-", "-o", copy / "no-freeing.so"],
                       input=NO_FREEING, check=True)
        for name in ("dtrace", "dtprobed"):
            program = shutil.copy(package / "usr/sbin" / name, copy)
            common.use_libraries(Path(program), "sid", "libc6", "dtrace")
        subprocess.check_call(["patchelf", "--add-needed", stage / "no-freeing.so",
                               copy / "dtrace"])
        (copy / "library").symlink_to(package / common.LIBRARIES / "dtrace")
        copy.chmod(0o755)
        copy.rename(stage)
    return stage / "dtrace"


def prepare_guest(dtrace: Path) -> None:
    """Does what installing the package would: programs register their probes with a daemon."""
    os.environ["DTRACE_OPT_SYSLIBDIR"] = str(dtrace.with_name("library").resolve())
    subprocess.check_call(["modprobe", "cuse"])
    os.makedirs("/run/dtrace")
    daemon = subprocess.Popen([dtrace.with_name("dtprobed"), "-F"], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
    os.environ["dtprobed_pid"] = str(daemon.pid)
    if not common.wait_until(Path("/dev/dtrace/helper").exists, 60):
        raise SystemExit("dtprobed did not start")


@contextlib.contextmanager
def terminal() -> Iterator[Callable[[], object]]:
    """A function by which the leader of a session takes a new terminal. DTrace takes a process that
    has none for a daemon of the system, and will not look for functions in it."""
    outside, inside = os.openpty()
    with open(outside), open(inside):
        yield lambda: fcntl.ioctl(inside, termios.TIOCSCTTY, 0)


def keep_verdict(test: str, failure: str) -> None:
    """There is none if it is our guest that has failed."""
    if re.search(NOT_ITS_FAULT, failure):
        return
    path = common.LISTS / VERDICTS
    with WRITING:
        heading = [line for line in path.read_text().splitlines() if line.startswith("#")]
        verdicts = {row[0]: row[1] for row in common.read_list(VERDICTS)}
        verdicts[test] = "fail" if failure else "pass"
        rows = ["\t".join(row) for row in sorted(verdicts.items())]
        path.write_text("\n".join(heading + rows) + "\n")


def summary(tests: Sequence[str]) -> str:
    """A test with no verdict counts in its favour."""
    verdicts = [row[1] for row in common.read_list(VERDICTS) if row[0] in tests]
    count = f"{len(tests) - verdicts.count('fail')} of {len(tests)}"
    not_run = len(tests) - len(verdicts)
    if not_run:
        count = f"at most {count}, counting {not_run} with no verdict"
    return f"Oracle's DTrace, by lists/{VERDICTS}: {count}"
