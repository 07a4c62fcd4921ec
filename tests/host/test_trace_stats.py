"""sonde stats, on made-up traces whose every nanosecond is known."""

import json

from harness import sonde
from harness.made_traces import KINDS, WITH_TASKS, Event, trace_dat_6
from harness.traces import TraceCase, only

MS = 1_000_000
READ, NANOSLEEP, SENDMMSG = 0, 35, 307
ASLEEP, PREEMPTED = 1, 256
CLONE_THREAD = 0x10000


def switch(ms, cpu, prev, state, to):
    return Event(ms * MS, cpu, prev, "sched_switch", [f"t{prev}", prev, 120, state, f"t{to}", to])


def event(ms, cpu, tid, name, *fields):
    return Event(ms * MS, cpu, tid, name, list(fields))


def call(ms, cpu, tid, number, first=0):
    return event(ms, cpu, tid, "sys_enter", number, [first, 0, 0, 0, 0, 0])


class Stats(TraceCase):
    def of(self, *events, kinds=KINDS):
        trace_dat_6(self.folder / "trace.dat", events, kinds)
        return self.stats(self.folder / "trace.dat")

    def test_times_nest_and_add_up(self):
        stats = self.of(
            switch(1, 0, 0, 0, 7),
            event(3, 0, 7, "trap_entry", 14), event(4, 0, 7, "trap_exit", 14),
            call(10, 0, 7, READ, 5),
            event(11, 0, 7, "softirq_entry", 3),
            event(13, 0, 7, "irq_handler_entry", 9, "disk"), event(16, 0, 7, "irq_handler_exit", 9),
            event(18, 0, 7, "softirq_exit", 3),
            switch(20, 0, 7, ASLEEP, 0),
            event(50, 0, 0, "irq_handler_entry", 9, "disk"),
            event(51, 0, 0, "sched_waking", "t7", 7), event(52, 0, 0, "irq_handler_exit", 9),
            switch(56, 0, 0, 0, 7),
            event(58, 0, 7, "sys_exit", READ, 100),
            switch(60, 0, 7, PREEMPTED, 0), switch(67, 0, 0, 0, 7),
            call(70, 0, 7, READ, 5), event(71, 0, 7, "sys_exit", READ, -11))
        times = dict(user_ns=13 * MS, system_ns=6 * MS, trap_ns=MS, softirq_ns=4 * MS, unknown_ns=0)
        self.assertHas(only(stats["threads"]), elapsed_ns=70 * MS, irq_ns=3 * MS, **times,
                       runnable_ns=12 * MS, waiting_ns=31 * MS, preemptions=1)
        self.assertHas(only(stats["cpus"]), irq_ns=5 * MS, idle_ns=41 * MS, **times)
        self.assertHas(only(stats["syscalls"]), name="read", calls=2, errors=1, total_ns=49 * MS,
                       on_cpu_ns=13 * MS, off_cpu_ns=36 * MS)
        self.assertHas(only(stats["waits"]), tid=7, time_ns=31 * MS, waker="disk",
                       object="(descriptor 5 of process 7)")
        self.assertHas(only(stats["files"]), reads=1, read_bytes=100)

    def test_json_keeps_as_many_rows_as_were_asked_for(self):
        self.assertEqual(len(self.of(*(call(n, 0, 7, n) for n in range(20)))["syscalls"]), 20)
        self.assertEqual(len(self.stats("-n", 3, self.folder / "trace.dat")["syscalls"]), 3)

    def test_bytes_that_the_trace_lacks_are_not_0(self):
        stats = self.of(call(1, 0, 7, SENDMMSG, 5), event(2, 0, 7, "sys_exit", SENDMMSG, 2),
                        call(3, 0, 7, READ, 5), event(4, 0, 7, "sys_exit", READ, 10))
        self.assertHas(only(stats["files"]), writes=1, written_bytes=None, read_bytes=10)

    def test_firings_that_the_recorder_skipped_are_lost_events(self):
        self.write("metadata", """trace { major = 1; minor = 8; byte_order = le; };
            event { name = sonde_loss;
                    fields := struct { string name; integer { size = 8; } count; }; };""")
        self.write("stream", b"missed_firings\0\5string_ends\0\7nested_firings\0\1")
        self.assertHas(self.stats(self.folder), lost_events=6)
        report = sonde("lock", "report", "--json", self.folder)
        self.assertHas(json.loads(report.out), lost_events=6)

    def test_each_cpu_has_an_idle_task_of_its_own(self):
        stats = self.of(
            switch(1, 0, 7, ASLEEP, 0), switch(2, 1, 8, ASLEEP, 0),
            event(10, 1, 0, "sched_waking", "t7", 7), switch(15, 0, 0, 0, 7),
            switch(20, 0, 7, ASLEEP, 0))
        self.assertEqual([(row["tid"], row["runnable_ns"], row["preemptions"])
                          for row in stats["threads"]], [(7, 5 * MS, 0), (8, 0, 0)])
        self.assertEqual([row["idle_ns"] for row in stats["cpus"]], [14 * MS, 18 * MS])

    def test_a_wait_names_the_thread_that_ended_it(self):
        stats = self.of(call(1, 0, 7, NANOSLEEP), switch(2, 0, 7, ASLEEP, 8),
                        event(9, 0, 8, "sched_waking", "t7", 7))
        self.assertHas(only(stats["waits"]), reason="timer", time_ns=7 * MS, waker_tid=8,
                       waker="t8")

    def test_threads_are_told_from_processes_without_system_calls(self):
        stats = self.of(switch(1, 0, 0, 0, 7), event(2, 0, 7, "task_newtask", 8, CLONE_THREAD),
                        event(3, 0, 7, "sched_process_fork", 7, 8),
                        event(4, 0, 7, "task_newtask", 9, 0),
                        event(5, 0, 7, "sched_process_fork", 7, 9),
                        event(6, 0, 7, "task_rename", "t7", "maker"), kinds=WITH_TASKS)
        self.assertEqual(sorted((row["tid"], row["pid"]) for row in stats["threads"]),
                         [(7, 7), (8, 7), (9, 9)])
        self.assertHas(only(stats["threads"], tid=7), name="maker")

    def test_what_the_trace_cannot_show_is_unknown(self):
        stats = self.of(call(1, 0, 7, NANOSLEEP), event(9, 0, 7, "sys_exit", NANOSLEEP, 0))
        self.assertHas(only(stats["threads"]), user_ns=None, system_ns=None, irq_ns=None,
                       trap_ns=None, waiting_ns=None, faults=None, unknown_ns=8 * MS)
        self.assertHas(only(stats["syscalls"]), total_ns=8 * MS, on_cpu_ns=None, off_cpu_ns=None)
        self.assertIn("nanosleep 1 0 1 8.000 - -".split(),
                      sonde("stats", "--syscalls", self.folder / "trace.dat").rows)
