"""The pid provider counts exactly, whatever the program is made of, and does it no harm."""

import platform
import re
import signal
from pathlib import Path

from harness import Case, Running, SONDE, dtrace, not_emulated, not_in_guest, sonde, x86_64_only
from harness.leftovers import await_true, code_of
from harness.programs import PROGRAMS, program

COUNT = "{ @[probefunc, probename] = count(); }"


class Functions(Case):
    def assertRows(self, result, *rows):
        self.assertClean(result)
        self.assertCountEqual(result.rows, [row.split() for row in rows])

    def test_every_thread_is_counted_in_every_kind_of_binary(self):
        script = """pid$target:a.out:add:entry { @calls[arg0] = sum(arg1); }
                    pid$target:a.out:add:return { @results = sum(arg1); }"""
        for name in "functions", "functions-fixed", "functions-static", "functions-stripped":
            with self.subTest(name):
                result = dtrace(script, command=program(name, "add", 100, 3))
                self.assertRows(result, "0 4950", "1 4950", "2 4950", "15150")

    def test_probes_attach_singly_where_there_are_no_batches(self):
        result = dtrace("pid$target::add:entry, pid$target::add:return" + COUNT,
                        command=program("functions", "add", 100, 3), env={"SONDE_WITHOUT": "batch"})
        self.assertRows(result, "add entry 300", "add return 300")

    def test_arguments_on_the_stack_and_typed_results(self):
        result = dtrace("""
            pid$target::nine:entry { printf("%d %d %d %d\\n", arg0, arg5, arg6, arg7); }
            pid$target::negate:return { printf("%s %d\\n", probemod, (int)arg1); }""",
                        command=program("functions", "once", 1))
        self.assertRows(result, "functions -11", "1 6 7 8")

    @not_in_guest("the kernel makes no difference")
    def test_a_this_variable_that_only_the_entry_assigns_is_kept_for_the_return(self):
        result = dtrace("""
            pid$target::add:entry { this->thread = arg0; this->name = probename; this->n = 1; }
            pid$target::add:return { @[this->thread, this->name] = count(); }
            pid$target::add:entry, pid$target::add:return { @firings = sum(this->n); }
            """, command=program("functions", "add", 100, 2))
        self.assertClean(result, but="this->(thread|name) is assigned at an entry")
        self.assertEqual(result.rows, [["0", "entry", "100"], ["1", "entry", "100"], ["200"]])

    def test_the_target_is_held_and_its_children_are_not_it(self):
        result = dtrace("pid$target::add:entry, pid$target::add:return" + COUNT,
                        command=program("functions", "fork", 10))
        self.assertRows(result, "add entry 1", "add return 1")

    def test_two_running_processes_are_told_apart(self):
        with Running("serve", 10, program=PROGRAMS / "functions") as one, \
                Running("serve", 25, program=PROGRAMS / "functions") as other:
            one.wait_for("ready"), other.wait_for("ready")
            script = f"""BEGIN {{ printf("go\\n"); }}
                pid{one.pid}::add:return, pid{other.pid}::add:return
                {{ @[probeprov] = count(); }}"""
            with Running("dtrace", "-qn", script) as tracer:
                tracer.wait_for("go")
                for process in one, other:
                    process.send()
                    process.wait_for("served")
                self.assertRows(tracer.interrupt(), "go", f"pid{one.pid} 20", f"pid{other.pid} 50")

    def test_ifuncs_and_functions_that_moved_into_libc(self):
        script = "pid$target::memcmp:entry /arg2 == 37/" + COUNT
        for name in "functions", "functions-static":
            with self.subTest(name):
                self.assertRows(dtrace(script, command=program(name, "compare", 1000)),
                                "memcmp entry 1000")
        result = dtrace("pid$target:libpthread:pthread_create:entry" + COUNT,
                        command=program("functions", "add", 1, 4))
        self.assertRows(result, "pthread_create entry 4")

    @x86_64_only
    @not_in_guest("an older kernel makes no difference")
    def test_offsets_are_those_of_instructions(self):
        result = dtrace("pid$target::start_loop: { @[probename] = count(); }",
                        command=program("starts"))
        self.assertClean(result)
        self.assertCountEqual([row for row in result.rows if len(row) == 2], [
            ["entry", "10"], ["0", "10"], ["5", "30"], ["7", "30"], ["9", "10"], ["return", "10"]])
        self.assertRefused(dtrace("pid$target::start_loop:3 {}", command=program("starts")),
                           "no instruction of start_loop starts at offset 0x3")

    @not_in_guest("an older kernel makes no difference")
    def test_a_missing_function_is_explained(self):
        self.assertRefused(dtrace("pid$target::negat:entry {}", command=program("functions")),
                           "did you mean negate")
        self.assertRefused(dtrace("pid$target:a.out:add_often:entry {}",
                                  command=program("functions-stripped")), "is stripped")

    @not_in_guest("an older kernel makes no difference")
    def test_no_return_of_a_deep_recursion_is_lost(self):
        script = "pid$target::descend:return, pid$target::p?ng:return" + COUNT
        self.assertRows(dtrace(script, command=program("functions", "descend", 199)),
                        "descend return 200")
        self.assertRows(dtrace(script, command=program("functions", "ping", 199)),
                        "ping return 100", "pong return 100")

    def test_returns_beyond_the_kernels_depth_are_reported(self):
        script, command = "pid$target::wander:return" + COUNT, program("functions", "wander", 99)
        result = dtrace(script, command=command)
        self.assertEqual(result.rows, [["wander", "return", "64"]])
        self.assertRegex(result.err, "deeper ones are missed")
        self.assertRows(dtrace(script, command=command, env={"SONDE_WITHOUT": "uretprobe"}),
                        "wander return 100")

    @not_in_guest("an older kernel makes no difference")
    def test_exceptions_pass_through_return_probes(self):
        result = dtrace("pid$target:a.out:geometry*:entry, pid$target:a.out:geometry*:return"
                        + COUNT, command=program("classes"))
        self.assertRows(result, "caught 5", "geometry::check entry 10", "geometry::check return 5",
                        "geometry::Square::area entry 10", "geometry::Square::area return 5")

    @not_in_guest("an older kernel makes no difference")
    def test_an_exception_passes_through_the_c_library(self):
        result = dtrace("pid$target:libc:pthread_once:return {}", command=program("classes"))
        self.assertRows(result, "caught 5")

    @not_in_guest("an older kernel makes no difference")
    def test_setjmp_still_returns_twice(self):
        result = dtrace("pid$target:libc:*setjmp*:return, pid$target:libc:*longjmp*:return {}",
                        "-Z", command=program("functions", "jump", 3))
        self.assertRows(result, "jumped 3")

    @not_in_guest("an older kernel makes no difference")
    def test_go_grows_its_stacks_unharmed(self):
        result = dtrace("""pid$target::main.grow:entry { @["entry"] = count(); @a = sum(arg0); }
            pid$target::main.grow:return { @["return"] = count(); @r = sum(arg1); }""",
                        command=program("grow"))
        self.assertRows(result, "sum 999000", "entry 1000", "return 1000", "499500", "999000")

    @not_emulated("a kernel without batches takes minutes to remove thousands of probes")
    def test_programs_survive_a_probe_on_every_return(self):
        for name, module, printed in ("grow", "a.out", "sum 999000"), ("classes", "", "caught 5"):
            with self.subTest(name):
                result = dtrace(f"pid$target:{module}::return {{}}", command=program(name))
                self.assertClean(result, but="is left out|user probes fire")
                self.assertEqual(result.out.strip(), printed)

    def test_a_library_is_probed_from_its_constructor_on(self):
        command = program("functions", "load", 5, PROGRAMS / "libplugin.so")
        result = dtrace("""pid$target:libplugin:plugin_*:entry { @[probemod, probefunc] = count(); }
            pid$target::plugin_step:return /probefunc == "plugin_step"/ { @results = sum(arg1); }
            plugin$target:::work { @marks[probename, copyinstr(arg1)] = sum(arg0); }""",
                        "-Z", command=command)
        self.assertRows(result, "libplugin.so plugin_work 5", "libplugin.so plugin_step 6", "116",
                        "work loaded late 10")
        self.assertRefused(dtrace("pid$target:libplugin::entry {}", command=command), "add -Z")

    def test_the_program_behind_a_wrapper_is_probed(self):
        wrapper = self.write("wrapper", f"exec {program('functions', 'add', 10, 2)}\n")
        result = dtrace("pid$target:functions:add:entry" + COUNT, "-Z", command=f"sh {wrapper}")
        self.assertRows(result, "add entry 20")

    @not_emulated("emulation is too slow to reach the rate")
    def test_a_hot_function_draws_a_notice(self):
        with Running("dtrace", "-qn", "pid$target:a.out:add:entry { @ = count(); }",
                     "-c", program("functions", "add", 1 << 40, 1)) as tracer:
            tracer.wait_for(r"user probes fire \d+ times a second, .* \d+% of a CPU", "err")


