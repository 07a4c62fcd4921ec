"""D's actions that change the traced process."""

from harness import Case, dtrace, guest_only, workload
from harness.kernels import needs_fentry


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

    @guest_only("it changes what a kernel function returns")
    @needs_fentry
    def test_return_makes_a_function_fail(self):
        names = [self.write(name, name + "\n") for name in ("a", "b", "c", "d")]
        # progenyof is a loop, so the second return() is made from within the loop's callback.
        for provider, condition in ("fbt", "1"), ("rawfbt", "progenyof($pid)"):
            result = dtrace(f"""
                {provider}::security_file_open:entry /pid == $target/ {{
                    this->name = stringof(((struct file *)arg0)->f_path.dentry->d_name.name);
                    if (this->name == "b" && {condition}) return(-ENOSPC);
                    if (this->name == "d") return(1);
                }}""", "-w", command=f"cat {' '.join(map(str, names))}")
            self.assertEqual(result.rows, [["a"], ["c"], ["d"]])
            self.assertIn("b: No space left on device", result.err)
            self.assertIn("return() takes a negated error number", result.err)

    @guest_only("it needs kernel functions")
    def test_return_is_refused_where_the_kernel_does_not_allow_it(self):
        for probe in "BEGIN", "fbt::vfs_read:entry", "fbt::security_file_open:return":
            self.assertRefused(dtrace(probe + " { return(-EIO); }", "-w"),
                               r"return\(\) is not allowed for")
