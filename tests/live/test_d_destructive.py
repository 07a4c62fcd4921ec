"""D's actions that change the traced process."""

from harness import Case, dtrace, guest_only, workload


class Destructive(Case):
    def test_a_raised_signal_comes_before_the_process_runs_on(self):
        result = dtrace("""syscall::getppid:entry /pid == $target/ {
            @ = count();
            if (++calls == 3) raise(SIGKILL);
        }""", "-w", command=workload("calls", 1, 100000))
        self.assertClean(result)
        self.assertEqual(result.rows, [["3"]])

    @guest_only("some kernels let no handler write to a process")
    def test_bytes_and_strings_are_copied_out(self):
        result = dtrace("""
            syscall::write:entry /pid == $target/ {
                this->bytes = (char *)copyin(arg1, 2);
                copyout(this->bytes, arg1 + 2, arg2 - 9);
                copyoutstr("XYZ", arg1 + 4, 2);
                copyoutstr("Q", arg1 + 7, 100);
            }
            syscall::write:entry /pid == $target/ { copyoutstr("lost", 8, 4); }
            """, "-w", command="/bin/echo abcdefghij")
        self.assertClean(result, but=r"invalid address \(0x8\)")
        self.assertIn("invalid address", result.err)
        self.assertEqual(result.out, "ababXYgQ\0j\n\n")
