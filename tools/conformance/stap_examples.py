"""Runs the examples of Debian's systemtap-doc in guests, each against a workload.

An example passes if it starts, prints the rows that stap_expected.py asks for, and ends with no
error. One that differs is listed, with its reason, in docs/compatibility.md. Arguments choose
examples by a part of their path, and then the output of each that fails is shown.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Sequence

import common
import stap_loads
from stap_expected import EXPECTED, Example

TIMEOUT = 150
PER_BOOT = 40
READY = "sonde is ready\n"
EXAMPLES = "usr/share/systemtap/examples"


def plain(text: str) -> str:
    """Without terminal control, and with one blank between words."""
    text = re.sub(r"\033\[[0-9;?]*[A-Za-z]", "", text).replace("\0", "\n")
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))


class Trial:
    """One example, running in the guest."""

    def __init__(self, script: Path, example: Example, load: stap_loads.Load) -> None:
        self.example, self.load = example, load
        self.folder = Path(tempfile.mkdtemp())
        command = [str(common.SONDE), "stap", "-m", self.folder.name, "-o", f"{self.folder}/out",
                   "-E", f"probe begin({2**62}) {{ print({json.dumps(READY)}) }}",
                   str(script), *map(load.fill, shlex.split(example.words))]
        with open(self.folder / "err", "w") as err, open(self.folder / "out-more", "a") as more:
            self.process = subprocess.Popen(command, cwd=script.parent, stdin=subprocess.PIPE,
                                            stdout=more, stderr=err,
                                            env={**os.environ, "CALLS": more.name})

    def output(self) -> str:
        return "".join(path.read_text(errors="replace")
                       for path in sorted(self.folder.glob("out*")))

    def errors(self) -> str:
        return (self.folder / "err").read_text(errors="replace")

    def missing(self) -> list[str]:
        text = plain(self.output().replace(READY, ""))
        return [row for row in self.example.rows if not re.search(self.load.fill(row), text, re.M)]

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def drive(self) -> None:
        assert self.process.stdin
        self.load.run()
        self.process.stdin.write(self.example.typed.encode())
        self.process.stdin.close()
        if self.example.procfs:
            path = f"/var/tmp/systemtap-root/{self.folder.name}/{self.example.procfs}"
            (self.folder / "out-read").write_bytes(common.run(["cat", path], TIMEOUT).stdout)
        if self.example.waits:
            common.wait_until(lambda: self.has_ended() or not self.missing(), TIMEOUT)
        if "-c" not in self.example.words.split():
            self.process.send_signal(signal.SIGINT)

    def judge(self) -> str:
        """Why the example fails, or nothing."""
        if (common.wait_until(lambda: self.has_ended() or READY in self.output(), TIMEOUT)
                and not self.has_ended()):
            self.drive()
        if not common.wait_until(self.has_ended, TIMEOUT):
            self.process.kill()
        if self.process.wait() != 0:
            return f"status {self.process.returncode}: {self.errors().partition(chr(10))[0]}"
        return "".join(f"no row matches {row!r}" for row in self.missing()[:1])


def run_in_guest(examples: Path, paths: Sequence[str]) -> None:
    """Prints a line of JSON for each example."""
    stap_loads.prepare_guest()
    for path in paths:
        example, started, shown = EXPECTED[Path(path).stem], time.monotonic(), ""
        try:
            with stap_loads.Load(example.load) as load:
                trial = Trial(examples / path, example, load)
                try:
                    why = trial.judge()
                finally:
                    trial.process.kill()
                shown = plain(trial.output())[-1500:] + trial.errors()[:1000]
        except (OSError, subprocess.SubprocessError) as error:
            why = f"its workload failed: {error}"
        print(json.dumps([path, why, shown, time.monotonic() - started]), flush=True)


def run_boot(examples: Path, stage: str, paths: Sequence[str], verbose: bool) -> dict[str, str]:
    command = [str(common.ROOT / "tools/guest"), "6.12", "env",
               f"SONDE={common.SONDE}", f"SID={common.CACHE}/sid", sys.executable, "-B",
               str(Path(__file__).absolute()), "--in-guest", str(examples), *paths]
    verdicts = dict.fromkeys(paths, "the guest ended before it")
    environment = {**os.environ, "GUEST_TIMEOUT": str(2 * TIMEOUT * (len(paths) + 1))}
    with subprocess.Popen(command, cwd=stage, env=environment, stdout=subprocess.PIPE) as guest:
        for line in guest.stdout or ():
            path, verdicts[path], shown, seconds = json.loads(line)
            if verbose:
                print(f"FAIL {path}: {verdicts[path]}\n{shown}" if verdicts[path]
                      else f"pass {path} in {seconds:.0f} s", flush=True)
    return verdicts


def main(choices: Sequence[str] = ()) -> int:
    examples = common.debian_package("systemtap-doc") / EXAMPLES
    common.debian_package("libc6")  # it has marks, which the stable release's has not
    paths = [row[0] for row in common.read_list("stap-examples.txt")
             if not choices or any(choice in row[0] for choice in choices)]
    verdicts = {path: "it has no workload" for path in paths}
    runnable = [path for path in paths if Path(path).stem in EXPECTED]
    with tempfile.TemporaryDirectory(dir=common.CACHE) as stage:
        subprocess.check_call(["cc", "-g", "-pthread", "-o", f"{stage}/subject",
                               Path(__file__).with_name("stap_subject.c")])
        boots = -(-len(runnable) // PER_BOOT)
        for found in common.parallel(lambda part: run_boot(examples, stage, part, bool(choices)),
                                     [runnable[first::boots] for first in range(boots)]):
            verdicts |= found
    manual = (common.ROOT / "docs/compatibility.md").read_text()
    differing = [path for path, why in verdicts.items() if why]
    failed = [path for path in differing if f"`{path}`" not in manual]
    for path in failed:
        print(f"FAIL {path}: {verdicts[path]}")
    print(f"stap-examples.txt: {len(paths) - len(differing)} of {len(paths)} pass, "
          f"{len(differing) - len(failed)} are listed as differences, {len(failed)} fail")
    return 1 if failed else 0


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in-guest"]:
        run_in_guest(Path(sys.argv[2]), sys.argv[3:])
    else:
        sys.exit(main(sys.argv[1:]))
