"""Output that cannot be written: a closed pipe, a full disk, and a reader that has stalled."""

import fcntl
import os
import signal
import termios

from harness import SONDE, Case, Running, not_in_guest, sonde, workload
from harness.leftovers import await_true, await_unloaded, programs_of

LINES = 50000
PRINT_CALLS = 'syscall::getppid:entry /pid == $target/ { printf("%d\\n", arg0); }'
same_everywhere = not_in_guest("it learns nothing from an older kernel")


def unread_bytes(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), "little")


@same_everywhere
class Pipe(Case):
    def start(self, script, *flags):
        """Returns sonde, its target, and the reading end of its output."""
        os.mkfifo(self.folder / "pipe")
        reader = self.enterContext(
            open(os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0))
        target = self.enterContext(Running(LINES, program=workload("paced")))
        tracer = self.enterContext(Running(
            "-c", f'exec "$@" >{self.folder}/pipe {" ".join(flags)}', "sh", SONDE, "dtrace", "-q",
            "-p", target.pid, "-n", 'BEGIN { printf("go\\n"); }' + script, program="sh"))
        await_true(lambda: unread_bytes(reader))
        os.set_blocking(reader.fileno(), True)
        self.assertEqual(reader.read(3), b"go\n")
        target.wait_for("waiting", "err")
        return tracer, target, reader

    def call(self, target):
        target.send()
        target.wait_for("waiting", "err")

    def stall(self, script, *flags):
        tracer, target, reader = self.start(script, *flags)
        self.call(target)
        await_true(lambda: "pipe_write" in open(f"/proc/{tracer.pid}/wchan").read())
        return tracer, target, reader

    def test_a_closed_pipe_ends_the_run_quietly(self):
        tracer, target, reader = self.start(PRINT_CALLS)
        programs = programs_of(tracer.pid)
        reader.close()
        self.call(target)
        self.assertClean(tracer.finish())
        await_unloaded(programs)

    def test_a_stalled_reader_holds_up_no_process_and_loses_nothing(self):
        tracer, target, reader = self.stall(PRINT_CALLS)
        self.call(target)
        target.finish()
        numbers = [int(line) for line in reader.read().split()]
        result = tracer.finish()
        self.assertClean(result, but="records dropped")
        self.assertEqual(len(numbers) + result.lost("records dropped"), 2 * LINES)
        self.assertEqual(numbers, sorted(set(numbers)))

    def test_ctrl_c_stops_tracing_at_once_and_waits_for_the_reader(self):
        tracer, target, reader = self.stall(
            PRINT_CALLS + "syscall::getppid:entry /pid == $target/ { @ = count(); }")
        tracer.process.send_signal(signal.SIGINT)
        # The handler of the signal is what sets the alarm's.
        await_true(lambda: "ShdPnd:\t0000000000000000" in open(f"/proc/{tracer.pid}/status").read()
                   and "pipe_write" in open(f"/proc/{tracer.pid}/wchan").read())
        self.call(target)
        self.assertEqual(int(reader.read().split()[-1]), LINES)
        self.assertClean(tracer.finish())

    def test_sigterm_does_not_wait_for_a_stalled_reader(self):
        tracers = []
        for flags in [], ["2>&1"]:
            tracers.append(self.stall(PRINT_CALLS, *flags)[0])
            tracers[-1].process.send_signal(signal.SIGTERM)
            os.unlink(self.folder / "pipe")
        self.assertRefused(tracers[0].finish(), "its reader has stopped taking it")
        self.assertStatus(tracers[1].finish(), 1)


@same_everywhere
class FullDisk(Case):
    def on_a_small_disk(self, steps):
        return sonde("--mount", "sh", "-c", f"mount -t tmpfs -o size=8m none $1 && {steps}",
                     SONDE, self.folder, program="unshare")

    def test_a_script_ends_with_the_reason(self):
        result = self.on_a_small_disk(
            f"$0 dtrace -o $1/out -qn '{PRINT_CALLS}' -c '{workload('calls', 1, 1 << 40)}'")
        self.assertRefused(result, "cannot write the output: No space left on device")

    def test_a_limit_on_file_sizes_is_a_reason_too(self):
        result = self.on_a_small_disk(f"ulimit -f 8 && $0 dtrace -o $1/out -qn '{PRINT_CALLS}' "
                                      f"-c '{workload('calls', 1, 1 << 40)}'")
        self.assertRefused(result, "cannot write the output: File too large")

    def test_a_recording_ends_with_the_reason_and_can_be_read(self):
        result = self.on_a_small_disk(f"$0 record -o $1/trace -- {workload('calls', 1, 1 << 40)}; "
                                      "echo status $?; $0 dump $1/trace | grep -c getppid")
        self.assertRegex(result.err, "cannot write .*trace.*: No space left on device")
        self.assertEqual(result.rows[0], ["status", "1"])
        self.assertGreater(int(result.rows[1][0]), 0, result)

    def test_every_other_command_fails_too(self):
        trace, locks = "tests/recordings/format-1", "tests/recordings/locks-format-1"
        for command in ["list syscall:::", "dtrace -ln syscall:::", "stap -l syscall.read", "help",
                        f"dump {trace}", f"stats {trace}", f"lock report {locks}"]:
            with self.subTest(command):
                self.assertRefused(sonde("-c", f"$0 {command} >/dev/full", SONDE, program="sh"),
                                   "No space left on device")
