"""Negative numbers stay negative in the kernel, and division is C's."""

from harness import Case, dtrace, guest_only, stap, workload


class Signs(Case):
    def assertSeesEagain(self, probe, value):
        """The workload's second flock fails with -EAGAIN."""
        result = dtrace(f"""{probe} /pid == $target && {value} < 0/ {{
                printf("%d %d\\n", {value}, (int64_t){value});
            }}""", command=workload("flock", self.write("lock", "")))
        self.assertPrints(result, "-11 -11\n\n")

    def test_a_system_call_returns_a_negative_number(self):
        self.assertSeesEagain("syscall::flock:return", "arg0")

    def test_a_tracepoint_passes_a_negative_int(self):
        self.assertSeesEagain("rawtp:::flock_lock_inode", "args[2]")

    @guest_only("it probes a kernel function")
    def test_a_kernel_function_returns_a_negative_int(self):
        self.assertSeesEagain("fbt::flock_lock_inode:return", "args[1]")

    def test_division_truncates_toward_zero(self):
        for cast in "int64_t", "int":
            with self.subTest(cast):
                result = dtrace(f"""syscall::getppid:entry /pid == $target/ {{
                        printf("%d ", ({cast})arg0 / ({cast})arg1);
                        printf("%d\\n", ({cast})arg0 % ({cast})arg1);
                    }}""", command=workload("pairs", -7, 2, 7, -2, -7, -2, 7, 2))
                self.assertPrints(result, "-3 -1\n-3 1\n3 -1\n3 1\n\n")

    def test_systemtap_divides_in_the_same_way(self):
        result = stap("""probe syscall.getppid {
                if (pid() == target())
                    printdln(" ", long_arg(1) / long_arg(2), long_arg(1) % long_arg(2))
            }""", command=workload("pairs", -7, 2, 7, -2, 1, 0))
        self.assertRefused(result, "division by 0")
        self.assertEqual(result.out, "-3 -1\n-3 1\n")

    def test_a_zero_divisor_abandons_only_its_clause(self):
        for operator in "/", "%":
            with self.subTest(operator):
                result = dtrace(f"""
                    syscall::getppid:entry /pid == $target/ {{
                        printf("result %d\\n", arg0 {operator} arg1);
                    }}
                    syscall::getppid:entry /pid == $target/ {{ printf("next\\n"); }}
                    ERROR {{ printf("error\\n"); }}""", command=workload("pairs", 1, 0))
                self.assertStatus(result, 0)
                self.assertEqual(result.out, "error\nnext\n\n")
                self.assertRegex(result.err, "divide-by-zero")
