"""Where things are."""

import os
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
BUILD = ROOT / os.environ.get("BUILD", "build")
SONDE = BUILD / "sonde"


def workload(name, *arguments):
    """The command line of tests/workloads/NAME.c, as -c takes it."""
    program = os.path.relpath(BUILD / "tests/workloads" / name, ROOT)
    return shlex.join([f"./{program}", *map(str, arguments)])
