"""Each tool, on a workload whose answer is known."""

import os
import re
import shlex
import subprocess

from harness import (LATE_TICKS, Case, Running, guest_only, may_have_events_hidden, not_in_guest,
                     sonde, workload, x86_64_only)
from harness.published import json_lines, json_table

MEASURED = r"^(switches|faults|microseconds) "


class Tool(Case):
    def tool(self, name, command, *flags, but=None):
        result = sonde("run", name, "-c", command, *flags)
        self.assertClean(result, but)
        return result

    def script(self, text):
        return f"sh {self.write('script.sh', text)}"

    def bounds(self, result, what):
        """The least and the most, as tests/workloads/chores.c has measured them."""
        return [*map(int, re.search(rf"^{what} (\d+) (\d+)$", result.err, re.MULTILINE).groups())]

    def assertWithin(self, value, least, most):
        self.assertTrue(0 < least <= value <= most, f"{value} is not from {least} to {most}")


class Processes(Tool):
    def test_execs(self):
        result = self.tool("execs", self.script("/bin/true one\nsh -c '/bin/true two three; :'\n:"))
        rows = result.rows[1:]
        self.assertEqual([" ".join(row[3:]) for row in rows],
                         ["/bin/true one", "sh -c /bin/true two three; :", "/bin/true two three"])
        self.assertEqual((rows[0][1], rows[2][1]), (rows[1][1], rows[1][0]))

    def test_exits(self):
        rows = self.tool("exits", self.script("sleep 0.05\n(exit 3)\nkill $$")).rows[1:]
        self.assertEqual([(row[1], row[3]) for row in rows],
                         [("sleep", "0"), ("sh", "3"), ("sh", "SIGTERM")])
        self.assertWithin(int(rows[0][2]), 50, int(rows[2][2]))

    def test_signals(self):
        result = self.tool("signals", self.script("trap : USR1; kill -USR1 $$; kill -USR1 $$"))
        pid = result.rows[1][0]
        self.assertEqual([row for row in result.rows if "SIGUSR1" in row],
                         [[pid, "sh", "SIGUSR1", pid, "sh"]] * 2)


class Scope(Case):
    @not_in_guest("the choice of processes is the same on every kernel")
    def test_a_running_process_is_watched_and_no_other(self):
        with Running(program="sh") as shell, Running("run", "execs", "-p", shell.pid) as run:
            run.wait_for("COMMAND")
            subprocess.run(["/bin/true", "other"], check=True)
            shell.send("/bin/true mine\n")
            shell.finish()
            result = run.finish()
        self.assertEqual([row[1:] for row in result.rows[1:]],
                         [[str(shell.pid), str(os.getuid()), "/bin/true", "mine"]])

    @guest_only("it reads the arguments of every process")
    def test_without_a_process_the_whole_system_is_watched(self):
        with Running("run", "execs") as run:
            run.wait_for("COMMAND")
            subprocess.run(["/bin/true", "other"], check=True)
            self.assertIn("/bin/true other\n", run.interrupt().out)


class Files(Tool):
    def test_opens(self):
        path = self.folder / ("x" * 200) / ("y" * 200)
        path.parent.mkdir()
        result = self.tool("opens", self.script(f"true <{path}; true >{path}"), but="cannot open")
        self.assertEqual([row[1:3] for row in result.rows if row[-1] == str(path)],
                         [["sh", "ENOENT"], ["sh", "3"]])

    def test_file_io(self):
        source, copy = self.write("source", "x" * 2500), self.folder / "copy"
        result = self.tool("file-io", f"dd if={source} of={copy} bs=1000 status=none")
        self.assertEqual([row for row in result.rows if str(self.folder) in row[-1]],
                         [["dd", "0", "2500", str(copy)], ["dd", "2500", "0", str(source)]])

    @may_have_events_hidden
    def test_block_latency(self):
        attach = ["losetup", "--find", "--show", self.write("disk", bytes(1 << 20))]
        if not os.path.exists("/dev/loop-control"):
            subprocess.run(["modprobe", "loop"], check=True)
        disk = subprocess.check_output(attach, text=True).strip()
        self.addCleanup(subprocess.run, ["losetup", "--detach", disk], check=True)
        result = self.tool("block-latency", self.script(f"""
            dd if={disk} of=/dev/null iflag=direct bs=4k count=7 status=none
            dd if=/dev/zero of={disk} oflag=direct bs=4k count=3 status=none"""), "--json")
        name = os.path.basename(disk)
        table = json_table(result, "block_latency")
        self.assertEqual((table[name, "read"], table[name, "write"]), (7, 3))
        self.assertNotIn("left out", result.out)


class Memory(Tool):
    def test_page_faults(self):
        result = self.tool("page-faults", workload("chores", "pages", 300), but=MEASURED)
        [faults] = [int(row[2]) for row in result.rows if row[1] == "worker"]
        self.assertGreaterEqual(faults, 300)
        self.assertWithin(faults, *self.bounds(result, "faults"))


class Network(Tool):
    def test_tcp(self):
        rows = self.tool("tcp", workload("network", 4)).rows[1:]
        self.assertEqual([" ".join(row[1:]) for row in rows],
                         ["network connect 127.0.0.1 5001 127.0.0.2 5002",
                          "network accept 127.0.0.2 5002 127.0.0.1 5001",
                          "network fail 127.0.0.1 5003 127.0.0.2 5004"])


