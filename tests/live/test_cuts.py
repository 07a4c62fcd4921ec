"""Printing and clearing while events come loses none of them, and counts none twice."""

from harness import LATE_TICKS, Case, Running, stap, workload

THREADS, CALLS = 8, 100_000
TOTAL = THREADS * CALLS


class Cuts(Case):
    def assertPrintedValuesAddUp(self, *command):
        # The last calls are held back until a report has come, so that a cut falls among them.
        with Running(*command, "-c", workload("calls", THREADS, CALLS, "hold")) as running:
            running.wait_for(r"^[1-9]")
            result = running.finish()
        self.assertClean(result, but=LATE_TICKS)
        values = [int(word) for word in result.out.split()]
        self.assertEqual(sum(values), TOTAL)
        self.assertLess(max(values), TOTAL)

    def check_d(self, update, reset):
        self.assertPrintedValuesAddUp("dtrace", "-q", "-n", f"""
            syscall::getppid:entry /pid == $target/ {{ {update}; }}
            tick-20ms, END {{ printa("%@d\\n", @); {reset}; }}""")

    def check_stap(self, update, report):
        self.assertPrintedValuesAddUp("stap", "-e", f"""
            global n
            probe syscall.getppid {{ if (pid() == target()) {update} }}
            probe timer.ms(20), end {{ {report} }}""")

    def test_print_and_clear(self):
        self.check_d("@ = count()", "clear(@)")

    def test_print_and_truncate_with_keys(self):
        self.check_d("@[execname, arg0 % 50] = count()", "trunc(@)")

    def test_systemtap_print_and_zero(self):
        self.check_stap("n++", "println(n); n = 0")

    def test_systemtap_foreach_and_delete(self):
        self.check_stap("n[tid()]++", "foreach (t in n) println(n[t]); delete n")

    def test_systemtap_statistics_and_delete(self):
        self.check_stap("n <<< 1", "println(@count(n)); delete n")

    def test_systemtap_globals_that_the_kernel_reads_back(self):
        report = "foreach (k in n) println(n[k]); delete n"
        for update, report in [
                ("n = n < 0 ? 0 : 1 + n", "println(n); n = 0"),
                ("{ k = long_arg(1) % 9; n[k] = k in n ? n[k] + 1 : 1 }", report),
                ("{ k = long_arg(1) % 9; if (k in n) n[k]++ else n[k] = 1 }",
                 f"if (pid()) {{ {report} }}"),
                ("{ n <<< 1; if (@count(n) < 0) exit() }", "println(@count(n)); delete n")]:
            with self.subTest(update):
                result = stap(f"""
                    global n
                    probe syscall.getppid {{ if (pid() == target()) {update} }}
                    probe timer.ms(1), end {{ {report} }}""", command=workload("calls", 2, 20_000))
                self.assertClean(result, but=f"{LATE_TICKS}|firings skipped")
                self.assertEqual(sum(map(int, result.out.split())),
                                 40_000 - result.lost("firings skipped"))

    def test_systemtap_increments_are_all_kept(self):
        result = stap("""
            global n
            probe syscall.getppid { if (pid() == target()) n++ }
            probe end { println(n) }""", command=workload("calls", THREADS, CALLS))
        self.assertPrints(result, f"{TOTAL}\n")

    def test_a_systemtap_handler_is_atomic_over_its_globals(self):
        result = stap("""
            global first, second, torn
            probe syscall.getppid {
                if (pid() != target()) next
                if (first != second) torn++
                first = second + 1
                second = first
            }
            probe end { printf("%d %d\\n", second, torn) }""", f"-DMAXSKIPPED={TOTAL}",
                      command=workload("calls", THREADS, CALLS))
        self.assertClean(result, but="firings skipped")
        self.assertEqual(result.rows, [[str(TOTAL - result.lost("firings skipped")), "0"]])
