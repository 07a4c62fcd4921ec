"""SystemTap's process probes, and the variables that DWARF describes at them."""

import re
import subprocess

from harness import (ROOT, SHARED, Case, Running, needs_shared, not_in_guest, sonde, stap)
from harness.programs import PROGRAMS, private_copy, program

SOURCE = (ROOT / "tests/workloads/user/functions.c").read_text().splitlines()
LINE = next(i + 1 for i, text in enumerate(SOURCE) if "the line after length" in text)

VARIABLES = r"""
    probe process.function("negate").return { printf("%d %d\n", $x, $return) }
    probe process.function("nine") { println($$parms) }
    probe process.function("measure@functions.c") {
        printf("%s %s %d\n", user_string($shape->name), $shape->next->name$, $factor)
        printf("%d %d\n", $shape->next->corners[1][2], @cast($shape->next, "shape")->colour)
    }
    probe process.function("twice") { printf("%s %d\n", ppfunc(), $half) }
    probe process.function("add").return { printf("%d %d\n", $calls_made, @var("calls_made")) }
    probe process.statement("measure@functions.c:LINE") { printf("length %d\n", $length) }
    """.replace("LINE", str(LINE))

PRINTED = """11 -11
a=0x1 b=0x2 c=0x3 scale=? d=0x4 e=0x5 f=0x6 g=0x7 h=0x8
triangle "square" 5
6 9
twice 5
0 1
length 10
twice 30
1 2
"""

COUNT = """global n
    probe %s { n[ppfunc()] <<< 1 }
    probe end { foreach (f+ in n) println(f, @count(n[f])) }"""


@not_in_guest("an older kernel makes no difference")
class Variables(Case):
    def test_parameters_locals_and_globals(self):
        for name in "functions", "functions-unoptimised":
            with self.subTest(name):
                result = stap(VARIABLES, command=program(name, "once", 1))
                self.assertClean(result)
                self.assertCountEqual(result.out.splitlines(), PRINTED.splitlines())

    def test_a_separate_debug_file_is_followed(self):
        path = private_copy(self, "functions")
        subprocess.run(["objcopy", "--only-keep-debug", path, path + ".debug"], check=True)
        subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={path}.debug", path],
                       check=True)
        result = stap('probe process.function("add_often") { println(pp()) }',
                      command=f"{path} add 1 1")
        self.assertClean(result)
        self.assertRegex(result.out,
                         rf'^process\("{path}"\).function\("add_often@.*functions.c:\d+"\)$')

    def test_without_dwarf_arguments_go_by_number(self):
        command = program("functions-stripped", "once", 1)
        self.assertPrints(stap('probe process.function("nine") { println(long_arg(2)) }',
                               command=command), "2\n")
        self.assertRefused(stap('probe process.function("nine") { println($b) }', command=command),
                           r"there is no \$b")

    def test_a_variable_out_of_reach_is_refused(self):
        self.assertRefused(stap('probe process.function("nine") { println($scale) }',
                                command=program("functions", "once", 1)), r"\$scale cannot be read")

    def test_members_of_a_class(self):
        result = stap("""global sum
            probe process.function("geometry::Square::area").return {
                sum += $return + $this->sides
            }
            probe end { println(sum) }""", command=program("classes"))
        self.assertPrints(result, "caught 5\n140\n")


class Processes(Case):
    def test_the_targets_children_are_traced_and_strangers_are_not(self):
        path = private_copy(self, "functions")
        with Running("stap", "-e", COUNT % f'process("{path}").function("add")',
                     "-c", f"echo go; read line; {path} fork 10") as tracer:
            tracer.wait_for("go")
            self.assertClean(sonde("add", 7, 1, program=path))
            tracer.send()
            self.assertPrints(tracer.finish(), "go\nadd31\n")

    def test_a_library_fires_only_in_the_program_that_is_named(self):
        path, plugin = private_copy(self, "functions"), private_copy(self, "libplugin.so")
        point = f'process("{path}").library("{plugin}").function("plugin_*").call'
        with Running("stap", "-e", 'probe begin { println("go") }' + COUNT % point) as tracer:
            tracer.wait_for("go")
            self.assertClean(sonde("load", 5, plugin, program=path))
            self.assertClean(sonde("load", 7, plugin, program=PROGRAMS / "functions-fixed"))
            self.assertPrints(tracer.interrupt(), "go\nplugin_step6\nplugin_work5\n")

    def test_a_pid_confines_a_probe_in_libc(self):
        with Running("serve", 1, program=PROGRAMS / "functions") as target:
            target.wait_for("ready")
            point = f'process({target.pid}).library("libpthread.so.0").function("pthread_create")'
            with Running("stap", "-e", 'probe begin { println("go") }' + COUNT % point) as tracer:
                tracer.wait_for("go")
                target.send()
                target.wait_for("served")
                self.assertPrints(tracer.interrupt(), "go\npthread_create2\n")

    @needs_shared
    def test_the_big_kernel_locks_script_runs_on_a_programs_own_lock(self):
        path = private_copy(self, "functions")
        result = sonde("run", "--map", f'lock_kernel=process("{path}").function("take_lock")',
                       "--map", f'unlock_kernel=process("{path}").function("drop_lock")',
                       "-c", f"{path} lock 20 2", SHARED / "seeds/bkl_stats.stp")
        self.assertClean(result, but="timer ticks")
        waits, holds = (re.findall(r"functions +\d+ +(\d+) +(\d+)", part)
                        for part in result.out.split("waiting")[-1].split("holder"))
        self.assertEqual([count for count, _ in waits + holds], ["20"] * 4)
        self.assertTrue(all(int(least) >= 2000 for _, least in holds), holds)
