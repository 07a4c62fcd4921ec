"""Writes the first inputs of a fuzz target, from the project's own tests: seeds.py NAME FOLDER"""

import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "host")]

from harness import made_traces  # noqa: E402
from test_trace_formats import EVENTS  # noqa: E402

OPERANDS = ["-4@%edi 8@-16(%rbp)", "8@$5 -1@%ah 8f@%xmm0", "4@(%rax,%rbx,4) 8@main+8(%rip)",
            "2@8(,%r9,8) 8@%fs:16", "-4@x0 8@[sp, 16] 8@[x1] 4@7"]


def scripts(suffix):
    return [path.read_bytes() for path in sorted(TESTS.parent.glob(f"[elt]*/**/*.{suffix}"))]


def ctf_input(folder):
    streams = sorted(path for path in folder.iterdir() if path.name != "metadata")
    return (folder / "metadata").read_bytes() + b"<stream>" + streams[0].read_bytes()[:16384]


def made(*writers):
    with tempfile.TemporaryDirectory() as folder:
        for writer in writers:
            for count in 3, 60:
                path = Path(folder, f"{writer}{count}")
                getattr(made_traces, writer)(path, EVENTS[:count])
                yield ctf_input(path) if path.is_dir() else path.read_bytes()


SEEDS = {
    "d": lambda: scripts("d"),
    "stap": lambda: scripts("stp"),
    "perf": lambda: made("perf_data", "perf_compressed", "perf_pipe"),
    "tracedat": lambda: made("trace_dat_6", "trace_dat_7"),
    "ctf": lambda: [*made("ctf_1", "ctf_2"), *map(ctf_input, TESTS.glob("recordings/*/kernel"))],
    "usdt": lambda: map(str.encode, OPERANDS),
}

for number, seed in enumerate(SEEDS[sys.argv[1]]()):
    Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
