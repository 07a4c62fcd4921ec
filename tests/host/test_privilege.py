"""What needs no kernel needs no root, and what does says so in one line."""

import os
import shutil

from harness import SONDE, Case, sonde

NOBODY = 65534


class Privilege(Case):
    def as_a_plain_user(self, *arguments):
        if os.geteuid() != 0:
            return sonde(*arguments)
        self.folder.chmod(0o755)
        return sonde(f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                     shutil.copy(SONDE, self.folder), *arguments,
                     program="setpriv", cwd=self.folder)

    def assertNamesTheRemedy(self, result):
        self.assertRefused(result, r"sudo|as root")
        self.assertEqual(len(result.err.splitlines()), 1, result)
        self.assertEqual(result.out, "")

    def test_a_begin_only_script_runs_without_root(self):
        result = self.as_a_plain_user("dtrace", "-qn", 'BEGIN { printf("%d\\n", uid); exit(0); }')
        self.assertPrints(result, f"{os.geteuid() or NOBODY}\n\n")

    def test_a_begin_only_systemtap_script_runs_without_root(self):
        result = self.as_a_plain_user("stap", "-e", "probe begin { println(uid()); exit() }")
        self.assertPrints(result, f"{os.geteuid() or NOBODY}\n")

    def test_a_kernel_probe_asks_for_privilege(self):
        for probe in "syscall::getppid:entry", "rawtp:::sched_switch", "profile-100":
            with self.subTest(probe):
                self.assertNamesTheRemedy(self.as_a_plain_user(
                    "dtrace", "-qn", f'BEGIN {{ trace("began"); }} {probe} {{ @ = count(); }}'))

    def test_a_systemtap_kernel_probe_asks_for_privilege(self):
        self.assertNamesTheRemedy(
            self.as_a_plain_user("stap", "-e", "global n probe syscall.getppid { n++ }"))

    def test_a_command_does_not_run_if_tracing_cannot_start(self):
        self.assertNamesTheRemedy(self.as_a_plain_user(
            "dtrace", "-qn", "syscall::getppid:entry { @ = count(); }", "-c", "echo ran"))
