"""Tracing with less than root, and running the command as another user."""

import os
import shutil
import stat
import struct

from harness import BUILD, SONDE, Case, not_in_guest, sonde

NOBODY = 65534
CAP_PERFMON, CAP_BPF = 38, 39
COUNT_CALLS = "syscall::getppid:entry /pid == $target/ { @ = count(); }"


class AsNobody(Case):
    def setUp(self):
        os.chown(self.folder, NOBODY, NOBODY)
        for program in SONDE, BUILD / "tests/workloads/calls":
            shutil.copy(program, self.folder)

    def run_with(self, capabilities, *arguments):
        listed = ",".join("+" + name for name in capabilities.split()) or "-all"
        return sonde(f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                     f"--inh-caps={listed}", f"--ambient-caps={listed}", "./sonde", *arguments,
                     program="setpriv", cwd=self.folder)

    def trace(self, capabilities, script):
        return self.run_with(capabilities, "dtrace", "-qn", script, "-c", "./calls 1 100")

    def assertCountsOrNames(self, result, missing):
        """Which it is depends on the kernel and its settings."""
        if result.status:
            self.assertRefused(result, missing)
        else:
            self.assertEqual((result.rows, result.err), ([["100"]], ""))

    def test_bpf_and_perfmon_are_enough_for_system_calls_and_user_stacks(self):
        result = self.trace("bpf perfmon", COUNT_CALLS.replace("@", "@[ustack(2)]"))
        self.assertClean(result)
        self.assertRegex(result.out, r"libc.so.6`syscall\S+\s+calls`make_calls\S+\s+100\n")

    def test_what_needs_more_says_so(self):
        self.assertCountsOrNames(
            self.trace("bpf perfmon", "pid$target:libc:syscall:entry { @ = count(); }"),
            "CAP_SYS_ADMIN")
        self.assertCountsOrNames(
            self.trace("bpf perfmon", "profile-97 /0/ {}" + COUNT_CALLS), "perf_event_paranoid")

    @not_in_guest("it learns nothing from an older kernel")
    def test_kernel_stacks_have_names_or_say_why_not(self):
        result = self.trace("bpf perfmon", COUNT_CALLS.replace("@", "@[stack()]"))
        self.assertTrue("vmlinux`" in result.out or "CAP_SYSLOG" in result.err, result)

    @not_in_guest("it learns nothing from an older kernel")
    def test_the_capability_that_is_lacking_is_named(self):
        self.assertRefused(self.trace("bpf", COUNT_CALLS), "lacks CAP_PERFMON")
        self.assertRefused(self.trace("perfmon", COUNT_CALLS), "lacks CAP_BPF")

    @not_in_guest("it learns nothing from an older kernel")
    def test_capabilities_from_the_file_do_not_reach_the_command(self):
        effective_version_2 = 0x02000001
        high_bits = 1 << CAP_PERFMON - 32 | 1 << CAP_BPF - 32
        os.setxattr(self.folder / "sonde", "security.capability",
                    struct.pack("<5I", effective_version_2, 0, 0, high_bits, 0))
        result = self.run_with("", "dtrace", "-qn", COUNT_CALLS,
                               "-c", "grep CapPrm /proc/self/status; exec ./calls 1 100")
        self.assertClean(result)
        self.assertEqual(result.rows[0], ["CapPrm:", 16 * "0"])
        self.assertGreaterEqual(int(result.rows[1][0]), 100)

    @not_in_guest("it learns nothing from an older kernel")
    def test_a_recording_needs_no_more_and_is_its_owners_alone(self):
        self.addCleanup(os.umask, os.umask(0))
        result = self.run_with("bpf perfmon", "record", "-o", "trace", "--", "./calls", 1, 100)
        self.assertStatus(result, 0)
        trace = self.folder / "trace"
        self.assertEqual(sonde("dump", trace).out.count("syscall_entry_getppid"), 100)
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in [trace, *trace.rglob("*")]},
                         {0o600, 0o700})


@not_in_guest("it learns nothing from an older kernel")
class AnotherUser(Case):
    def run_id(self, *options, **environment):
        script = "syscall::exit_group:entry /pid == $target/ { trace(uid); }"
        return sonde(*options, "dtrace", "-qn", script, "-c", "id; exec printenv USER",
                     env=environment)

    def test_the_command_is_that_users_and_is_still_traced(self):
        for result in (self.run_id("--user", "nobody"), self.run_id(SONDE_USER=str(NOBODY)),
                       self.run_id("--as-caller", SUDO_UID=str(NOBODY))):
            self.assertClean(result)
            self.assertRegex(result.out, rf"\Auid={NOBODY}\S+ gid={NOBODY}\S+ "
                                         rf"groups={NOBODY}\(\w+\)\nnobody\n{NOBODY}\n\Z")

    def test_it_does_not_run_as_root_in_that_users_place(self):
        for result, reason in [
            (self.run_id("--user", "no-such-user"), "there is no user 'no-such-user'"),
            (sonde("--user", "nobody", "dtrace", "-qn", "BEGIN {}", "-c", "id", privileged=False),
             "cannot change to the user"),
        ]:
            self.assertRefused(result, reason)
            self.assertEqual(result.out, "")
