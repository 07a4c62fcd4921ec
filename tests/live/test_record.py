"""sonde record, read back by sonde and by babeltrace2."""

import collections
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time

from harness import SONDE, Running, guest_only, sonde, workload
from harness.traces import TraceCase, only

WROTE = r"^sonde: wrote "


def command(name, *arguments):
    return shlex.split(workload(name, *arguments))


class Record(TraceCase):
    def record(self, *arguments, but=WROTE):
        trace = self.folder / "trace"
        self.assertClean(sonde("record", "-o", trace, *arguments), but=but)
        return trace

    def fields(self, trace, name):
        return [event["fields"] for event in self.events("-e", name, trace)
                if event["event"] != "trace.lost"]

    def test_stats_and_babeltrace2_find_what_a_workload_did(self):
        trace = self.record("--", *command("tour", self.folder))
        stats = self.stats(trace)
        self.assertTour(stats)
        self.assertEqual(len(stats["processes"]), 10)
        self.assertEqual(trace.stat().st_mode & 0o077, 0)
        theirs = sonde(trace, program="babeltrace2")
        self.assertClean(theirs)
        self.assertEqual(collections.Counter(re.findall(r"^\S+ \S+ \S+ (\w+):", theirs.out, re.M)),
                         {row["event"].split(".")[1]: row["count"] for row in stats["events"]})

    def test_stats_records_a_command_itself(self):
        result = sonde("stats", "--json", "--", *command("tour", self.folder),
                       env={"TMPDIR": str(self.folder)})
        self.assertClean(result)
        self.assertTour(json.loads(result.out))
        self.assertEqual(list(self.folder.glob("sonde-*")), [])

    def test_stats_leaves_nothing_when_its_reader_has_gone(self):
        sonde("-c", '"$0" stats -- true | true', SONDE, program="sh",
              env={"TMPDIR": str(self.folder)})
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_report_for_programs_has_the_standard_output_to_itself(self):
        for report in "stats", "lock":
            for flags, start in (["--json"], "{"), (["--html", "-"], "<!"):
                result = sonde(report, *flags, "--", "echo", "hello")
                self.assertClean(result, but="^hello$|firings? missed")
                self.assertEqual((result.out[:len(start)], result.err[:6]), (start, "hello\n"))

    def test_bytes_of_many_messages_count_and_a_peek_does_not(self):
        stats = self.stats(self.record(*command("messages", 5)))
        self.assertHas(only(stats["files"], kind="socket"), writes=1, written_bytes=1500, reads=1,
                       read_bytes=1500)

    def test_ids_are_those_of_a_pid_namespace(self):
        trace = self.folder / "trace"
        self.assertClean(sonde("--pid", "--fork", "--mount-proc", SONDE, "record", "-o", trace,
                               *command("tour", self.folder), program="unshare"), but=WROTE)
        stats = self.stats(trace)
        self.assertHas(only(stats["processes"], name="tour"), pid=2, parent_pid=1)
        self.assertHas(only(stats["processes"], name="writer"), parent_pid=2, written_bytes=10021)

    def test_a_function_is_followed_into_children_with_its_stacks(self):
        trace = self.record("--no-defaults", "-g", "-e", "pid$target:a.out:greet:entry",
                            *command("family"))
        calls = self.fields(trace, "greet_entry")
        self.assertEqual(collections.Counter(next(iter(call.values())) for call in calls),
                         {0: 1, 1: 10, 2: 10, 3: 10})
        names = {place["place"]: place["function"] for place in self.fields(trace, "sonde_place")}
        for call in calls:
            self.assertEqual([names[place] for place in call["callstack_user"][:2]],
                             ["greet", "main"])
        program = [file for file in self.fields(trace, "sonde_mapping") if "family" in file["path"]]
        self.assertRegex(only(program)["build_id"], "^[0-9a-f]{40}$")

    def test_a_path_on_an_absent_page_is_read_at_return(self):
        path = self.write("path", "/no/such/file\0")
        trace = self.record(*command("paths", "untouched", path))
        self.assertIn("/no/such/file", [fields.get("path") or fields.get("filename")
                                        for fields in self.fields(trace, "syscall_*")])

    def test_what_arguments_point_to_is_read_wherever_they_stand(self):
        script = self.write("calls.py", """import os, socket, sys
os.chdir(sys.argv[1])
here = os.open(".", os.O_RDONLY)
os.symlink("a", "b", dir_fd=here)
os.link("b", "c", src_dir_fd=here, follow_symlinks=False)
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind("s"), client.bind("t"), server.listen(), client.connect("s"), server.accept()
print(*os.pipe(), *(end.detach() for end in socket.socketpair()), file=open("ends", "w"))""")
        trace = self.record("--", sys.executable, "-IS", script, self.folder)
        ends = [int(word) for word in (self.folder / "ends").read_text().split()]
        for event, fields in [("entry_symlinkat", {"oldname": "a", "newname": "b"}),
                              ("entry_linkat", {"oldname": "b", "newname": "c"}),
                              ("entry_connect", {"path": "s"}), ("exit_accept4", {"path": "t"}),
                              ("exit_pipe2", {"fildes": ends[:2]}),
                              ("exit_socketpair", {"usockvec": ends[2:]})]:
            self.assertHas(self.fields(trace, f"syscall_{event}")[-1], **fields)

    def test_a_name_with_control_codes_stays_text(self):
        trace = self.record(*command("paths", "plain"), os.fsdecode(b'/a\x1b[2J\n"\xff'))
        line, = [line for line in sonde("dump", trace).out.split("\n") if "dfd=-77" in line]
        self.assertIn(r'filename="/a\x1b[2J\n\"\xff"', line)
        self.assertHas(only(self.fields(trace, "syscall_entry_openat"), dfd=-77),
                       filename='/a\x1b[2J\n"\xff')

    def test_32_bit_calls_have_their_own_names(self):
        trace = self.record(*command("int80"))
        self.assertEqual(len(self.fields(trace, "compat_syscall_entry_getpid")), 5)
        self.assertEqual(self.fields(trace, "*writev"), [])

    def test_losses_are_marked_where_they_happened(self):
        trace = self.folder / "trace"
        result = sonde("record", "-o", trace, "-b", "4k", "--no-defaults", "-e",
                       "syscall::getppid:entry", *command("calls", 4, 20000))
        self.assertClean(result, but=f"{WROTE}|events lost")
        stats = self.stats(trace)
        self.assertEqual(stats["lost_events"], result.lost("events lost"))
        calls = only(stats["events"], event="syscall.getppid_entry")["count"]
        # The others that may be lost are the births and ends of five threads.
        self.assertTrue(80000 <= calls + stats["lost_events"] <= 80009, (calls, stats["losses"]))
        discarded = re.findall(r"discarded (\d+) event", sonde(trace, program="babeltrace2").err)
        self.assertEqual(sum(map(int, discarded)), stats["lost_events"])

    def await_calls(self, trace, count):
        deadline = time.monotonic() + 100
        while len(sonde("dump", "-e", "syscall_entry_getppid", trace).rows) < count:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def test_a_killed_recorder_leaves_a_trace(self):
        trace = self.folder / "trace"
        with Running("record", "-o", trace, *command("calls", 1, 1001, "hold")) as running:
            self.await_calls(trace, 1000)
            running.interrupt(signal.SIGKILL)
        self.assertEqual(only(self.stats(trace)["syscalls"], name="getppid")["calls"], 1000)

    def test_a_running_process_is_recorded_with_its_open_files(self):
        trace, log = self.folder / "trace", self.folder / "log"
        with log.open("w") as out, subprocess.Popen(["cat"], stdin=subprocess.PIPE,
                                                    stdout=out) as cat:
            with Running("record", "-o", trace, "-p", cat.pid) as running:
                while not sonde("dump", "-e", "syscall_exit_write", trace).out:
                    os.write(cat.stdin.fileno(), b"12345")
                cat.stdin.close()
                self.assertClean(running.finish(), but=WROTE)
        row = only(self.stats(trace)["files"], file=str(log))
        self.assertHas(row, pid=cat.pid, name="cat")
        self.assertTrue(row["written_bytes"] and row["written_bytes"] % 5 == 0, row)

    def test_a_ring_keeps_the_latest(self):
        trace = self.folder / "trace"
        script = f"{workload('calls', 1, 20000)}; echo done; read line"
        with Running("record", "-o", trace, "--ring", "200k", "sh", "-c", script) as running:
            running.wait_for("done")
            self.assertEqual(list(trace.iterdir()), [])
            running.process.send_signal(signal.SIGUSR1)
            running.wait_for("snapshot-1", "err")
            self.assertClean(running.finish(), but=WROTE)
        for snapshot in trace / "snapshot-1", trace / "snapshot-2":
            stats = self.stats(snapshot)
            self.assertLess(sum(file.stat().st_size for file in snapshot.glob("*/chan*")), 220_000)
            self.assertTrue(2000 < only(stats["syscalls"], name="getppid")["calls"] < 5000)
            self.assertFalse(stats["lost_events_exact"])
        self.assertEqual(len(self.fields(trace / "snapshot-2", "syscall_entry_exit_group")), 2)

    def test_a_ring_keeps_the_names_of_its_stacks(self):
        trace = self.record("--ring", "200k", "-g", *command("chains", "plain", 5000))
        trace /= "snapshot-1"
        self.assertFalse(self.stats(trace)["lost_events_exact"])
        names = {place["place"]: place["function"] for place in self.fields(trace, "sonde_place")}
        stack = self.fields(trace, "syscall_entry_getppid")[-1]["callstack_user"]
        self.assertEqual([names.get(place) for place in stack[:5]], "getppid c b a main".split())
        self.assertStatus(sonde(trace, program="babeltrace2"), 0)

    def test_a_signal_ends_a_recording_that_is_whole(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            trace = self.folder / number.name
            with Running("record", "-o", trace, *command("calls", 1, 1001, "hold")) as running:
                self.await_calls(trace, 1000)
                running.process.send_signal(number)
                running.wait_for(WROTE, "err")
                self.assertClean(running.finish(), but=WROTE)
            self.assertEqual(only(self.stats(trace)["syscalls"], name="getppid")["calls"], 1000)

    def test_nothing_is_overwritten(self):
        self.write("precious", "data")
        self.assertRefused(sonde("record", "-o", self.folder, "true"), "is not empty")
        self.assertRefused(sonde("record", "-o", self.folder / "a", "-e", "no_such", "true"),
                           "no probe")
        self.assertRefused(sonde("record", "-o", self.folder / "b", "true", privileged=False),
                           "privilege")
        self.assertEqual(os.listdir(self.folder), ["precious"])

    @guest_only("it records the whole system")
    def test_the_whole_system(self):
        trace = self.record("-a", "-e", "fbt::handle_mm_fault:", *command("tour", self.folder),
                            but=f"{WROTE}|firings missed")
        stats = self.stats(trace)
        self.assertTour(stats)
        self.assertHas(only(stats["processes"], name="kthreadd"), pid=2)
        self.assertGreater(only(stats["system"])["idle_ns"], 0)
        self.assertGreater(only(stats["processes"], name="executed")["trap_ns"], 0)
