"""Runs the DTraceToolkit's scripts in a guest, from the checkout that TOOLKIT_SOURCE names.

A row of lists/toolkit.txt has a script, its group, and for one that is known to fail, why.
Some of those take minutes, so they are run only when scripts are chosen by name.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Iterator, Sequence

import common
import d

SOURCE = Path(os.environ.get("TOOLKIT_SOURCE", "")).absolute()
HERE = Path(__file__).resolve().parent
GROUPS = {"system": "the system", "shim": "the system",
          "perl": "Perl", "php": "PHP", "ruby": "Ruby"}


def verdicts(scripts: Sequence[str], kernel: str) -> Iterator[tuple[str, str]]:
    """Each script and why it fails. If one ends the guest, another boots for the rest."""
    env = {**os.environ, "GUEST_TIMEOUT": "7200", "GUEST_AGAIN": "no"}
    left = list(scripts)
    with tempfile.TemporaryDirectory() as stage:
        subprocess.check_call(["cc", "-O1", "-o", f"{stage}/sample", HERE / "samples/sample.c"])
        command = [str(common.ROOT / "tools/guest"), kernel, sys.executable,
                   str(HERE / "toolkit_guest.py"), str(common.SONDE), str(SOURCE)]
        while left:
            with subprocess.Popen(command + left, cwd=stage, env=env, text=True,
                                  stdout=subprocess.PIPE) as guest:
                for line in guest.stdout or ():
                    yield left.pop(0), json.loads(line)
            if left:
                yield left.pop(0), "the guest died"


def main(arguments: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-v", action="store_true", help="show passes, and what failures print")
    parser.add_argument("--kernel", default=d.GUEST_KERNEL)
    parser.add_argument("words", nargs="*", metavar="PART-OF-PATH")
    options = parser.parse_args(arguments)
    if not (SOURCE / "dtruss").is_file():
        print("The DTraceToolkit: left out; set TOOLKIT_SOURCE to a checkout of it")
        return 0
    rows = {row[0]: row for row in common.read_list("toolkit.txt")
            if not options.words or any(word in row[0] for word in options.words)}
    passed: Counter[str] = Counter()
    status = 0
    left_out = {script: row[2] for script, row in rows.items() if row[2:] and not options.words}
    to_run = [script for script in rows if script not in left_out]
    for script, failure in chain(left_out.items(), verdicts(to_run, options.kernel)):
        known = rows[script][2:]
        passed[GROUPS[rows[script][1]]] += not failure
        if not failure and options.v:
            print(f"pass {script}", flush=True)
        elif failure and known and not options.v:
            print(f"KNOWN {script}: {known[0]}", flush=True)
        elif failure:
            print(f"FAIL {script}: {failure if options.v else failure.splitlines()[0]}", flush=True)
            status |= not known
    for group, total in Counter(GROUPS[row[1]] for row in rows.values()).items():
        print(f"The DTraceToolkit, for {group}: {passed[group]} of {total} pass "
              f"({100 * passed[group] / total:.1f}%)")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
