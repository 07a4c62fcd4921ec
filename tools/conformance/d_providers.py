"""Runs those of Oracle DTrace's tests that use a provider.

Most run in a guest; those that probe only their own programs run here, in a pid namespace.
A row of lists/d-providers.txt has a test, its providers, and for one that is known to fail, why.
With --oracle, Oracle's own DTrace runs them, all in a guest, and its verdicts are kept.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterator, Sequence

import common
import d
import d_oracle

Row = Sequence[str]


def staged_suite() -> Path:
    """A copy of the suite, in which the programs that need a newer C library have one."""
    stage = common.CACHE / "sid/dtrace-tests-staged"
    if not stage.is_dir():
        source = next(common.debian_package("dtrace-tests").glob("usr/lib/*/dtrace/testsuite"))
        copy = shutil.copytree(source, Path(tempfile.mkdtemp(dir=stage.parent)), symlinks=True,
                               dirs_exist_ok=True)
        for program in [*copy.glob("test/triggers/*"), *copy.glob("test/utils/*")]:
            check = common.run(["ldd", program], d.TIMEOUT)
            if b"version `GLIBC" in check.stdout + check.stderr:
                common.use_libraries(program, "sid", "libc6")
        copy.chmod(0o755)
        copy.rename(stage)
    # The tests' C programs are written for Oracle's <sys/sdt.h>.
    if not (stage / "include").exists():
        library = common.debian_package("libdtrace2")
        (stage / "include").symlink_to(next(library.glob("usr/lib/*/dtrace/include")))
    return stage


def runs_here(suite: Path, row: Row) -> bool:
    """Whether it probes only its own programs. Oracle's prebuilt USDT programs need a kernel that
    lets a tracer write to them, and the proc provider sees every process."""
    text = (suite / "test" / row[0]).read_text(errors="replace")
    if row[1] == "pid":
        return "proc:::" not in text
    return row[1] in ("usdt", "stapsdt") and bool(re.search(r"\$\W?CC\b|pidprobes", text))


def verdicts(place: Sequence[str], arguments: Sequence[str],
             tests: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each test and why it fails. If a test ends the guest, another boots for the rest."""
    command = [*place, sys.executable, str(Path(__file__).resolve().with_name("d_case.py")),
               *arguments]
    env = {**os.environ, "GUEST_TIMEOUT": "7200", "GUEST_AGAIN": "no"}
    left = list(tests)
    while left:
        with subprocess.Popen(command + left, cwd=common.ROOT, env=env, text=True,
                              stdout=subprocess.PIPE) as runner:
            for line in runner.stdout or ():
                yield left.pop(0), json.loads(line)[1]
        if left:
            yield left.pop(0), "the runner died"


def passing(rows: Sequence[Row], options: argparse.Namespace) -> set[str]:
    """Runs the tests, and tells of each that fails. Most of them wait, so guests run together."""
    suite = staged_suite()
    tracer = ["--peer", str(d_oracle.fetched())] if options.oracle else [str(common.SONDE)]
    arguments = [f"--limit={options.limit}", *tracer, str(suite)]
    here = [row[0] for row in rows if not options.oracle and runs_here(suite, row)]
    away = [row[0] for row in rows if row[0] not in here]
    guest = [str(common.ROOT / "tools/guest"), options.kernel]
    shares = [(guest, away[first::options.guests]) for first in range(options.guests)]
    shares.append((["unshare", "--pid", "--fork", "--mount-proc"], here))
    passed = set()

    def run(share: tuple[list[str], list[str]]) -> None:
        for test, failure in verdicts(share[0], arguments, share[1]):
            if options.oracle:
                d_oracle.keep_verdict(test, failure)
            if failure:
                print(f"FAIL {test}: {failure if options.v else failure.splitlines()[0]}",
                      flush=True)
            else:
                passed.add(test)

    common.parallel(run, shares)
    return passed


def is_chosen(row: Row, words: Sequence[str]) -> bool:
    providers = {f"{provider}:" for provider in row[1].split(",")}
    return not words or any(word in providers or word in row[0] for word in words)


def summarise(rows: Sequence[Row], passed: set[str]) -> None:
    total = Counter(row[1].split(",")[0] for row in rows)
    good = Counter(row[1].split(",")[0] for row in rows if row[0] in passed)
    print(", ".join(f"{name} {good[name]}/{count}" for name, count in total.most_common()))
    share = 100 * len(passed) / max(len(rows), 1)
    print(f"D, tests of providers: {len(passed)} of {len(rows)} pass ({share:.1f}%)")
    print(d_oracle.summary([row[0] for row in rows]))


def main(arguments: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-v", action="store_true", help="say more of each failure")
    parser.add_argument("--all", action="store_true", help="run those known to fail as well")
    parser.add_argument("--oracle", action="store_true", help="run Oracle's DTrace, not sonde")
    parser.add_argument("--guests", type=int, default=2, help="how many run at once")
    parser.add_argument("--kernel", default=d.GUEST_KERNEL)
    parser.add_argument("--limit", type=int, default=0, help="seconds for each test")
    parser.add_argument("words", nargs="*", metavar="PART-OF-PATH|PROVIDER:")
    options = parser.parse_args(arguments)
    rows = [row for row in common.read_list("d-providers.txt") if is_chosen(row, options.words)]
    tried = [row for row in rows if options.all or options.oracle or len(row) < 3]
    passed = passing(tried, options)
    print(f"{len(rows) - len(tried)} known differences count as failures; --all runs them too")
    summarise(rows, passed)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
