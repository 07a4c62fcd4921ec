"""The perl provider, on the perl in $PERL or else the installed one."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import (EXAMPLES, SHARED, SONDE, Running, dtrace, needs_shared, sonde, stap,
                     not_in_guest, x86_64_only)
from harness.replays import RECORDED, ReplayCase

PERL = os.environ.get("PERL", "/usr/bin/perl")
PROGRAMS = Path(__file__).parent / "perl"
NOT_THE_KERNEL = "it asks nothing of a kernel that the other tests do not"

EVENTS = """
    perl$target:::sub-entry  { printf("enter %s\\n", copyinstr(arg0)); }
    perl$target:::sub-return { printf("leave %s\\n", copyinstr(arg0)); }"""
COUNTS = """
    perl*:::sub-entry  { @entries[copyinstr(arg0)] = count(); }
    perl*:::sub-return { @returns[copyinstr(arg0)] = count(); }
    END { printa("%s %@d %@d\\n", @entries, @returns); }"""


def call_trees(events):
    """The calls made by each outermost sub, as in "a(b c) d". Every return must match its entry."""
    trees, open_calls = {}, []
    for event, name in events:
        if event == "enter":
            open_calls.append((name, []))
            continue
        entered, callees = open_calls.pop()
        assert entered == name, f"{name} returned from a call of {entered}"
        if open_calls:
            open_calls[-1][1].append(f"{name}({' '.join(callees)})" if callees else name)
        else:
            trees[name] = " ".join(callees)
    assert not open_calls, f"never returned: {open_calls}"
    return trees


def counts(result, *names):
    table = {row[0]: (int(row[1]), int(row[2])) for row in result.rows if len(row) == 3}
    return [table.get(name) for name in names]


@x86_64_only
class Perl(ReplayCase):
    def copy_of_perl(self, name="perl"):
        """A probe on a file is in every process that runs it, so those go on a copy."""
        return shutil.copy(PERL, self.folder / name)

    def isolated(self, *arguments):
        """sonde where the only perl is a private copy, so that a wildcard reaches no other."""
        script = f"""
            for file in $(IFS=:; find $PATH /usr/bin /usr/local/bin /usr/lib/*-linux-gnu \\
                          -maxdepth 1 -type f '(' -name '*perl' -o -name '*perl[5.]*' ')' 2>&-); do
                mount --bind /dev/null "$file"
            done
            mount --bind {self.copy_of_perl()} /usr/bin/perl
            exec {shlex.join(map(str, [SONDE, *arguments]))}"""
        return Running("--mount-proc", "--pid", "--kill-child", "sh", "-ec", script,
                       program="unshare", env={"PATH": "/usr/bin:/bin"})

    def assertTimes(self, measured, output):
        """Each sub's own and total time is within 1% of the bounds that sleeps.pl printed."""
        rows = re.findall(r"^took (\w+) (\d+) (\d+) (\d+) (\d+)$", output, re.MULTILINE)
        self.assertEqual([name for name, *_ in rows], ["long", "named", "short"])
        for name, *bounds in rows:
            for got, least, most in zip(measured[name], bounds[::2], bounds[1::2]):
                self.assertTrue(0.99 * int(least) <= got <= 1.01 * int(most), (name, got, bounds))

    def test_every_way_in_and_out_of_a_sub(self):
        program = PROGRAMS / "constructs.pl"
        expected = dict(re.findall(r"^sub (case_\w+) .* # (.*)$", program.read_text(), re.M))
        result = dtrace(EVENTS, command=f"{PERL} {program}")
        self.assertClean(result)
        trees = call_trees(result.rows)
        self.maxDiff = None
        self.assertGreater(len(expected), 30)
        self.assertEqual({name: trees.get(name) for name in expected}, expected)

    def test_arguments_in_systemtap(self):
        perl = self.copy_of_perl()
        file = str(self.write("program.pl", "package Shapes;\nsub area {\n\n  1 }\n"
                                            "package main;\n"
                                            '# line 70000 "other.pl"\n'
                                            "my $f = sub { Shapes::area() }; $f->(); &CORE::lc(1)"))
        result = stap(f"""probe process("{perl}").mark("sub__*") {{
            println($$name, " ", user_string($arg1), " ", user_string($arg2), " ", $arg3, " ",
                    user_string($arg4)) }}""", command=f"{perl} {file}")
        self.assertClean(result)
        closure = ["__ANON__", "other.pl", "70000", "main"]
        area, no_statement = ["area", file, "4", "Shapes"], ["lc", "gv.c", "0", "CORE"]
        self.assertEqual(result.rows, [
            ["sub__entry", *closure], ["sub__entry", *area], ["sub__return", *area],
            ["sub__return", *closure],
            ["sub__entry", *no_statement], ["sub__return", *no_statement]])

    def test_threads_and_a_deep_die(self):
        program = self.write("threads.pl", """
            use threads;
            sub leaf {}
            sub down { $_[0] ? down($_[0] - 1) : die }
            sub work { leaf() for 1 .. 200; &{'leaf'}(); eval { down(499) } }
            $_->join for map { threads->create(\\&work) } 1 .. 3;""")
        result = dtrace(COUNTS.replace("perl*", "perl$target"), command=f"{PERL} {program}")
        self.assertClean(result)
        self.assertEqual(counts(result, "work", "leaf", "down"), [(3, 3), (603, 603), (1500, 1500)])

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_debugger_and_code_in_a_pattern(self):
        program = self.write("debugged.pl", """
            BEGIN { $^P = 1 } # every call goes through DB::sub
            package DB { sub sub { &$sub } }
            sub leaf {}
            sub outer { "a" =~ /a(?{ leaf() })/ }
            outer();""")
        result = dtrace(EVENTS, command=f"{PERL} {program}")
        self.assertClean(result)
        self.assertEqual(call_trees(result.rows), {"BEGIN": "", "sub": "outer(sub(leaf))"})

    def test_a_running_perl_and_no_other(self):
        text = "$| = 1; sub leaf {} sub waiting { print qq(in\\n); <STDIN>; leaf() } waiting()"
        with Running("-e", text, program=PERL) as traced, \
                Running("-e", text, program=PERL) as other:
            traced.wait_for("in")
            with Running("dtrace", "-q", "-p", traced.pid, "-n",
                         'BEGIN { printf("ready\\n"); }' + EVENTS) as run:
                run.wait_for("ready")
                other.finish()
                traced.finish()
                self.assertPrints(run.finish(), "ready\nenter leaf\nleave leaf\nleave waiting\n\n")

    def test_forks_under_a_wildcard(self):
        program = self.write("forks.pl", """
            sub leaf {}
            sub spawn { fork }
            sub become { exec 'true' }
            for (1 .. 3) { if (spawn()) { wait } else { leaf() for 1 .. 10; &{'become'}() } }""")
        with self.isolated("dtrace", "-Zq", "-c", f"perl {program}", "-n", COUNTS) as run:
            result = run.finish()
        self.assertClean(result)
        self.assertEqual(counts(result, "spawn", "leaf", "become"), [(3, 6), (30, 30), (3, 0)])

    @not_in_guest(NOT_THE_KERNEL)
    def test_a_perl_that_the_wildcard_misses_is_named(self):
        other = self.copy_of_perl("other")
        command = f"env {other} {self.write('wait.pl', '<STDIN>')}"
        with self.isolated("dtrace", "-Zq", "-c", command, "-n", COUNTS) as run:
            run.wait_for(f"the subs of {other} are not traced", "err")
            self.assertStatus(run.finish(), 0)

    @not_in_guest(NOT_THE_KERNEL)
    def test_a_command_that_executes_perl(self):
        program = self.write("script", "#!/usr/bin/env perl\nsub leaf {} leaf() for 1 .. 5")
        program.chmod(0o755)
        with self.isolated("dtrace", "-Zq", "-c", program,
                           "-n", COUNTS.replace("perl*", "perl$target")) as run:
            result = run.finish()
        self.assertClean(result)
        self.assertEqual(counts(result, "leaf"), [(5, 5)])

    def test_the_example_times_subs(self):
        result = sonde("run", "-c", f"{PERL} {PROGRAMS}/sleeps.pl 0.3", EXAMPLES / "perl_subs.d")
        self.assertClean(result)
        self.check_example(result, result.out)

    @not_in_guest(NOT_THE_KERNEL)
    def test_the_example_times_subs_on_a_recording(self):
        script = EXAMPLES / "perl_subs.d"
        trace = self.record("--for", script, command=f"{PERL} {PROGRAMS}/sleeps.pl 0.3")
        self.check_example(self.replay_file(script, trace), self.recorded.out)

    def check_example(self, result, output):
        table = {row[0].removeprefix("main::"): [*map(int, row[1:])]
                 for row in result.rows if row[0].startswith("main::")}
        self.assertEqual([table[name][2] for name in ("quick", "short", "long", "named")],
                         [100, 4, 1, 1])
        self.assertTimes(table, output)

    def check_calltime(self, result, output):
        self.assertClean(result)
        calls, own, total = (
            {name: int(value) for name, value in re.findall(r"sleeps\.pl +sub +(\w+) +(\d+)", part)}
            for part in re.split(r"\w+ subroutine elapsed times", result.out))
        self.assertEqual(calls, {"BEGIN": 1, "quick": 100, "short": 4, "long": 1, "named": 1})
        self.assertTimes({name: (own[name], total[name]) for name in calls}, output)

    @needs_shared
    @not_in_guest(NOT_THE_KERNEL)
    def test_calltime_with_a_command(self):
        with self.isolated("run", "-c", f"perl {PROGRAMS}/sleeps.pl 3.2",
                           SHARED / "seeds/pl_calltime.d") as run:
            result = run.finish()
        self.check_calltime(result, result.out)

    @needs_shared
    def test_calltime_with_perl_started_afterwards(self):
        with self.isolated("run", SHARED / "seeds/pl_calltime.d") as run:
            run.wait_for("Tracing")
            tracer = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().strip()
            output = subprocess.check_output(
                ["nsenter", "-t", tracer, "-m", "-p", "perl", PROGRAMS / "sleeps.pl", "3.2"],
                text=True)
            subprocess.check_call(["kill", "-INT", tracer])
            self.check_calltime(run.finish(), output)

    @needs_shared
    @not_in_guest(NOT_THE_KERNEL)
    def test_calltime_on_a_recording(self):
        script, trace = SHARED / "seeds/pl_calltime.d", self.folder / "trace"
        with self.isolated("record", "-o", trace, "--for", script, "--",
                           "perl", PROGRAMS / "sleeps.pl", "0.3") as run:
            recorded = run.finish()
        self.assertClean(recorded, but=RECORDED)
        self.check_calltime(self.replay_file(script, trace), recorded.out)

    def assertCopyRefused(self, content, pattern):
        copy = self.write("perl", content)
        copy.chmod(0o755)
        self.assertRefused(dtrace(EVENTS, command=f"{copy} -e 1"), f"{copy}, which is {pattern}")

    @not_in_guest(NOT_THE_KERNEL)
    def test_an_unknown_build_is_refused_by_name(self):
        self.assertCopyRefused(Path(PERL).read_bytes().replace(b" USE_PERLIO", b" USE_ODDITY"),
                               r"Perl 5\.\d+\.\d+: it is built with USE_ODDITY")

    @not_in_guest(NOT_THE_KERNEL)
    def test_an_unknown_version_is_refused_by_name(self):
        listing = subprocess.check_output(["objdump", "-F", "-D", "--disassemble=PL_version",
                                           "-j", ".rodata", PERL], text=True)
        content = bytearray(Path(PERL).read_bytes())
        content[int(re.search(r"<PL_version.*File Offset: (\w+)", listing)[1], 16)] = 99
        self.assertCopyRefused(content, r"Perl 5\.99\.\d+: the layout of that version is unknown")
