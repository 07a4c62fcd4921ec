"""In a guest: runs scripts of the DTraceToolkit, each unchanged and by its own #! line.

usage: toolkit_guest.py SONDE TOOLKIT SCRIPT...    in a folder that has the compiled sample.c
Prints a line of JSON for each script: why it fails, or "".
"""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import Optional

from common import wait_until
from toolkit_cases import CASES, DISK, Case

SAMPLES = Path(__file__).resolve().parent / "samples"
OUT, ERR = Path("/tmp/out"), Path("/tmp/err")
PPOLL = "271 "  # where sonde waits once its probes are live
START_SECONDS = 240

# The scripts name /usr/sbin/dtrace and /usr/include/sys/errno.h, and woof.d runs audioplay.
SET_UP = f"""
cp "$1" /tmp/sonde
mkdir /tmp/bin {DISK}
for name in sample httpd mozilla-bin; do cp sample /tmp/bin/$name; done
for folder in sbin include; do
    mkdir -p /tmp/$folder/upper /tmp/$folder/work
    layers=lowerdir=/usr/$folder,upperdir=/tmp/$folder/upper,workdir=/tmp/$folder/work
    mount -t overlay -o $layers overlay /usr/$folder
done
ln -sf /tmp/sonde /usr/sbin/dtrace
[ -e /usr/include/sys/errno.h ] || install -D /usr/include/*/sys/errno.h /usr/include/sys/errno.h
printf '#!/bin/sh\\necho played "$1"\\n' >/tmp/bin/audioplay
chmod +x /tmp/bin/audioplay
truncate -s 32M /tmp/image
mkfs.ext4 -q -b 4096 -O ^has_journal /tmp/image
modprobe -a loop ext4 crc32c_generic
mount -o loop /tmp/image {DISK}
head -c 1M /dev/zero >{DISK}/data
cp {SAMPLES}/sample.* {DISK}
sync
"""


def is_tracing(pid: int) -> bool:
    """Whether the process, or one that it started, is a sonde whose probes are live."""
    with contextlib.suppress(OSError):
        if os.readlink(f"/proc/{pid}/exe") == "/tmp/sonde":
            return Path(f"/proc/{pid}/syscall").read_text().startswith(PPOLL)
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text()
        return any(is_tracing(int(child)) for child in children.split())
    return False


def start(words: list[str], **streams: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True,
                            stdout=streams.get("stdout", subprocess.DEVNULL),
                            stderr=streams.get("stderr", subprocess.DEVNULL))


def end(process: "Optional[subprocess.Popen[bytes]]", how: int = signal.SIGKILL) -> None:
    if process:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, how)


def printed() -> str:
    return OUT.read_text(errors="replace") + ERR.read_text(errors="replace")


def first_error() -> str:
    found = re.search(r"^.*\berror\b.*", ERR.read_text(errors="replace"), re.M)
    return found[0] if found else ""


def drive(script: Path, case: Case, stack: contextlib.ExitStack) -> str:
    """Runs the script beside its workload, and returns why it fails."""
    load = start(shlex.split(case.load)) if "{pid}" in case.args else None
    stack.callback(end, load)
    args = shlex.split(case.args.format(pid=load.pid) if load else case.args)
    with OUT.open("w") as out, ERR.open("w") as err:
        tracer = start([str(script), *args], stdout=out.fileno(), stderr=err.fileno())
    stack.callback(end, tracer)

    def has_ended() -> bool:
        return tracer.poll() is not None

    if not wait_until(lambda: has_ended() or is_tracing(tracer.pid), START_SECONDS):
        return "it does not start"
    if case.load and not load and not has_ended():
        load = start(shlex.split(case.load))
        stack.callback(end, load)
    pid = load.pid if load else 0
    if case.mode == "ends":
        wait_until(lambda: has_ended() or bool(first_error()), case.seconds)
    elif case.mode == "streams":
        wait_until(lambda: has_ended() or not case.unmet(printed(), pid), case.seconds)
    elif load and not has_ended() and load.wait(case.seconds):
        return f"the workload ends with status {load.returncode}"
    if case.mode != "ends":
        end(tracer, signal.SIGINT)
        wait_until(has_ended, START_SECONDS)
    if tracer.poll() not in (0, -signal.SIGINT, 128 + signal.SIGINT):
        return first_error() or (f"status {tracer.poll()}" if has_ended() else "it does not end")
    return first_error() or case.unmet(printed(), pid)


def judge(toolkit: Path, script: str) -> str:
    try:
        with contextlib.ExitStack() as stack:
            failure = drive(toolkit / script, CASES[script], stack)
    except subprocess.TimeoutExpired:
        failure = "the workload does not end"
    out, err = OUT.read_text(errors="replace"), ERR.read_text(errors="replace")
    return failure and f"{failure}\n{out[:500]}\n...\n{out[500:][-1200:]}{err[-900:]}"


def main(sonde: str, toolkit: str, *scripts: str) -> None:
    subprocess.check_call(["bash", "-ec", SET_UP, "set-up", sonde], stdout=sys.stderr)
    os.chdir(DISK)
    # The Toolkit's scripts look for PHP's calls of malloc, which its own allocator would hide.
    os.environ.update(PATH=f"/tmp/bin:/usr/sbin:{os.environ['PATH']}", TERM="vt100",
                      USE_ZEND_DTRACE="1", USE_ZEND_ALLOC="0")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for script in scripts:
        print(json.dumps(judge(Path(toolkit), script)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
