"""A script gives on a recording what it gives live."""

import re
import shlex
import shutil

from harness import Running, dtrace, may_have_events_hidden, not_in_guest, sonde, stap, workload
from harness.replays import RECORDED, ReplayCase

NOT_THE_KERNEL = "it asks nothing of a kernel that the other tests do not"
MARK = "syscall::getppid:entry /pid == $target/"
OPENS = """
    syscall::openat:entry /progenyof($target)/ { self->path = arg1; }
    syscall::openat:return /self->path/ {
        @[execname, copyinstr(self->path), curpsinfo->pr_psargs, uid] = count();
        self->path = 0;
    }"""


class Replay(ReplayCase):
    def replay(self, run, script, trace, *flags):
        result = run(script, "--from", trace, *flags, privileged=False)
        self.assertClean(result)
        return result

    def record_for(self, run, script, command):
        words = ("dtrace", "-qn", script) if run is dtrace else ("stap", "-e", script)
        return self.record("--for", *words, command=command)

    def assertAgrees(self, run, script, command):
        """Returns the output."""
        live = run(script, command=command)
        self.assertClean(live)
        self.assertEqual(self.replay(run, script, self.record_for(run, script, command)).out,
                         live.out)
        return live.out

    def test_strings_and_kernel_memory(self):
        out = self.assertAgrees(dtrace, OPENS, "cat /dev/null /dev/null")
        self.assertRegex(out, r"cat +/dev/null +cat /dev/null /dev/null +0 +2\n")

    @not_in_guest(NOT_THE_KERNEL)
    def test_every_system_call_with_its_arguments(self):
        out = self.assertAgrees(stap, """
            probe syscall.* { if (pid() == target()) println(name, " ", @choose_defined($fd, 0)) }
            probe syscall.openat.return {
                if (pid() == target()) println(user_string($filename), retstr)
            }
            """, "cat /dev/null")
        self.assertIn("\n/dev/null3\n", out)

    def test_derived_probes_and_a_read_of_many_bytes(self):
        out = self.assertAgrees(dtrace, """
            proc:::lwp-create /pid == $target/ { @[args[1]->pr_fname] = count(); }
            syscall::write:entry /pid == $target/ { tracemem(copyin(arg1 + 300, 600), 600); }
            """, "sh -c 'cat /dev/null; printf %900d 7 > /dev/null'")
        self.assertRegex(out, r"20 37 +7\n(.|\n)* sh +1\n")

    @not_in_guest(NOT_THE_KERNEL)
    def test_a_fault_is_replayed_as_a_fault(self):
        script = MARK + ' { trace(copyinstr(arg0 + 8)); } ERROR { @ = count(); }'
        trace = self.record_for(dtrace, script, workload("calls", 1, 3))
        result = dtrace(script, "--from", trace, privileged=False)
        self.assertEqual((result.rows, result.err.count("invalid address")), ([["3"]], 3), result)

    @not_in_guest(NOT_THE_KERNEL)
    def test_only_the_firings_that_do_something_are_recorded(self):
        script = """syscall:::entry /pid == $target && probefunc == "getppid" && rand() % 2/ {
            @ = count();
        }"""
        trace = self.record_for(dtrace, script, workload("calls", 1, 1000))
        events = [row[0] for row in sonde("dump", trace).rows if "sonde_" not in row[0]]
        self.assertEqual(set(events), {"syscall.vmlinux:getppid:entry"})
        self.assertEqual(self.replay(dtrace, script, trace).rows, [[str(len(events))]])
        self.assertTrue(300 < len(events) < 700)

    @not_in_guest(NOT_THE_KERNEL)
    def test_an_exit_ends_the_recording_and_is_in_it(self):
        script = MARK + """ { printf("%d\\n", arg0); n++; }
            syscall::getppid:entry /n == 3/ { exit(0); }"""
        with Running("record", "-o", self.folder / "t", "--for", "dtrace", "-qn", script, "--",
                     *shlex.split(workload("calls", 1, 9, "hold"))) as running:
            running.wait_for("the script has ended", "err")
            self.assertStatus(running.finish(), 0)
        self.assertEqual(self.replay(dtrace, script, self.folder / "t").out, "0\n1\n2\n\n")

    @not_in_guest(NOT_THE_KERNEL)
    def test_another_script_runs_only_on_what_was_kept(self):
        trace = self.record_for(dtrace, OPENS, "cat /dev/null /dev/null")
        report = OPENS.replace("execname, copyinstr(self->path), curpsinfo->pr_psargs, uid",
                               "basename(copyinstr(self->path))")
        self.assertIn(["null", "2"], self.replay(dtrace, report, trace).rows)
        for script, lack in [(OPENS.replace("uid", "gid"), "the gid"),
                             (OPENS.replace("copyinstr(self->path)", "copyinstr(self->path + 1)"),
                              "the string"),
                             (OPENS.replace("progenyof($target)", "1"), "tests of another script"),
                             ("syscall::openat:return { @ = count(); }", "tests of another script"),
                             ("syscall::close:entry { @ = count(); }",
                              "no events of syscall::close:entry")]:
            with self.subTest(lack):
                self.assertRefused(dtrace(script, "--from", trace), lack)

    @not_in_guest(NOT_THE_KERNEL)
    def test_text_from_beside_a_script_makes_it_another_script(self):
        count = "global n probe syscall.getppid { if (wanted(long_arg(1))) n++ }"
        wanted = "function wanted(n) { return pid() == target() && n < %d }"
        mark = "syscall::getppid:entry /pid == $target && arg0 < most/ { @ = count(); }"
        most = "inline int most = %d;"
        for words, name, text in [(["stap", "-e", count, "-E"], None, wanted),
                                  (["stap", "-e", count, "-I", self.folder], "a.stp", wanted),
                                  (["dtrace", "-qn", mark, "-L", self.folder], "a.d", most),
                                  (["dtrace", "-Cqn", mark], None, "-Dmost=%d")]:
            def keeping(limit):
                return words if name and self.write(name, text % limit) else [*words, text % limit]

            with self.subTest(words[-2:]):
                trace = self.record("--for", *keeping(3), command=workload("calls", 1, 10))
                self.assertRegex(sonde(*keeping(3), "--from", trace).out, r"^\s*(n=)?3\s*$")
                self.assertRefused(sonde(*keeping(5), "--from", trace), "tests of another script")

    @not_in_guest(NOT_THE_KERNEL)
    def test_lines_from_two_cpus_come_in_event_order(self):
        script = MARK + ' { printf("%d\\n", arg0); }'
        result = self.replay(dtrace, script,
                             self.record_for(dtrace, script, workload("token", 10000)))
        self.assertTrue([int(row[0]) for row in result.rows] == list(range(10000)), result)

    @not_in_guest(NOT_THE_KERNEL)
    def test_what_was_lost_and_what_is_replayed_add_up(self):
        script = MARK + " { @ = count(); }"
        trace = self.record("-b", "4k", "--for", "dtrace", "-qn", script,
                            command=workload("calls", 4, 20000), but=f"{RECORDED}|events lost")
        result = dtrace(script, "--from", trace)
        self.assertEqual(result.lost("events were lost"), self.recorded.lost("events lost"))
        self.assertEqual(int(result.out) + result.lost("events were lost"), 80000)

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_rest_of_the_recorders_ledger_is_replayed(self):
        script = "syscall::write:entry /pid == $target/ { trace(copyinstr(arg1)); exit(0); }"
        flags = "-x", "strsize=8"
        trace = self.record("--for", "dtrace", *flags, "-qn", script,
                            command="/bin/echo 0123456789", but=f"{RECORDED}|cut|has ended")
        result = dtrace(script, *flags, "--from", trace)
        self.assertEqual((result.rows, result.lost("cut")), ([["0123456"]], 1), result)

    @not_in_guest("emulation makes reading the symbols of two recordings slow")
    def test_stacks_have_names_once_their_program_is_gone(self):
        copy = shutil.copy(shlex.split(workload("chains"))[0], self.folder)
        script = MARK + " { @[ustack(5)] = count(); }"
        traces = [self.record_for(dtrace, script, f"{copy} plain 3"),
                  self.record("-g", command=f"{copy} plain 3")]
        (self.folder / "chains").unlink()
        for trace in traces:
            out = self.replay(dtrace, script, trace).out
            self.assertEqual(re.findall(r"chains`(\w+)", out) + out.split()[-1:],
                             ["c", "b", "a", "main", "3"])

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_kernels_symbols(self):
        script = MARK + " { @[stack(), func((uintptr_t)&`vfs_read)] = count(); }"
        out = self.assertAgrees(dtrace, script, workload("calls", 1, 2))
        self.assertRegex(out, r"vmlinux`(do_syscall_64|el0_svc)(.|\n)*vmlinux`vfs_read")

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_variables_of_a_program_that_is_gone(self):
        copy = shutil.copy(shlex.split(workload("calls"))[0], self.folder)
        main = f'probe process("{copy}").function("main")'
        script = f"""{main} {{ println(ppfunc(), $argc, user_string($argv[2])) }}
                     {main}.return {{ println($return, $argc, @var("calls")) }}"""
        trace = self.record_for(stap, script, f"{copy} 1 25")
        (self.folder / "calls").unlink()
        self.assertEqual(self.replay(stap, script, trace).out, "main325\n0325\n")

    @not_in_guest(NOT_THE_KERNEL)
    @may_have_events_hidden
    def test_the_probes_of_an_ordinary_recording(self):
        trace = self.record("--no-defaults", "-e", "pid$target:a.out:main:entry",
                            "-e", "pid$target:a.out:main:return", "-e", "syscall::getppid:entry",
                            command=workload("calls", 1, 4))
        result = self.replay(dtrace, """
            pid$target:a.out:main:entry { trace(arg0); }
            syscall::getppid:entry { trace("+"); }
            pid$target::main:return { trace(arg1); }""", trace)
        self.assertEqual(result.rows, [["3++++0"]])

    @not_in_guest(NOT_THE_KERNEL)
    def test_a_refusal_quotes_no_text_that_sonde_wrote(self):
        result = sonde("run", "page-faults", "--from", self.record(command="true"))
        self.assertRefused(result,
                           r"\Asonde: error: the trace has no events of .*--for page-faults")

    @not_in_guest(NOT_THE_KERNEL)
    def test_a_snapshot_of_a_ring(self):
        script = MARK + " { @[curpsinfo->pr_pid == pid] = max(arg0); }"
        trace = self.record("--ring", "64k", "--for", "dtrace", "-qn", script,
                            command=workload("calls", 1, 5000))
        result = dtrace(script, "--from", trace / "snapshot-1")
        self.assertEqual((result.status, result.rows), (0, [["1", "4999"]]), result)
        self.assertIn("gap", result.err)

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_line_that_a_refusal_gives_records_what_was_missing(self):
        script = self.write("who.d",
                            "#pragma D option quiet\n" + MARK + " { @[uid, $1] = count(); }")
        refused = sonde("run", "--from", self.record(command=workload("calls", 1, 1)), script, "8")
        words = shlex.split(re.search(r"sudo sonde record (.*) -- COMMAND", refused.err)[1])
        trace = self.record(*words, command=workload("calls", 2, 5))
        self.assertEqual(sonde("run", "--from", trace, script, "8").rows, [["0", "8", "10"]])
