"""USDT probes: every site, its semaphore and its operands; and the probes of real runtimes."""

import contextlib
import glob
import shutil
import signal

from harness import Case, Running, dtrace, guest_only, not_emulated, not_in_guest, stap, x86_64_only
from harness.programs import PROGRAMS, private_copy, program

GO = 'BEGIN { printf("go\\n"); } '
ITEMS = [0, -1, 2, -3, 4, -5, 6, -7, 8, -9]
RUBY = "def work; end; 5.times { work }"
PHP = "<?php function work() {} for ($i = 0; $i < 5; $i++) work();"
COUNT_PHP = ':::function-entry /copyinstr(arg0) == "work"/ { @ = count(); }'


class Marks(Case):
    def test_every_site_fires_with_its_own_semaphore(self):
        result = dtrace("sample$target:::next-item { @[arg0, arg1] = count(); }",
                        command=program("marks"), stdin="\n")
        self.assertClean(result)
        self.assertIn("semaphores 1 1 1", result.out)
        self.assertCountEqual(result.rows[2:], [[str(base), str(item), "1"]
                                                for base in (100, 200, 300) for item in ITEMS])

    def test_semaphores_fall_when_sonde_is_killed(self):
        with Running(program=PROGRAMS / "marks") as target:
            target.wait_for("ready")
            with Running("dtrace", "-qp", target.pid, "-n", GO + "sample$target::: {}") as tracer:
                tracer.wait_for("go")
                target.send()
                self.assertEqual(target.wait_for("semaphores (.*)\n")[1], "1 1 1")
                tracer.interrupt(signal.SIGKILL)
            target.send()
            self.assertEqual(target.wait_for("semaphores (.*)\n")[1], "0 0 0")

    @x86_64_only
    def test_operand_forms(self):
        arguments = ", ".join(f"arg{i}" for i in range(10))
        result = dtrace(f'sample$target:::forms {{ printf("{"%d " * 10}\\n", {arguments}); }}',
                        command=program("marks"), stdin="\n")
        self.assertClean(result)
        self.assertIn("19 240 -4077 4294963219 -4077 -7 -3 -5 -3 65531".split(), result.rows)

    @x86_64_only
    def test_an_operand_that_cannot_be_read_is_refused_only_if_it_is_used(self):
        options = {"command": program("marks"), "stdin": "\n"}
        self.assertRefused(dtrace("sample$target:::odd { trace(arg1); }", **options), "8f@%xmm0")
        self.assertIn(["3"], dtrace("sample$target:::odd { @ = sum(arg0); }", **options).rows)

    def test_a_string_in_an_untouched_page_is_brought_in(self):
        result = dtrace('sample$target:::text { printf("<%s>\\n", copyinstr(arg0)); }',
                        command=program("marks"), stdin="\n")
        self.assertClean(result)
        self.assertIn("<never touched>", result.out)

    def test_systemtap_names_marks_as_the_file_does(self):
        result = stap("""global n
            probe process.provider("sample").mark("next*") { n[$$name, $arg1] += $arg2 }
            probe end { foreach ([name, i+] in n) printf("%s %d %d\\n", name, i, n[name, i]) }
            """, command=program("marks"), stdin="\n")
        self.assertClean(result)
        self.assertEqual(result.rows[2:], [["next__item", f"{i}00", "-5"] for i in (1, 2, 3)])

    def test_a_wildcard_covers_running_processes_and_with_z_later_ones(self):
        running, later = private_copy(self, "marks"), shutil.copy(PROGRAMS / "marks",
                                                                  self.folder / "marks-later")
        with Running(program=running) as first:
            first.wait_for("ready")
            with Running("dtrace", "-Zqn",
                         GO + "sample*:::next-item { @[probemod] = count(); }") as tracer:
                tracer.wait_for("go")
                with Running(program=later) as second:
                    tracer.wait_for("had started to run .*marks-later before sonde could", "err")
                    for process in first, second:
                        process.send()
                        process.wait_for("semaphores 1 1 1")
                result = tracer.interrupt()
        self.assertClean(result, but="had started to run")
        self.assertEqual(result.rows[1:], [["marks", "30"], ["marks-later", "30"]])

    @not_in_guest("the kernel makes no difference")
    def test_clauses_for_every_process_and_for_one_share_a_firing(self):
        copy = private_copy(self, "marks")
        with Running(program=copy) as one, Running(program=copy) as other:
            one.wait_for("ready"), other.wait_for("ready")
            with Running("dtrace", "-qn", GO + f"""
                    sample*:::text {{ this->order = 1; }}
                    sample{one.pid}:::text {{ this->order = 10 * this->order + 2; }}
                    sample*:::text {{ @[pid] = sum(10 * this->order + 3); }}""") as tracer:
                tracer.wait_for("go")
                for process in one, other:
                    process.send()
                    process.wait_for("semaphores")
                result = tracer.interrupt()
        self.assertClean(result)
        self.assertEqual(result.rows[1:], [[str(other.pid), "13"], [str(one.pid), "123"]])

    def test_a_wildcard_in_the_pid_picks_processes_as_they_come(self):
        def start(parity):
            while True:
                process = stack.enter_context(Running(program=copy))
                process.wait_for("ready")
                if process.pid % 2 == parity:
                    return process
                process.finish()

        copy = private_copy(self, "marks")
        with contextlib.ExitStack() as stack:
            odd, even = start(1), start(0)
            tracer = stack.enter_context(Running(
                "dtrace", "-qn", GO + "sample*[02468]:::next-item { @[probeprov] = count(); }"))
            tracer.wait_for("go")
            later_odd, later_even = start(1), start(0)
            while later_even.send() or later_even.wait_for(r"semaphores (.*)\n")[1] != "1 1 1":
                pass
            for process, semaphores in (odd, "0 0 0"), (even, "1 1 1"), (later_odd, "0 0 0"):
                process.send()
                self.assertEqual(process.wait_for("semaphores (.*)\n")[1], semaphores)
            later_even.send()
            later_even.wait_for("semaphores")
            result = tracer.interrupt()
        self.assertClean(result, but="had started to run")
        counts = dict(result.rows[1:])
        self.assertEqual(counts.pop(f"sample{even.pid}"), "30")
        # The attaching may have fallen in the middle of one of its rounds.
        self.assertGreaterEqual(int(counts.pop(f"sample{later_even.pid}")), 30)
        self.assertEqual(counts, {})

    @guest_only("it needs a thread of the kernel as process 2")
    def test_the_digits_after_a_wildcard_need_not_name_a_program(self):
        self.assertPrints(dtrace("sample*2:::text {} BEGIN { exit(0); }", "-Z"), "\n")


