"""sonde beside other sondes, beside itself, and on a machine that it must not take over."""

import contextlib
import os
from pathlib import Path

from harness import Case, Running, dtrace, guest_only, not_in_guest, sonde, workload
from harness.process import LATE_TICKS
from harness.programs import PROGRAMS

GO = 'BEGIN { printf("go\\n"); }'


class Several(Case):
    def test_each_counts_all_and_one_that_is_killed_takes_nothing_along(self):
        script = GO + """pid$target:a.out:step:return { @["returns"] = count(); }
            syscall::read:entry /pid == $target/ { self->seen = 1; }
            syscall::write:entry /self->seen/ { @["answers"] = count(); self->seen = 0; }"""
        with contextlib.ExitStack() as stack:
            target = stack.enter_context(Running(program=PROGRAMS / "fickle"))
            target.wait_for("ready")
            tracers = [stack.enter_context(Running("dtrace", "-q", "-p", target.pid, "-n", script))
                       for _ in range(3)]
            for tracer in tracers:
                tracer.wait_for("go")
            target.send("fork\n")
            target.wait_for("ready")
            for line in range(3):
                if line == 1:
                    tracers.pop(0).interrupt(9)
                target.send("call\n")
                target.wait_for("ready")
            self.assertClean(target.finish())
            for tracer in tracers:
                result = tracer.finish()
                self.assertClean(result)
                # Its first read may have begun before the probe was there.
                self.assertIn(result.rows[1], [["answers", "3"], ["answers", "4"]])
                self.assertEqual(result.rows[2:], [["returns", "15"]])

    def test_a_loop_takes_nothing_for_a_firing_that_fails_its_predicate(self):
        """Some kernels refuse so much storage to a thread that has another tracer's, and say so."""
        with Running("dtrace", "-qn", GO + "syscall::getppid:entry /pid == $target/ { self->x++; }",
                     "-c", workload("calls", 1, 1 << 40)) as other:
            other.wait_for("go")
            result = dtrace("""syscall::getppid:entry /pid == $target/ {
                self->a = self->b = self->c = progenyof($pid) ? execname : "";
                @[self->a, self->b, self->c] = count(); }""",
                            "-xstrsize=4k", command=workload("calls", 1, 10_000))
        self.assertClean(result)
        self.assertEqual(result.rows, [["calls"] * 3 + ["10000"]])


class Itself(Case):
    @not_in_guest("it learns nothing from an older kernel")
    def test_each_of_its_own_writes_prints_one_line(self):
        result = dtrace(GO + """syscall::write:entry /pid == $pid && arg0 == 1/ {
                printf("%d bytes\\n", arg2); n++; }
            syscall::write:entry /n == 5/ { exit(0); }""")
        self.assertClean(result)
        self.assertEqual(result.rows, [["go"], ["3", "bytes"]] + [["8", "bytes"]] * 4)

    def test_all_its_own_calls_are_accounted_for(self):
        result = dtrace("""syscall::: /pid == $pid/ { printf("%s\\n", probefunc); @ = count(); }
                           tick-100ms /++ticks == 3/ { exit(0); }""")
        self.assertClean(result, but=LATE_TICKS)
        *calls, [count] = result.rows
        self.assertEqual(len(calls), int(count))
        self.assertIn(["write"], calls)


@not_in_guest("it takes six seconds, and learns nothing from an older kernel")
class Overload(Case):
    SCRIPT = """global n
        probe syscall.getppid { if (pid() == target()) { for (i = 0; i < 300; i++) n += i & 1 } }
        probe begin { println("go") } probe end { println(n > 0) }"""

    def test_costly_handlers_are_stopped_unless_they_are_allowed(self):
        with contextlib.ExitStack() as stack:
            target = stack.enter_context(Running(1, 1 << 40, program=workload("calls")))

            def start(*arguments):
                tracer = stack.enter_context(Running(*arguments, "-x", target.pid, "-e",
                                                     self.SCRIPT, env={"SONDE_MAX_CPU": "1"}))
                tracer.wait_for("go")
                return tracer

            allowed = [start("--max-cpu", 100, "stap"), start("stap", "-DSTP_NO_OVERLOAD")]
            result = start("stap").finish()
            self.assertRefused(result, r"handlers took \d+% of a CPU for 5 s, and the limit is 1%")
            self.assertEqual(result.rows, [["go"], ["1"]])
            for tracer in allowed:
                self.assertClean(tracer.interrupt())

    def test_a_limit_is_a_share(self):
        for limit in "0", "101", "half":
            result = sonde("--max-cpu", limit, "version")
            self.assertStatus(result, 2)
            self.assertIn("from 1 to 100", result.err)


@guest_only("it takes a CPU offline")
class Hotplug(Case):
    def set_online(self, online):
        Path("/sys/devices/system/cpu/cpu1/online").write_text(str(int(online)))

    def test_a_cpu_that_leaves_keeps_its_counts_and_is_sampled_when_it_is_back(self):
        self.addCleanup(self.set_online, True)
        script = GO + """syscall::getppid:entry /pid == $target/ { @[cpu] = count(); }
            syscall::getppid:entry /pid == $target && arg0 == 199/ { back = 1; }
            profile-97 /back && cpu == 1/ { exit(0); }"""
        with Running(100, program=workload("paced")) as target, \
                Running("dtrace", "-q", "-p", target.pid, "-n", script) as tracer:
            target.wait_for("waiting", "err")
            tracer.wait_for("go")
            for cpu in 1, 0:
                os.sched_setaffinity(target.pid, [cpu])
                target.send()
                target.wait_for("waiting", "err")
                self.set_online(cpu == 0)
            with Running("-c", 1, *workload("spin", 1, 1 << 30).split(), program="taskset"):
                result = tracer.finish()
        self.assertClean(result, but="CPU 1 has come online")
        self.assertIn("CPU 1 has come online", result.err)
        self.assertEqual(result.rows, [["go"], ["0", "100"], ["1", "100"]])
