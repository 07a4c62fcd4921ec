"""Pages and folded stacks of real runs."""

import re
import subprocess

from harness import (BUILD, SONDE, Running, may_have_events_hidden, not_emulated, not_in_guest,
                     sonde, workload)
from harness.browser import Browser
from harness.exports import ExportCase, pipeline
from harness.traces import only

CHAINS, LOCKS, TOUR = (BUILD / "tests/workloads" / name for name in ("chains", "locks", "tour"))
host_only = not_in_guest("it learns nothing from an older kernel")
ASLEEP = "sleeper;.*;usleep;.*;do_nanosleep;"
HOSTILE = "</script><img src=x>\udcff"
SHOWN = r"</script><img src=x>\xff"


@host_only
class Exports(ExportCase):
    def record(self, *arguments):
        result = sonde("record", "-g", "-o", self.folder / "trace", *arguments, cwd=self.folder)
        self.assertClean(result, but="wrote|firings missed|stacks cut short")
        return self.folder / "trace"

    def test_the_stacks_of_calls(self):
        stacks = self.folded("--graph", "syscalls", self.record(CHAINS, "plain", 5))
        found = {stack: count for stack, count in stacks.items() if stack.endswith(";getppid")}
        self.assertEqual(list(found.values()), [5])
        self.assertRegex(*found, r"^chains;_start;.*;main;a;b;c;\w*getppid;getppid$")

    @may_have_events_hidden
    def test_the_stacks_of_waits_add_up_to_the_time_waited(self):
        trace = self.record(TOUR, self.folder)
        stacks, stats = self.folded(trace), self.stats(trace)
        self.assertEqual(sum(stacks.values()), sum(row["time_ns"] for row in stats["waits"]))
        self.assertEqual([ns for stack, ns in stacks.items() if re.match(ASLEEP, stack)],
                         [only(stats["waits"], name="sleeper", reason="timer")["time_ns"]])

    def test_a_script_s_stacks_are_a_flame_graph(self):
        command = workload("chains", "plain", 7)
        for arguments in (
                ["dtrace", "-qn", "syscall::getppid:entry /pid == $target/"
                                  " { @s[execname, ustack()] = count(); }"],
                ["stap", "-e", "global s probe syscall.getppid"
                               " { if (pid() == target()) s[execname(), ubacktrace()]++ }"]):
            page = self.page(*arguments, "-c", command)
            stacks = page.stacks(page.one("flame")["title"])
            self.assertEqual([count for stack, count in stacks.items()
                              if stack.startswith("chains;") and stack.endswith(";a;b;c")], [7])

    def test_a_command_s_stats(self):
        page = self.page("stats", "--", CHAINS, "plain", 9)
        self.assertHas(only(page.rows(key="syscalls"), name="getppid"), calls=9)

    def test_a_command_s_locks(self):
        page = self.page("lock", "-Y", "pthread-mutex", "--", LOCKS, "turns", 3, 1)
        row = only(page.rows(key="locks"), name="locks`account")
        self.assertHas(row, contended=3, owner="holder")
        self.assertEqual([ns for stack, ns in page.stacks("Waiting for locks").items()
                          if stack.startswith("locks`account;") and stack.endswith("`want")],
                         [row["wait_total"]])

    @not_emulated("a browser is too slow under emulation")
    def test_names_of_files_and_functions_stay_text(self):
        program = self.folder / "chains"
        subprocess.run(["objcopy", "--redefine-sym", f"b={HOSTILE.replace(' ', '/')}",
                        CHAINS, program], check=True)
        (self.folder / "<").mkdir()
        self.page("export", self.record("sh", "-c", 'echo >"$1"; exec ./chains plain 500', "sh",
                                        HOSTILE))
        with Browser() as browser:
            browser.open(self.html)
            self.assertIn(SHOWN, browser.texts("td", "Files"))
            browser.evaluate("""{ const choice = document.querySelector('[aria-label=Graph]');
                choice.value = 'System calls'; choice.dispatchEvent(new Event('change')); }""")
            self.assertIn(SHOWN.replace(" ", "/"), browser.texts(".flame div"))
            self.assertEqual(browser.evaluate("document.querySelectorAll('img, script').length"), 2)
            self.assertEqual(browser.incidents, [])

    def test_a_full_disk_keeps_the_old_file(self):
        script = """mount -t tmpfs -o size=16k none "$1" && cd "$1" && echo old >page.html &&
                    "$2" export --html page.html "$3"; echo $? $(ls -A) $(cat page.html)"""
        (self.folder / "small").mkdir()
        with Running("-m", "sh", "-c", script, "sh", self.folder / "small", SONDE,
                     self.trace(pipeline()), program="unshare") as running:
            result = running.finish()
        self.assertEqual(result.out, "1 page.html old\n")
        self.assertIn("cannot write page.html: No space left", result.err)