class Runtimes(Case):
    @not_in_guest("an older kernel makes no difference")
    @x86_64_only
    def test_php_fires_only_with_its_variable(self):
        command = f"php -n {self.write('work.php', PHP)}"
        result = dtrace("php$target" + COUNT_PHP, command=command, env={"USE_ZEND_DTRACE": "1"})
        self.assertClean(result)
        self.assertEqual(result.rows, [["5"]])
        result = dtrace("php$target" + COUNT_PHP, command=command)
        self.assertEqual(result.rows, [])
        self.assertRegex(result.err, "never fired; .*USE_ZEND_DTRACE=1")

    @not_in_guest("an older kernel makes no difference")
    def test_ruby_fires_only_under_a_tracepoint(self):
        script = 'ruby$target:::method-entry /copyinstr(arg1) == "work"/ { @ = count(); }'
        enabled = self.write("on.rb", "TracePoint.new(:call) {}.enable; " + RUBY)
        result = dtrace(script, command=f"ruby --disable-gems {enabled}")
        self.assertClean(result)
        self.assertEqual(result.rows, [["5"]])
        result = dtrace(script, command=f"ruby --disable-gems {self.write('off.rb', RUBY)}")
        self.assertEqual(result.rows, [])
        self.assertRegex(result.err, "never fired; .*TracePoint")

    @not_in_guest("an older kernel makes no difference")
    def test_python_is_not_silent_about_the_calls_that_it_hides(self):
        script = 'python$target:::function-entry /copyinstr(arg1) == "work"/ { @ = count(); }'
        result = dtrace(script, command="/usr/bin/python3 -c 'def work(): pass\nwork()'")
        self.assertTrue(result.rows == [["1"]] or "Python 3.11" in result.err, result)

    @guest_only("it probes every PHP of the system")
    @x86_64_only
    def test_an_installed_runtime_is_traced_from_its_first_call(self):
        with Running("dtrace", "-Zqn", GO + "php*" + COUNT_PHP) as tracer:
            tracer.wait_for("go")
            with Running("-n", self.write("work.php", PHP), program="php",
                         env={"USE_ZEND_DTRACE": "1"}) as php:
                self.assertClean(php.finish())
            result = tracer.interrupt()
        self.assertClean(result)
        self.assertEqual(result.rows, [["go"], ["5"]])

    @not_emulated("making a database takes minutes under emulation")
    def test_postgresql_names_its_queries(self):
        tools = max(glob.glob("/usr/lib/postgresql/*/bin"))
        as_owner = "setpriv --reuid=postgres --regid=postgres --clear-groups"
        shutil.chown(self.folder, "postgres")
        with Running("-c", f"{as_owner} {tools}/initdb --no-sync --locale=C {self.folder}/data",
                     program="sh", cwd=self.folder) as setup:
            self.assertStatus(setup.finish(), 0)
        result = dtrace("""postgresql$target:::query-start { @[copyinstr(arg0)] = count(); }
                           END { printa("\\n%@d %s", @); }""", "-Z", cwd=self.folder,
                        command=f"{as_owner} {tools}/postgres --single -F -D data postgres",
                        stdin="select 1;\n" * 3 + "select 2;\n")
        self.assertStatus(result, 0)
        self.assertEqual(result.rows[-2:], [["1", "select", "2;"], ["3", "select", "1;"]])