class Calls(Tool):
    def test_syscalls(self):
        result = self.tool("syscalls", self.script(
            f"{workload('calls', 2, 500)}; cd /; cd /absent; cd /absent; :"), but="can't cd")
        self.assertIn(["calls", "getppid", "1000", "0"], result.rows)
        self.assertIn(["sh", "chdir", "3", "2"], result.rows)

    def test_syscall_latency(self):
        result = self.tool("syscall-latency", workload("chores", "naps", 5), "--json", but=MEASURED)
        [naps] = [line for line in json_lines(result, "aggregation")
                  if line["keys"] == {"syscall": "clock_nanosleep"}]
        self.assertEqual(naps["value"], 5)
        self.assertNotIn("left out", result.out)
        self.assertGreaterEqual(naps["buckets"][0]["max"], 10_000_000)
        self.assertLessEqual(sum(bucket["min"] * bucket["count"] for bucket in naps["buckets"]),
                             1000 * self.bounds(result, "microseconds")[1])

    def test_syscall_latency_tells_of_a_call_that_is_still_under_way(self):
        os.mkfifo(self.folder / "fifo")
        self.addCleanup(os.close, os.open(self.folder / "fifo", os.O_RDWR))
        result = self.tool("syscall-latency", self.script(f"""
            cat {self.folder}/fifo >/dev/null 2>&1 &
            until grep -qs pipe_read /proc/$!/wchan; do :; done"""))
        self.assertRegex(result.out, "had not returned, and are left out: 1\n")

    @not_in_guest("live/perl runs the same script there")
    @x86_64_only  # sonde knows the insides of perl only there
    def test_perl_calls(self):
        program = self.write("calls.pl", "sub inner { 1 } sub outer { inner() for 1 .. 3 } "
                                         "outer() for 1 .. 2")
        result = self.tool("perl-calls", f"perl {program}")
        self.assertEqual({row[0]: row[3] for row in result.rows[1:]},
                         {"main::inner": "6", "main::outer": "2"})


class Time(Tool):
    def assertSampled(self, samples, result, hertz):
        """The thread spins for 0.4 s. A host that is busy takes timer interrupts from a guest."""
        charged_ms = int(re.search(r"spun \d+ \d+ (\d+)", result.err)[1])
        self.assertWithin(samples, 0.1 * hertz, 1.3 * charged_ms / 1000 * hertz + 5)

    def test_profile(self):
        result = self.tool("profile", workload("spin", 1, 400), "--json", but="^spun")
        self.assertSampled(sum(line["value"] for line in json_lines(result, "aggregation")
                               if "spin`spin" in " ".join(line["keys"]["ustack"])), result, 99)

    @not_in_guest("live/sampling runs the same script there")
    def test_threads(self):
        """The command ends before the first second does."""
        result = self.tool("threads", workload("spin", 1, 400), "--json", but=f"^spun|{LATE_TICKS}")
        tid = int(re.search(r"spun \d+ (\d+)", result.err)[1])
        self.assertSampled(sum(line["value"] for line in json_lines(result, "aggregation")
                               if line["name"] == "all" and line["keys"]["tid"] == tid),
                           result, 100)

    def test_off_cpu(self):
        """A nap starts a little before its thread is off the CPU, or much, if that is preempted."""
        result = self.tool("off-cpu", workload("chores", "naps", 20), "--folded", but=MEASURED)
        asleep = re.findall(r"^worker;.*;main;take_naps;.*;do_nanosleep;.* (\d+)$", result.out,
                            re.MULTILINE)
        self.assertWithin(sum(map(int, asleep)), 100_000, self.bounds(result, "microseconds")[1])

    @may_have_events_hidden
    def test_run_queue(self):
        result = self.tool("run-queue", workload("chores", "naps", 10), "--json", but=MEASURED)
        least, most = self.bounds(result, "switches")
        self.assertWithin(json_table(result, "run_queue_latency")["worker"],
                          least - result.lost("firings skipped"), most)


@not_in_guest("a replay does not depend on the kernel")
class Replayed(Processes, Files, Memory, Network, Calls, Time):
    """The same answers, from a recording."""

    def tool(self, name, command, *flags, but=None):
        trace = self.folder / "trace"
        recording = sonde("record", "-o", trace, "--for", name, "--", *shlex.split(command))
        self.assertStatus(recording, 0)
        result = sonde("run", name, "--from", trace, *flags, privileged=False)
        self.assertClean(result, but="firings skipped")  # by the recorder, which has said so
        result.err = recording.out + recording.err
        return result

    def test_a_recording_for_a_former_text_of_a_tool(self):
        self.tool("syscall-latency", workload("chores", "naps", 5))
        path = self.folder / "trace/script.json"
        text = re.sub(r'"gate": "\w+"', '"gate": "1"', path.read_text())
        for identity, status in ("1a9bc30dfe7dbcb8", 0), ("1", 1):
            path.write_text(re.sub(r'"identity": "\w+"', f'"identity": "{identity}"', text))
            result = sonde("run", "syscall-latency", "--json", "--from", path.parent)
            self.assertStatus(result, status)
            if status == 0:
                self.assertEqual(json_table(result, "syscall_latency")["clock_nanosleep"], 5)
