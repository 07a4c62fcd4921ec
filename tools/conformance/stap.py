"""Runs SystemTap's own tests, from the git checkout that SYSTEMTAP_SOURCE names.

What a test must print is in its Tcl driver, which stap_drivers.tcl reads. A test that differs on
purpose is listed, with its reason, in docs/compatibility.md. Arguments choose tests by a part of
their path.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Optional, Sequence

import common

SUITE = Path(os.environ.get("SYSTEMTAP_SOURCE", "")).absolute() / "testsuite"
TIMEOUT = 60
# sonde says when it cuts a string; SystemTap does so in silence.
CUT_NOTICE = re.compile(rb"^sonde: .*strings cut short.*\n", re.M)


@dataclass
class Run:
    """One run of stap that a driver asks for."""

    kind: str
    words: list[str]
    expected: Optional[str] = None
    succeeds: Optional[bool] = None
    load: str = ""


@dataclass
class Counts:
    """A run whose output must match each pattern so many times."""

    patterns: dict[str, int]
    words: list[str] = field(default_factory=list)


def histogram_refused(why: str) -> list[Counts]:
    return [Counts({f"histogram: {why}": 1})]


def absent_statistics(zeros: int, *words: str) -> Counts:
    return Counts({"^0$": zeros, "^ERROR: empty aggregate": 16 - zeros, "Number of errors": 1},
                  ["-DMAXERRORS=20", *words])


def limit(name: str, low: int, high: int, error: str) -> list[Counts]:
    return [Counts({f"ERROR.*{error}": count}, [f"-D{name}={value}"])
            for value, count in ((low, 1), (high, 0))]


# The drivers of these tests hold a conversation with stap, so what they check is restated here.
CONVERSATIONS = {
    "arith": [Counts({r"passes: \d+ failures: 0": 1}, ["-DMAXNESTING=5"])],
    "arith_limits": [Counts({r"passes: \d+ failures: 0": 1}, ["-DMAXNESTING=5"])],
    "beginenderror": [Counts({"^ok": 3, "^ko": 0, "^ERROR": 3, "^WARNING": 1})],
    "control_limits": [*limit("MAXNESTING", 5, 8, "MAXNESTING"),
                       *limit("MAXACTION_INTERRUPTIBLE", 500, 502, "MAXACTION"),
                       *limit("MAXMAPENTRIES", 19, 20, "MAXMAPENTRIES"),
                       *limit("MAXSTRINGLEN", 127, 128, "MAXSTRINGLEN reduced")],
    "global_end": [Counts({r'^alpha\["\w+",\d\]=\d$': 4, r'^epsilon\[.* count:4 ': 2,
                           r'^gamma="[a-z]{26}"$': 1, r'^iota\["\w+"\]="\w+"$': 2, "^beta": 0,
                           r"^phi @count=4 @min=1 @max=4 @sum=10 @avg=2$": 1}, [private])
                   for private in "01"],
    "optim": [Counts({"i=1": 1, "j=2": 1})],
    "overflow_error": [Counts({r"size limit \(3\) near identifier 'overflow1' at ": 1,
                               r"size limit \(5\) near identifier 'overflow2' at ": 1,
                               "Number of errors: 2": 1}, ["-DMAXERRORS=1"])],
    "prepost_optim": [Counts({"5 7 7 5": 1})],
    "absentstats": [absent_statistics(4), absent_statistics(2, "--compatible=1.4")],
    "agg_delete1": [Counts({r"^\[0, [01]\]: \d+$": 8, "^ERROR|^eek": 0})],
    "agg_delete2": [Counts({r"^\[0, [01]\]: \d+$": 8, "^ERROR|^eek": 0})],
    "foreach_fail": [Counts({"semantic error:": 1})],
    "ix_clear": [Counts({r"foo\[1\] = 1 1": 1, "ERROR: empty aggregate": 1})],
    "ix_clear2": [Counts({r"foo\[1\] = 1 1": 1, "ERROR: empty aggregate": 1})],
    "ix_clear3": [Counts({"ERROR: empty aggregate": 1})],
    "linear_0": histogram_refused("interval cannot be zero"),
    "linear_bad": histogram_refused("Number of buckets"),
    "linear_neg": histogram_refused("Number of buckets"),
}


@lru_cache(maxsize=None)
def runs_of(driver: str) -> list[Run]:
    reader = Path(__file__).with_name("stap_drivers.tcl")
    runs: list[Run] = []
    for line in subprocess.check_output(["tclsh", reader, SUITE, driver], text=True).splitlines():
        kind, *encoded = line.split()
        first, *rest = [bytes.fromhex(text[1:]).decode() for text in encoded]
        if kind == "command":
            runs.append(Run(kind, shlex.split(first)[1:]))
        elif kind == "handshake":
            runs.append(Run(kind, rest[1:], first, load=rest[0]))
        elif kind in ("exact", "hex"):
            runs.append(Run(kind, rest, first))
        elif first == "STDOUT":
            runs[-1].expected = rest[0]
        elif first == "STATUS":
            runs[-1].succeeds = (kind == "is") == (rest[0] == "0")
    return runs


def stap(words: Sequence[str]) -> common.Outcome:
    return common.run([common.SONDE, "stap", *words], TIMEOUT)


def text_of(outcome: common.Outcome) -> str:
    return (outcome.stdout + CUT_NOTICE.sub(b"", outcome.stderr)).decode(errors="replace")


def first_difference(got: str, wanted: str) -> str:
    pairs = zip(got.split("\n") + ["(the end)"], wanted.split("\n") + ["(the end)"])
    return next((f"got {a!r}, wanted {b!r}" for a, b in pairs if a != b), "")


def handshake(run: Run) -> str:
    """The script says that it has started, is interrupted, and then prints its results."""
    command = [str(common.SONDE), "stap", *run.words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True) as process:
        assert process.stdout
        text = process.stdout.readline()
        if "sleep" in run.load:
            time.sleep(10)
        process.send_signal(signal.SIGINT)
        text += process.stdout.read()
    pattern = f"systemtap starting probe\nsystemtap ending probe\n{run.expected}"
    matches = re.match(re.sub(r"\r|\\r", "", pattern), text, re.S)
    return "" if matches else f"got {text[:300]!r}"


def judge_run(run: Run) -> str:
    if run.kind == "handshake":
        return handshake(run)
    outcome = stap(run.words)
    if outcome.status not in (0, 1) or run.succeeds == (outcome.status != 0):
        return f"status {outcome.status}: {outcome.stderr[:300]!r}"
    if run.kind == "hex":
        return first_difference(outcome.stdout.hex(), "".join((run.expected or "").split()))
    if run.kind == "exact":
        return first_difference(text_of(outcome).rstrip("\n"), (run.expected or "").rstrip("\n"))
    return first_difference(outcome.stdout.decode(errors="replace"), run.expected or "")


def judge_counts(path: str, counts: Counts) -> str:
    text = text_of(stap([path, *counts.words]))
    found = {pattern: len(re.findall(pattern, text, re.M)) for pattern in counts.patterns}
    return "" if found == counts.patterns else f"{counts.words} gave {found}"


def judge_by_itself(path: str, kind: str) -> str:
    flags = ["-p1"] if kind in ("accept", "reject") else ["-x", "12345"]
    outcome = stap([*flags, path])
    if kind == "endpass":
        passed = bool(re.search(rb"BEGIN.*END PASS", outcome.stdout, re.S))
    else:
        passed = outcome.status == (kind == "reject")
    return "" if passed else f"status {outcome.status}: {text_of(outcome)[-300:]!r}"


def judge(row: list[str]) -> str:
    """Why the test fails, or nothing."""
    path, kind = str(SUITE / row[0]), row[1]
    if kind in ("accept", "reject", "endpass", "exit"):
        return judge_by_itself(path, kind)
    if kind == "expect":
        verdicts = [judge_counts(path, counts) for counts in CONVERSATIONS[Path(path).stem]]
    else:
        verdicts = [judge_run(run) for run in runs_of(row[2]) if path in run.words]
    return max(verdicts, default="its driver does not run it")


def main(choices: Sequence[str] = ()) -> int:
    if not (SUITE / "parseok").is_dir():
        print("SystemTap's tests: left out; set SYSTEMTAP_SOURCE to a checkout of its source")
        return 0
    manual = (common.ROOT / "docs/compatibility.md").read_text()
    failures = 0
    for name in ("stap-parse.txt", "stap-run.txt"):
        rows = [row for row in common.read_list(name)
                if not choices or any(choice in row[0] for choice in choices)]
        differing = [(row[0], why) for row, why in zip(rows, common.parallel(judge, rows)) if why]
        failed = [(path, why) for path, why in differing if f"`{Path(path).name}`" not in manual]
        for path, why in differing if choices else failed:
            print(f"FAIL {path}: {why}")
        print(f"{name}: {len(rows) - len(differing)} of {len(rows)} pass, "
              f"{len(differing) - len(failed)} are listed as differences, {len(failed)} fail")
        failures += len(failed)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