class Namespaces(Case):
    def trace_served(self, target, pid, key):
        """Returns the rows of a target's ten calls of add."""
        with Running("dtrace", "-q", "-p", pid, "-n", f"""BEGIN {{ printf("go\\n"); }}
                     pid$target::add:entry {{ @[{key}] = count(); }}""") as tracer:
            tracer.wait_for("go")
            target.send()
            target.finish()
            result = tracer.finish()
        self.assertClean(result)
        return result.rows[1:]

    def test_sonde_and_its_target_in_a_new_pid_namespace(self):
        with Running("--pid", "--fork", "--mount-proc", SONDE, "dtrace", "-qn",
                     "pid$target::add:entry { @[pid] = count(); }",
                     "-c", program("functions", "serve", 5), program="unshare") as tracer:
            pid = tracer.wait_for(r"ready (\d+)")[1]
            tracer.send()
            result = tracer.finish()
        self.assertClean(result)
        self.assertEqual(result.rows[-1], [pid, "10"])

    def test_a_target_two_pid_namespaces_below_has_the_id_that_sonde_sees(self):
        nest = ["unshare", "--pid", "--fork"] * 2
        with Running(*nest[1:], PROGRAMS / "functions", "serve", 5, program=nest[0]) as target:
            target.wait_for("ready 1$")
            pid = target.pid
            for _ in range(2):
                pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
            self.assertEqual(self.trace_served(target, pid, "pid"), [[str(pid), "10"]])

    def test_a_binary_that_only_the_target_can_see(self):
        hidden = self.folder / "hidden"
        steps = (f"mount -t tmpfs none {self.folder} && cp {PROGRAMS}/functions {hidden} && "
                 f"exec {hidden} serve 5")
        with Running("--mount", "sh", "-c", steps, program="unshare") as target:
            target.wait_for("ready")
            self.assertFalse(hidden.exists())
            self.assertEqual(self.trace_served(target, target.pid, "probemod"), [["hidden", "10"]])


