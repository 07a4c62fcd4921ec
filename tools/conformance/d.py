"""Runs the core of Oracle DTrace's test suite, much as its own runtest.sh does.

A test is judged by its exit status and its stdout. One that must fail has to fail for the right
reason: with the tag in its name, or else with a message of the same kind as the recorded one.
Tests that could harm the machine, or look into other processes, run in a guest.
Usage: d.py [-v] [PART-OF-PATH...]
"""

import difflib
import json
import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

import common

TIMEOUT = 41
REFUSAL_TIMEOUT = 10
GUEST_KERNEL = "6.12"
STDERR_MARK = "-- @@stderr --\n"

# Oracle's recorded wording, and what sonde must say instead. Faults are worded alike.
REASONS = {
    r"invalid address": r"invalid address",
    r"invalid size": r"invalid size",
    r"illegal operation": r"illegal operation",
    r"out of scratch": r"out of scratch",
    r"Destructive actions not allowed": r"destructive actions are not allowed",
    r"return\(\) not allowed for": r"return\(\) is not allowed for",
    r"Enabling exceeds size": r"needs \d+ bytes|must be at least",
    r"failed to set": r"cannot set option",
    r"Preprocessor failed": r"preprocessor failed",
    r"syntax error|expected predicate": r"error: expected",
    r"end-of-file encountered": r"has no end|pragma has the form",
    r"empty D program": r"is empty",
    r"no probes matched": r"no probes matched",
    r"may not be referenced as scalar": r"must be followed by arguments",
    r"requires modifiable lvalue": r"can only be read",
    r"is out of range for": r"has no args",
    r"Data record has incorrect size": r"invalid size",
    r"larger than scratchsize": r"more than the scratch memory",
}
WRONG_REASONS = r"does not support|fault in sonde|verifier|not a flag|not permitted|no function"

DESTRUCTIVE = r"\b(panic|breakpoint|chill|raise|stop|copyout|copyoutstr|return)\("
TIMER = r"\b(tick|profile)-"
INTRUSIVE = r"curpsinfo|curlwpsinfo|execargs|copyin|ustack"


@dataclass
class Suite:
    root: Path
    work: Path

    @property
    def dtrace(self) -> Path:
        return self.work / "dtrace"


def tags_of(suite: Suite, test: Path) -> dict[str, str]:
    """The @@tags of the test, and those that it inherits from its folders."""
    tags: dict[str, str] = {}
    for path in [folder / "test.options" for folder in reversed(test.parents)] + [test]:
        if (suite.root / path).is_file():
            text = (suite.root / path).read_text(errors="replace")
            for name, value in re.findall(r"@@([\w-]+):?(.*)", text):
                tags[name] = value.split("*/")[0].strip()
    return tags


def command_of(suite: Suite, test: Path, flags: list[str], extra: list[str]) -> list[str]:
    first_line = (suite.root / test).read_bytes().split(b"\n")[0].decode(errors="replace").split()
    if test.suffix == ".sh":
        return ["bash", str(test), str(suite.dtrace)]
    if first_line[:1] == ["#!dtrace"]:
        return [str(suite.dtrace), *first_line[1:], str(test), *flags, *extra]
    return [str(suite.dtrace), *flags, "-s", str(test), *extra]


def execute(suite: Suite, test: Path, tags: dict[str, str]) -> common.Outcome:
    flags = [f"-DARCH_{platform.machine()}"] + ["-xerrtags"] * test.name.startswith("err.D_")
    extra = shlex.split(tags.get("runtest-opts", ""))
    folder = tempfile.mkdtemp(dir=suite.work)
    env = {
        "_DTRACE_TESTING": "t", "LC_COLLATE": "C", "LANGUAGE": "C",
        "dt_flags": " ".join(flags + extra), "tmpdir": folder, "tst": str(test),
    }
    usual = REFUSAL_TIMEOUT if test.name.startswith("err.") else TIMEOUT
    timeout = max(usual, int(tags.get("timeout") or 0))
    return common.run(command_of(suite, test, flags, extra), timeout, suite.root, env)


def recorded(suite: Suite, test: Path) -> Optional[str]:
    for suffix in (f".{platform.machine()}.r", ".r"):
        path = suite.root / test.with_suffix(suffix)
        if path.is_file():
            return path.read_bytes().decode(errors="replace")
    return None


