"""sonde stap: its flags, and scripts that are too much."""

import re

from harness import ROOT, Case, sonde, stap


class Flags(Case):
    def test_a_script_on_standard_input(self):
        self.assertPrints(sonde("stap", "-", "x", stdin="probe oneshot { println(@1) }"), "x\n")

    def test_output_to_a_file(self):
        path = self.folder / "out"
        self.assertPrints(stap("probe oneshot { println(1) }", "-o", path), "")
        self.assertEqual(path.read_text(), "1\n")

    def test_a_time_limit_ends_the_run(self):
        self.assertPrints(stap('probe end { println("end") }', "-T", 1), "end\n")

    def test_the_target(self):
        self.assertPrints(stap("probe oneshot { println(target()) }", "-x", 1), "1\n")
        result = stap("probe begin { println(target()) }", command="sh -c 'echo $$'")
        self.assertClean(result)
        self.assertEqual(result.rows, [result.rows[0]] * 2)

    def test_a_command_that_fails_is_reported(self):
        self.assertRefused(stap("probe begin {}", command="false"), "exited with status 1")

    def test_passes_stop_early(self):
        self.assertPrints(stap("probe nowhere { missing() }", "-p1"), "")
        self.assertRefused(stap("probe nowhere {}", "-p2"), "no probe matches nowhere")
        for last in 2, 3, 4:
            result = stap("probe begin { println(1) }", "-v", f"-p{last}")
            self.assertEqual((result.status, result.out), (0, ""))
            self.assertEqual(result.err.count("Pass "), last)

    def test_guru_mode_allows_system(self):
        self.assertPrints(stap('probe oneshot { print(1) system("echo 2") }', "-g"), "12\n")

    def test_warnings_can_be_left_out(self):
        self.assertPrints(stap('probe oneshot { println(x + 0) warn("w") }', "-w"), "0\n")

    def test_errors_can_be_suppressed(self):
        script = 'probe begin { error("e") } probe begin(1) { exit() } probe end { println(1) }'
        self.assertPrints(stap(script, "--suppress-handler-errors", "-w"), "1\n")

    def test_a_cut_string_is_counted(self):
        result = stap('probe oneshot { s = "0123456789"; println(s . s) }', "-DMAXSTRINGLEN=16")
        self.assertEqual((result.out, result.lost("cut")), ("012345678901234\n", 1))

    def test_bad_flags(self):
        for flags, message in ((["-Q"], "no option -Q"), (["-x", "me"], "-x takes a number"),
                               (["-DMAXERRORS=many"], "MAXERRORS must be a number"),
                               (["-G", "x=1"], "no scalar global 'x'"),
                               (["--map", "f=g"], "f=g")):
            self.assertRefused(stap("probe oneshot {}", *flags), message)

    def test_map_replaces_a_whole_point(self):
        script = 'probe kernel.function("f") { println(pp()) exit() }'
        self.assertPrints(stap(script, "--map", "f=begin(2)"), "begin(2)\n")

    def test_listing(self):
        self.assertPrints(sonde("stap", "-l", "syscall.{pread64,openat}.return"),
                          "syscall.openat.return\nsyscall.pread64.return\n")
        self.assertPrints(sonde("stap", "-L", "syscall.close"),
                          "syscall.close name:string fd:long argstr:string $fd:unsigned int\n")
        self.assertRefused(sonde("stap", "-l", "syscall.raed"), "read")


class TooMuch(Case):
    def refused(self, script, message):
        self.assertRefused(sonde("stap", self.write("s.stp", script)), message)

    def test_nesting(self):
        for body in ("(" * 100000, "{" * 100000, "1" + "+1" * 100000, "!" * 100000, "x=" * 100000,
                     "x" + "->y" * 100000, "%( 1 == 1 %? " * 100000):
            self.refused("probe begin { " + body + " }", "more than 500 deep")

    def test_a_chain_of_calls(self):
        functions = "".join(f"function f{i}() {{ f{i + 1}() }}\n" for i in range(20000))
        self.refused(functions + "probe begin { f0() }", "nest more than")

    def test_macros_that_multiply(self):
        macros = "".join(f"@define m{i + 1} %( @m{i} @m{i} %)\n" for i in range(60))
        self.refused("@define m0 %( %)\n" + macros + "probe begin { @m60 }", "macros expand")

    def test_probe_points_that_multiply(self):
        self.refused("probe " + ".".join(["{a,b}"] * 30) + " {}", "more than 10000 probe points")

    def test_a_regular_expression_that_multiplies(self):
        for pattern in "((a{99}){99}){99}", "a.{30}b":
            self.refused(f'probe begin {{ "" =~ "{pattern}" }}', "too large")

    def test_endless_recursion(self):
        self.refused("function f() { f() } probe begin { f() }", "MAXNESTING exceeded")


class Library(Case):
    def test_every_function_compiles(self):
        calls = []
        for path in sorted((ROOT / "lib/stap").glob("*.stp")):
            for name, rest in re.findall(r"(?m)^function (\w+)[:\w]*\((.*?)\)", path.read_text()):
                values = ['""' if ":string" in each else "1" for each in rest.split(",") if each]
                calls.append(f"{name}({', '.join(values)})")
        self.assertGreater(len(calls), 100)
        self.assertPrints(stap("probe begin { " + "\n".join(calls) + " }", "-g", "-p3"), "")


class Mistakes(Case):
    def test_nothing_is_dropped_in_silence(self):
        script = "probe oneshot {}"
        self.assertRefused(stap(script, "-e", script), "only one script")
        self.assertRefused(stap(script, "-DMAXSTRINGLN=20"), "did you mean MAXSTRINGLEN")
        self.assertClean(stap(script, "-DMAXSKIPPED=9", "-DSTP_NO_OVERLOAD"))
        self.assertIn("no such process", stap(script, "-x", 2**31 - 1).err)

    def test_a_kernel_statement_is_explained(self):
        self.assertRefused(stap('probe kernel.statement("f@a.c:1") {}'), "has no lines")