# Without batches the kernel takes over a minute to remove 2,000 probes, one by one.
HAS_BATCHES = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 10)


class ManyProbes(Case):
    def trace(self, pattern, number):
        """Returns the rows printed. The program's code must be as it was once sonde has gone."""
        with Running(program=PROGRAMS / "many") as target:
            target.wait_for("ready")
            before = code_of(target)
            script = f"""BEGIN {{ printf("go\\n"); }}
                pid$target:a.out:{pattern}:entry {{ @[probefunc] = count(); }}"""
            with Running("dtrace", "-q", "-p", target.pid, "-n", script) as tracer:
                tracer.wait_for("go")
                self.assertNotEqual(code_of(target), before)
                target.send()
                target.wait_for("called")
                result = tracer.interrupt(number)
            if "is removing the last" in result.err:
                await_true(lambda: code_of(target) == before)
            self.assertEqual(code_of(target), before)
        return result.rows[1:]

    def test_two_thousand_functions(self):
        pattern, end = ("f_*", 3000) if HAS_BATCHES else ("f_10??", 1100)
        self.assertEqual(self.trace(pattern, signal.SIGINT),
                         [[f"f_{number}", "1"] for number in range(1000, end)])

    def test_nothing_is_left_after_sigkill(self):
        self.assertEqual(self.trace("f_*" if HAS_BATCHES else "f_100?", signal.SIGKILL), [])


@x86_64_only
class MovedProbes(Case):
    """The starts program reports where the breakpoint in each of its functions is."""

    def run_starts(self, clause, probes="pid$target::start_*:entry", **options):
        result = dtrace(probes + clause, command=program("starts"), **options)
        self.assertClean(result)
        own = [row for row in result.rows if not row[0].startswith("start_")]
        self.assertEqual([row[:2] for row in own],
                         [row[:2] for row in sonde(program=PROGRAMS / "starts").rows])
        return {row[0]: int(row[2]) for row in own}, [row for row in result.rows if row not in own]

    def test_counts_and_arguments_are_those_of_an_unmoved_probe(self):
        clause = "{ @[probefunc, arg0, arg2, arg3, arg6] = count(); }"
        places, moved = self.run_starts(clause)
        unmoved_places, unmoved = self.run_starts(clause, env={"SONDE_WITHOUT": "move"})
        self.assertEqual(moved, unmoved)
        self.assertCountEqual(moved, [[f"start_{name}", str(i), "30", "4", "70", "1"]
                                      for name in places for i in range(10)])
        stuck = {"loop": 0, "store": 0, "shared": 0, "lock": 6, "vector": 8}
        self.assertLessEqual(places.items(), {
            "shuffle": 20, "clobber": 4, "branch": 7, "sharer": 3, **stuck}.items())
        self.assertLessEqual(unmoved_places.items(), {
            "shuffle": 0, "clobber": 0, "branch": 0, "sharer": 0, **stuck}.items())

    def test_a_probe_stays_before_an_argument_that_it_reads_is_lost(self):
        places, rows = self.run_starts("{ @[probefunc] = sum(arg1); }")
        self.assertEqual((places["clobber"], places["shuffle"]), (0, 20))
        self.assertEqual({row[1] for row in rows}, {"200"})

    def test_a_probe_that_reads_registers_stays(self):
        places, rows = self.run_starts("{ @[probefunc] = sum(uregs[R_RDX]); }")
        self.assertEqual(places["shuffle"], 0)
        self.assertEqual({row[1] for row in rows}, {"300"})

    def test_a_return_probe_moves_only_while_the_stack_pointer_stays(self):
        places, rows = self.run_starts(
            "{ @[probefunc] = count(); }", "pid$target::start_*:entry, pid$target::start_*:return")
        self.assertEqual((places["shuffle"], places["branch"]), (0, 7))
        self.assertEqual({row[1] for row in rows}, {"20"})