def result_of(suite: Suite, test: Path, outcome: common.Outcome) -> str:
    """What the suite would record: after the test's own filter, and with no addresses."""
    text = outcome.stdout + (STDERR_MARK.encode() + outcome.stderr if outcome.stderr else b"")
    post = suite.root / test.with_suffix(".r.p")
    if os.access(post, os.X_OK):
        text = common.run(["sh", "-c", '"$0"', post], TIMEOUT, suite.root, stdin=text).stdout
    return re.sub(r"0x[0-9a-f]+", "{ptr}", text.decode(errors="replace"))


def wrong_reason(test: Path, expected: str, stderr: str) -> bool:
    tag = re.match(r"err\.(D_\w+)", test.name)
    if tag:
        return f"[{tag[1]}]" not in stderr
    if re.search(WRONG_REASONS, stderr):
        return True
    wanted = [ours for theirs, ours in REASONS.items() if re.search(theirs, expected)]
    if not wanted and "line " in expected:
        return True
    return not all(re.search(ours, stderr) for ours in wanted)


def judge(suite: Suite, row: Sequence[str]) -> str:
    """Why the test fails, or nothing if it passes. Unlike in runtest.sh, the order counts."""
    test, kind = Path("test") / row[0], row[1]
    outcome = execute(suite, test, tags_of(suite, test))
    stderr = outcome.stderr.decode(errors="replace")
    expected = recorded(suite, test) or ""
    if outcome.status != (kind == "error"):
        return f"exit status {outcome.status}\n{stderr}"
    if kind == "error":
        return f"wrong reason\n{stderr}" if wrong_reason(test, expected, stderr) else ""
    if kind == "exit":
        return ""
    return difference(expected, result_of(suite, test, outcome).split(STDERR_MARK)[0])


def difference(expected: str, stdout: str) -> str:
    """Since runtest.sh sorts, a few recorded results have their last blank line astray."""
    wanted, _, stderr = (part.splitlines(keepends=True) for part in expected.partition(STDERR_MARK))
    got = stdout.splitlines(keepends=True)
    rotated = wanted[1:] + ["\n"] if wanted[:1] == ["\n"] else wanted
    if got in (wanted, wanted + ["\n"] * ("\n" in stderr), rotated):
        return ""
    return "other output\n" + "".join(list(difflib.unified_diff(wanted, got, n=1))[2:14])


def judge_all(root: Path, rows: Sequence[Sequence[str]]) -> list[str]:
    with tempfile.TemporaryDirectory() as work:
        suite = Suite(root, Path(work))
        shutil.copy(common.SONDE, suite.dtrace)  # some tests expect this execname
        return common.parallel(lambda row: judge(suite, row), rows)


def needs_guest(root: Path, row: Sequence[str]) -> bool:
    text = (root / "test" / row[0]).read_text(errors="replace")
    spies = re.search(TIMER, text) and re.search(INTRUSIVE, text)
    return bool(spies or re.search(DESTRUCTIVE, text))


def judge_in_guest(root: Path, rows: Sequence[Sequence[str]]) -> list[str]:
    if not rows:
        return []
    command = [str(common.ROOT / "tools/guest"), GUEST_KERNEL, "env", f"SONDE={common.SONDE}",
               sys.executable, str(Path(__file__).resolve()),
               "--rows", json.dumps([str(root), rows])]
    outcome = common.run(command, 900, common.ROOT)
    if outcome.status != 0:
        return [f"the guest failed\n{outcome.stderr.decode(errors='replace')}"] * len(rows)
    return list(json.loads(outcome.stdout))


def main(arguments: Sequence[str] = ()) -> int:
    if "--rows" in arguments:
        folder, rows = json.loads(arguments[1])
        print(json.dumps(judge_all(Path(folder), rows)))
        return 0
    parts = [word for word in arguments if word != "-v"] or [""]
    rows = [row for row in common.read_list("d-core.txt") if any(p in row[0] for p in parts)]
    root = next(common.debian_package("dtrace-tests").glob("usr/lib/*/dtrace/testsuite"))
    away = [row for row in rows if needs_guest(root, row)]
    here = [row for row in rows if row not in away]
    rows, failures = here + away, judge_all(root, here) + judge_in_guest(root, away)
    for row, failure in zip(rows, failures):
        if failure:
            print(f"FAIL {row[0]}: {failure if '-v' in arguments else failure.splitlines()[0]}")
    groups = {"must run": ("stdout", "exit"), "must be refused": ("error",)}
    for title, kinds in groups.items():
        results = [not failure for row, failure in zip(rows, failures) if row[1] in kinds]
        print(f"D, tests that {title}: {sum(results)} of {len(results)} pass")
    passed = failures.count("")
    print(f"D, in all: {passed} of {len(rows)} pass ({100 * passed / max(len(rows), 1):.1f}%)")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
