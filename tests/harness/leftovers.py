"""What a tracer could leave behind."""

import contextlib
import ctypes
import os
import platform
import re
import time
from pathlib import Path

from .process import TIMEOUT


def await_true(condition):
    """For what nothing announces."""
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("timed out")
        time.sleep(0.01)


def programs_of(pid):
    """The ids of the eBPF programs that a process holds."""
    held = ""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            held += path.read_text()
    return set(map(int, re.findall(r"prog_id:\s+(\d+)", held)))


def is_loaded(program_id):
    bpf, get_fd_by_id = {"x86_64": 321, "aarch64": 280}[platform.machine()], 13
    fd = ctypes.CDLL(None).syscall(bpf, get_fd_by_id, ctypes.byref(ctypes.c_uint32(program_id)), 4)
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def await_unloaded(programs):
    await_true(lambda: not any(map(is_loaded, programs)))


def code_of(process):
    """The machine code of its program, with any breakpoints."""
    with open(f"/proc/{process.pid}/maps") as maps:
        span = next(line for line in maps if " r-xp " in line).split()[0]
    start, end = (int(address, 16) for address in span.split("-"))
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)
