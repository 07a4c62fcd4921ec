"""A legal script loads, however much it does in one clause."""

from harness import Case, dtrace, not_emulated, sonde, stap, workload


class LargeScripts(Case):
    def run_once(self, statements):
        """Runs the statements in one clause, once, with an arg0 of 1."""
        body = "".join(f"{statement};\n" for statement in statements)
        result = dtrace(f"syscall::getppid:entry /pid == $target/ {{ {body} }}",
                        command=workload("pairs", 1, 0))
        self.assertClean(result)
        return result.rows

    def filled_buckets(self, statements):
        rows = [row for row in self.run_once(statements) if len(row) == 3 and "|@" in row[1]]
        return [(int(value), int(count)) for value, _, count in rows]

    def test_a_hundred_updates_of_one_histogram(self):
        for update in "@ = quantize(1)", "@ = quantize(arg0)", "@[execname] = quantize(arg0)":
            with self.subTest(update):
                self.assertEqual(self.filled_buckets([update] * 100), [(1, 100)])

    def test_a_hundred_histograms(self):
        updates = [f"@h{i}[arg1 + {i}] = quantize(arg0)" for i in range(100)]
        self.assertEqual(self.filled_buckets(updates), [(1, 1)] * 100)

    def test_a_constant_that_is_longer_than_any_variable(self):
        result = dtrace('syscall::getppid:entry /pid == $target && execname < "%s"/ { trace(1); }'
                        % ("z" * 3000), "-xstrsize=4096", command=workload("pairs", 1, 0))
        self.assertClean(result)
        self.assertEqual(result.rows, [["1"]])

    @not_emulated("Python takes long to start there")
    def test_large_variables_in_many_threads(self):
        program = self.write("threads.py", """import os, threading
together = threading.Barrier(300)
for _ in range(300):
    threading.Thread(target=lambda: (os.getppid(), together.wait())).start()""")
        result = dtrace("""
            syscall::getppid:entry /pid == $target/ { self->a = "a"; self->b = "b"; self->c = "c"; }
            syscall::getppid:return /pid == $target/ { @[self->a, self->b, self->c] = count(); }""",
                        "-xstrsize=4k", command=f"/usr/bin/python3 {program}")
        self.assertClean(result)
        self.assertEqual(result.rows, [["a", "b", "c", "300"]])

    def test_a_hundred_strings(self):
        lines = [f'printf("%s\\n", strjoin(execname, lltostr(arg0 + {i})))' for i in range(100)]
        self.assertEqual(self.run_once(lines), [[f"pairs{i + 1}"] for i in range(100)])

    @not_emulated("generating a million instructions takes minutes there")
    def test_more_than_the_kernel_verifies_gets_one_message_with_its_line(self):
        updates = "".join(f"@[arg0 + {i}] = quantize(arg1);\n" for i in range(60000))
        script = self.write("huge.d", f"\nsyscall::getppid:entry\n{{\n{updates}}}")
        result = sonde("dtrace", "-qs", script, "-c", "true")
        self.assertRefused(result, r"huge\.d:2:1: error: .* more than the kernel will verify")
        self.assertEqual(len(result.err.splitlines()), 4, result)

    def test_a_hundred_clauses_with_keys(self):
        script = "".join(f"syscall::getppid:entry /pid == $target && arg0 % 50 == {i % 50}/"
                         f" {{ @[arg1, {i}] = count(); }}\n" for i in range(100))
        result = dtrace(script, command=workload("pairs", 3, 7, 53, 7, 49, 8))
        self.assertClean(result)
        self.assertEqual(result.rows, [["8", "49", "1"], ["8", "99", "1"],
                                       ["7", "3", "2"], ["7", "53", "2"]])

    def test_a_function_that_many_handlers_give_constants(self):
        script = "".join(f"probe syscall.getppid {{ if (pid() == target() && int_arg(1) == {i})"
                         f" println({i} + int_arg(2)) }}\n" for i in range(20))
        result = stap(script, command=workload("pairs", 3, 100, 19, 200))
        self.assertClean(result)
        self.assertEqual(result.rows, [["103"], ["219"]])


class Limits(Case):
    """Those of docs/limits.md that are met as a handler is made for the kernel."""

    def run_clause(self, body, *flags):
        return dtrace(f"syscall::getppid:entry /pid == $target/ {{ {body} }}", *flags,
                      command=workload("pairs", 1, 0))

    def test_a_threads_variables(self):
        body = 'self->a = execname; self->b = execname; trace(strjoin(self->a, self->b));'
        self.assertEqual(self.run_clause(body, "-xstrsize=29k").rows, [["pairspairs"]])
        self.assertRefused(self.run_clause(body, "-xstrsize=31k"), "60 KiB")

    def test_all_the_parts_of_a_key(self):
        body = "@[%s] = count();"
        text = 'arg1 ? copyinstr(arg1) : "none"'
        self.assertEqual(self.run_clause(body % ",".join([text] * 3), "-xstrsize=32k").rows,
                         [["none"] * 3 + ["1"]])
        self.assertRefused(self.run_clause(body % ",".join([text] * 5), "-xstrsize=32k"), "128 KiB")

    def test_the_buffers(self):
        self.assertRefused(self.run_clause("trace(1);", "-xbufsize=1g"), "448 MiB")

    @not_emulated("a million iterations take too long there")
    def test_the_iterations_of_a_firing(self):
        script = """probe syscall.getppid { if (pid() != target()) next
            for (i = 0; i < %d * int_arg(1); i++) n += i & 1
            println(n) }"""
        results = [stap(script % count, "--suppress-time-limits", command=workload("pairs", 1, 0))
                   for count in (1_000_000, 1_100_000)]
        self.assertEqual([(result.rows, result.lost("stopped early")) for result in results],
                         [([["500000"]], 0), ([], 1)])


class ClausesOfSeveralCalls(Case):
    """The workload calls getppid and exit_group, and neither getuid nor getgid."""

    def printed(self, *clauses):
        script = "".join(
            ", ".join(f"syscall::{call}:entry" for call in calls.split())
            + f' /pid == $target/ {{ printf("{number}\\n"); {more} }}\n'
            for number, (calls, more) in enumerate(clauses))
        result = dtrace(script, command=workload("pairs", 1, 0))
        self.assertClean(result)
        return [int(number) for number, in result.rows]

    def test_each_call_runs_its_own_in_order(self):
        calls = ["getppid", "exit_group", "getuid", "getppid getgid", "getgid", "getppid",
                 "getppid exit_group getuid getgid", "exit_group", "getppid", "getuid exit_group"]
        self.assertEqual(self.printed(*((call, "") for call in calls)), [0, 3, 5, 6, 8, 1, 6, 7, 9])

    def test_none_starts_after_exit(self):
        for later in "getppid", "getppid getuid":
            printed = self.printed(("getppid", "exit(0);"), ("getuid", ""), (later, ""))
            self.assertEqual(printed, [0])
