"""The programs of tests/workloads/user, for probes in user space."""

import shutil

from .paths import BUILD

PROGRAMS = BUILD / "tests/workloads/user"


def program(name, *arguments):
    """The command line of one of them, as -c takes it."""
    return " ".join(map(str, [PROGRAMS / name, *arguments]))


def private_copy(case, name):
    """A copy that no other process runs, for probes that are for every process."""
    return shutil.copy(PROGRAMS / name, case.folder)
