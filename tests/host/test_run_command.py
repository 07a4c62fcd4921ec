"""sonde run, and how it finds its tools."""

from harness import ROOT, Case, dtrace, sonde

TOOLS = {path.stem: path for path in (ROOT / "lib/toolbox").glob("*.d")}
HELLO = '#!/usr/sbin/dtrace -qs\nBEGIN { trace("mine"); exit(0); }'


class Run(Case):
    def test_alone_it_lists_every_tool(self):
        result = sonde("run")
        self.assertClean(result)
        listed = [line.split(None, 1) for line in result.out.split("\n\n")[-1].splitlines()]
        self.assertEqual(sorted(name for name, _ in listed), sorted(TOOLS))
        for name, summary in listed:
            self.assertIn(f" * {summary}.\n", TOOLS[name].read_text())

    def test_options_without_a_script_are_a_mistake(self):
        result = sonde("run", "--json")
        self.assertEqual((result.status, result.out), (2, ""))

    def test_a_tool_can_be_shown(self):
        self.assertPrints(sonde("run", "--show", "opens"), TOOLS["opens"].read_text())

    def test_a_misspelt_tool(self):
        self.assertRefused(sonde("run", "sycalls"), "did you mean syscalls")

    def test_a_tool_goes_before_a_file(self):
        for name in "opens", "mine":
            self.write(name, HELLO)
        self.assertPrints(sonde("run", "--show", "opens", cwd=self.folder),
                          TOOLS["opens"].read_text())
        for name in "./opens", "mine":
            self.assertPrints(sonde("run", name, cwd=self.folder), "mine\n")

    def test_a_script_may_come_through_a_pipe(self):
        for text in HELLO, '#!/usr/bin/stap\nprobe oneshot { println("mine") }':
            for path in "-", "/dev/stdin":
                self.assertPrints(sonde("run", path, stdin=text), "mine\n")

    def test_only_a_process_that_has_ended_is_said_to_have(self):
        for command, count in ("sleep 100", 0), ("true", 1):
            result = sonde("dtrace", "--duration", 10 * count or 0.01, "-n", "END", "-c", command)
            self.assertEqual(result.err.count("has exited"), count, result)

    def test_a_tool_for_one_process_says_so(self):
        self.assertRefused(sonde("run", "perl-calls"), "give -c COMMAND or -p PID")

    def test_a_duration_ends_the_run(self):
        for name, text in ("a.d", "END { @ = count(); }"), ("a.stp", "probe end { print(1) }"):
            result = sonde("run", "--duration", "0.01", self.write(name, text))
            self.assertEqual((result.status, result.rows), (0, [["1"]]))
        self.assertRefused(dtrace("END", "--duration", "0"), "not a number of seconds")

    def test_names_of_errors_and_signals(self):
        result = dtrace('BEGIN { n = 15; printf("%s %s %s %s", errno_name(2), errno_name(512),'
                        "signal_name(n), signal_name(40)); exit(0); }")
        self.assertPrints(result, "ENOENT ERESTARTSYS SIGTERM SIG40\n")
