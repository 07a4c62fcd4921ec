"""sonde list and sonde doctor, as far as they need no privilege."""

import os

from harness import SONDE, Case, Running, sonde, x86_64_only


def listing(*patterns):
    return sonde("list", *patterns, privileged=False)


class Listing(Case):
    def test_a_system_call_has_typed_arguments(self):
        self.assertPrints(listing("syscall::openat:"),
                          "syscall:vmlinux:openat:entry "
                          "(int dfd, const char *filename, int flags, umode_t mode)\n"
                          "syscall:vmlinux:openat:return -> long\n")

    def test_every_system_call_has_at_most_six_named_arguments(self):
        result = listing("syscall:::entry")
        self.assertClean(result)
        self.assertGreater(len(result.rows), 300)
        for line in result.out.splitlines():
            self.assertRegex(line,
                             r"^syscall:vmlinux:\w+:entry( \(([\w *]+[ *]\w+(, |\)$)){1,6})?$")

    def test_the_inner_name_of_a_system_call_finds_it(self):
        self.assertEqual(listing("syscall::newuname:entry").rows[0][0],
                         "syscall:vmlinux:uname:entry")

    @x86_64_only
    def test_calls_of_the_32_bit_abi_alone_are_listed(self):
        self.assertPrints(listing("syscall::socketcall:entry"),
                          "syscall:vmlinux:socketcall:entry (int call, u32 *args)\n")

    def test_a_tracepoint_has_typed_arguments(self):
        self.assertRegex(listing("rawtp:sched::sched_switch").out,
                         r"^rawtp:\w+::sched_switch \(bool preempt, struct task_struct \*prev, ")

    def test_a_function_has_typed_arguments(self):
        self.assertPrints(listing("fbt::vfs_read:"),
                          "fbt:vmlinux:vfs_read:entry "
                          "(struct file *file, char *buf, size_t count, loff_t *pos)\n"
                          "fbt:vmlinux:vfs_read:return -> ssize_t\n")

    def test_a_lone_word_may_be_a_name_a_function_or_a_provider(self):
        self.assertPrints(listing("END"), "dtrace:::END\n")
        self.assertIn(["syscall:vmlinux:getppid:entry"], listing("getppid").rows)
        self.assertPrints(listing("dtrace"), "dtrace:::BEGIN\ndtrace:::END\ndtrace:::ERROR\n")

    def test_no_probe_is_listed_twice(self):
        for pattern in "", "*", "*e*":
            lines = listing(pattern).out.splitlines()
            self.assertGreater(len(lines), 300)
            self.assertEqual(len(lines), len(set(lines)))

    def test_timers_take_every_unit(self):
        for rate in "1", "5000hz", "200000ns", "200usec", "1ms", "1SEC", "2m", "1hour", "1d":
            self.assertEqual(listing(f"tick-{rate}").rows[0][0], f"profile:::tick-{rate}")

    def test_timers_out_of_range_are_refused(self):
        for rate in "0", "5001", "199us", "-1", "1fortnight", "", "9" * 30, "999999999999d":
            self.assertRefused(listing(f"profile-{rate}"), "rate of 1 to 5000")

    def test_mistakes_are_explained(self):
        for pattern, hint in [
            ("syscall::opnat:entry", "did you mean openat"),
            ("syscall::read:exit", "entry and return"),
            ("rawtp:::sched_swich", "did you mean sched_switch"),
            ("fbt::vfs_reed:entry", "did you mean vfs_read.*--map vfs_reed=vfs_read"),
            ("fbt::lock_kernel:entry", "not in this kernel.*--map lock_kernel=rtnl_lock"),
            ("fbt:nosuch:vfs_read:entry", "no module nosuch is loaded"),
            ("sycall:::", "no provider sycall"),
            ("dtrace:::begin", "did you mean dtrace:::BEGIN"),
            ("a:b:c:d:e", "more parts"),
        ]:
            self.assertRefused(listing(pattern), hint)


class Commands(Case):
    def test_doctor_names_the_remedy_for_missing_privilege(self):
        result = sonde("doctor", privileged=False)
        self.assertStatus(result, 1)
        self.assertRegex(result.out, r"privilege +no: .*\n +remedy: .*CAP_BPF")

    def test_an_unknown_command_is_a_usage_error(self):
        result = sonde("frobnicate")
        self.assertStatus(result, 2)
        self.assertIn("'frobnicate' is not a command", result.err)

    def test_a_link_chooses_the_command(self):
        link = self.folder / "dtrace"
        os.symlink(SONDE, link)
        with Running("-qn", "BEGIN { trace(42); exit(0); }", program=link) as running:
            self.assertEqual(running.finish().rows, [["42"]])
