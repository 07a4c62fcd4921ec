"""The command that -c starts."""

import os
import select
import signal

from harness import Case, Running, dtrace

NOTHING = "BEGIN { x = 1; }"


def run(command):
    return dtrace(NOTHING, command=command, privileged=False)


class Target(Case):
    def test_the_command_runs_after_begin(self):
        result = dtrace('BEGIN { printf("first\\n"); }', command="echo second", privileged=False)
        self.assertEqual(result.rows, [["first"], ["second"]])

    def test_words_are_split_as_by_a_shell(self):
        self.assertEqual(run("printf '<%s>' 'a b' c\\ d \"\"").rows, [["<a", "b><c", "d><>"]])

    def test_a_line_that_needs_a_shell_gets_one(self):
        self.assertEqual(run("echo a | tr a b").rows, [["b"]])
        self.assertEqual(run("WORD=c printenv WORD").rows, [["c"]])

    def test_the_command_is_no_longer_under_ptrace(self):
        self.assertEqual(run("grep TracerPid /proc/self/status").rows, [["TracerPid:", "0"]])

    def test_what_cannot_be_run_is_named(self):
        self.assertRefused(run("no-such-command"), "no-such-command: command not found")
        self.assertRefused(run(self.write("text", "")), "text: Permission denied")
        self.assertRefused(run("echo 'open"), "unbalanced quotes")
        self.assertRefused(run(" "), "empty")

    def test_a_held_command_dies_with_sonde(self):
        witness = self.folder / "ran"
        # The script comes from the standard input, and sonde waits for it with the command held.
        with Running("dtrace", "-c", f"touch {witness}", "-s", "/dev/stdin") as running:
            children = f"/proc/{running.pid}/task/{running.pid}/children"
            pid = None
            while not pid or "tracing stop" not in open(f"/proc/{pid}/status").read():
                self.assertIsNone(running.process.poll())
                with open(children) as file:
                    pid = file.read().strip()
            ended = os.pidfd_open(int(pid))
            running.interrupt(signal.SIGKILL)
            self.assertEqual(select.select([ended], [], [], 60)[0], [ended])
            os.close(ended)
        self.assertFalse(witness.exists())
