"""A full buffer loses only what it says it lost, and never the request to exit."""

import signal

from harness import Case, Running, dtrace, workload

LINES = 1_000_000

# The workload goes on after the exit, and none of those calls may print.
SCRIPT = f"""
    syscall::getppid:entry /pid == $target && arg0 == {LINES}/ {{ exit(3); }}
    syscall::getppid:entry /pid == $target/ {{ printf("%d\\n", arg0); }}
    END {{ printf("END\\n"); }}"""
SMALLEST_BUFFER = "-xbufsize=4k"


class Flood(Case):
    def assertAccountedFor(self, result):
        self.assertStatus(result, 3)
        *lines, last = result.out.split()
        self.assertEqual(last, "END")
        numbers = [int(line) for line in lines]
        self.assertEqual(len(numbers) + result.lost("records dropped.*bufsize"), LINES, result)
        self.assertTrue(numbers == sorted(set(numbers)), result)
        self.assertLess(numbers[-1], LINES)

    def test_exit_gets_through_a_flood(self):
        self.assertAccountedFor(
            dtrace(SCRIPT, SMALLEST_BUFFER, command=workload("calls", 1, LINES + 1000)))

    def test_exit_gets_through_a_buffer_that_nothing_drains(self):
        with Running("dtrace", "-q", "-n", SCRIPT, SMALLEST_BUFFER,
                     "-c", workload("paced", LINES + 1000)) as running:
            running.wait_for("waiting", "err")
            running.process.send_signal(signal.SIGSTOP)
            running.send()
            running.wait_for("waiting", "err")
            result = running.interrupt(signal.SIGCONT)
        self.assertAccountedFor(result)
        self.assertGreater(result.lost("records dropped"), 0)
