"""Signals, and changes in the target, at moments spread over all the system calls of a run.

MOMENTS=1000 tries each call after the loading of libraries. It also makes the tests run in a guest,
where they are slow.
"""

import contextlib
import itertools
import os
import re
import signal

from harness import SONDE, Case, Running, not_emulated
from harness.leftovers import await_unloaded, code_of, programs_of
from harness.paths import BUILD
from harness.programs import PROGRAMS, program

MOMENTS = int(os.environ.get("MOMENTS", 6))
slow_in_guest = (lambda case: case) if "MOMENTS" in os.environ else not_emulated(
    "emulation makes ptrace too slow")
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
STEPS = "pid$target:a.out:step:entry, pid$target:a.out:step:return { @[probename] = count(); }"
OTHERS = "syscall::getppid:entry, profile-97 /pid == $target/ { n++; }"
GO = 'BEGIN { printf("go\\n"); }'


def paused_at(call, *arguments):
    return Running(call, SONDE, "dtrace", "-q", *arguments,
                   program=BUILD / "tests/workloads/pause_at")


def count_calls(*arguments):
    with paused_at(0, *arguments) as run:
        return int(re.search(r"made (\d+) calls", run.finish().err)[1])


def moments(calls):
    """The first third only loads sonde's libraries."""
    return range(calls, calls // 3, -max(2 * calls // 3 // MOMENTS, 1))


@contextlib.contextmanager
def fickle():
    with Running(program=PROGRAMS / "fickle") as target:
        target.wait_for("ready")
        yield target


def tell(target, line):
    target.send(line + "\n")
    target.wait_for("ready")


@slow_in_guest
class Signals(Case):
    def signal_at_each_moment(self, arguments, check):
        """A run has not finished while any process that it started is still there."""
        for call, number in itertools.product(moments(count_calls(*arguments) - 10), SIGNALS):
            with self.subTest(call=call, signal=number.name), paused_at(call, *arguments) as run:
                paused = run.wait_for("paused|made", "err")[0] == "paused"
                programs = programs_of(run.pid) if paused else []
                result = run.interrupt(number)
                if result.status == 1:
                    self.assertIn("interrupted while attaching", result.err)
                else:
                    self.assertIn(result.status, [0, -number], result)
                await_unloaded(programs)
                check(result)

    def test_a_process_is_left_as_it_was(self):
        with fickle() as target:
            code = code_of(target)

            def check(result):
                self.assertEqual(code_of(target), code)
                tell(target, "call")

            self.signal_at_each_moment(
                ["-p", target.pid, "-n", STEPS + OTHERS + "tick-1ms { exit(0); }"], check)

    def test_a_command_runs_or_dies_and_is_never_left_stopped(self):
        self.signal_at_each_moment(
            ["-c", program("functions", "jump", 1), "-n", "pid$target:libc:getppid:entry {}"],
            lambda result: self.assertIn(result.rows, [[], [["jumped", "1"]]]))


@slow_in_guest
class Target(Case):
    def change_at_each_moment(self, change):
        """Yields each run's result. A target that lives on calls step five times while traced."""
        with fickle() as target:
            calls = count_calls("-p", target.pid, "-n", STEPS + "BEGIN { exit(0); }")
        for call in moments(calls - 50):
            with fickle() as target, paused_at(call, "-p", target.pid, "-n", STEPS + GO) as run:
                run.wait_for("paused", "err")
                if change != "exit":
                    tell(target, change)
                    run.send()
                    run.wait_for("go")
                    tell(target, "call")
                self.assertClean(target.finish())
                yield call, run.finish()

    def assertCountsTheSteps(self, change):
        for call, result in self.change_at_each_moment(change):
            with self.subTest(call=call):
                self.assertClean(result, but="paused")
                self.assertEqual(result.rows, [["go"], ["entry", "5"], ["return", "5"]])

    def test_it_exits(self):
        for call, result in self.change_at_each_moment("exit"):
            with self.subTest(call=call):
                if result.status:
                    self.assertRefused(result, r"process \d+(: No such process| has ended)")
                else:
                    self.assertClean(result, but="paused")
                    self.assertEqual(result.rows, [["go"]])

    def test_it_forks(self):
        self.assertCountsTheSteps("fork")

    def test_it_executes_its_program_anew(self):
        self.assertCountsTheSteps("exec")
