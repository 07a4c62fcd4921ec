"""From where D traces the command of -c."""

import os

from harness import SONDE, Case, Running, dtrace, not_in_guest, workload
from harness.programs import program

CALLS = "syscall::getppid:entry /pid == $target/ { @ = count(); }"
EXECS = """proc:::exec-success /pid == $target/ { printf("%s\\n", execname); }"""


class Start(Case):
    @not_in_guest("the kernel makes no difference")
    def test_evaltime_chooses_the_first_stage(self):
        for name in "stages", "stages-static-stripped":
            for stage, calls in ("exec", 7), ("preinit", 7), ("postinit", 4), ("main", 4):
                with self.subTest(f"{name} {stage}"):
                    result = dtrace(CALLS, "-x", f"evaltime={stage}", command=program(name))
                    self.assertClean(result)
                    self.assertEqual(result.rows, [[str(calls)]])

    @not_in_guest("the kernel makes no difference")
    def test_only_evaltime_exec_sees_the_exec(self):
        self.assertEqual(dtrace(EXECS, command="true").rows, [])
        self.assertEqual(dtrace("#pragma D option evaltime=exec\n" + EXECS, command="true").rows,
                         [["true"]])
        self.assertRefused(dtrace(EXECS, "-xevaltime=exec", command="no-such-command"),
                           "no-such-command: command not found")

    @not_in_guest("the kernel makes no difference")
    def test_the_programs_own_probes_work_from_each_stage(self):
        script = "pid$target::ask:entry { @ = sum(arg0); } pid$target::main:entry { @ = sum(10); }"
        for stage, total in ("exec", 17), ("main", 14):
            result = dtrace(script, "-x", f"evaltime={stage}", command=program("stages"))
            self.assertClean(result)
            self.assertEqual(result.rows, [[str(total)]])

    def test_a_child_that_is_forked_before_main_lives(self):
        result = dtrace(CALLS, "-xevaltime=main", command=program("stages", "fork"))
        self.assertClean(result)
        self.assertEqual(result.rows, [["child", "0"], ["4"]])

    @not_in_guest("the kernel makes no difference")
    def test_a_process_that_a_shell_has_only_just_forked_is_its_program(self):
        # On one CPU, sonde often starts before the child has had a turn.
        line = (f"{workload('calls', 1, 1, 'hold')} <&0 & "
                f"{SONDE} dtrace -l -n 'pid$target:a.out:main:entry' -p $!")
        for _ in range(20):
            with Running("-c", min(os.sched_getaffinity(0)), "bash", "-c", line,
                         program="taskset") as running:
                self.assertRegex(running.wait_for(r"main entry").string, r" calls +main entry")
