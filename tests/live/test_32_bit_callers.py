"""A system call from 32-bit code is named and decoded by its own table."""

from harness import Case, dtrace, workload


class Callers(Case):
    def counts(self, probes):
        result = dtrace(probes + " /pid == $target/ { @[probefunc] = count(); }",
                        command=workload("int80"))
        self.assertClean(result)
        return {name: int(count) for name, count in result.rows}

    def test_call_20_is_getpid_and_not_writev(self):
        for end in "entry", "return":
            with self.subTest(end):
                self.assertEqual(self.counts(f"syscall::getpid:{end}, syscall::writev:{end}"),
                                 {"getpid": 5})

    def test_call_20_is_getpid_under_a_wildcard(self):
        counts = self.counts("syscall:::entry")
        self.assertEqual((counts.get("getpid"), counts.get("writev")), (5, None))

    def test_arguments_come_from_the_32_bit_registers(self):
        result = dtrace('syscall::getppid:entry /pid == $target/ { printf("%d %d", arg0, arg1); }',
                        command=workload("int80"))
        self.assertPrints(result, "7 9\n")
