"""Scripts on traces, without privilege: made-up ones in every format, and kept recordings."""

import json
import re
import shutil

from harness import EXAMPLES, ROOT, Case, dtrace, sonde, stap
from harness import made_traces as made
from harness.made_traces import LOST, WRITERS, Event

RECORDINGS = ROOT / "tests/recordings"
TOUR = RECORDINGS / "format-1"
SECOND, MS = 10**9, 10**6
READ, EXECVE, GETPPID = 0, 59, 110
SLEEPING, PREEMPTED = 1, 256

LATENCY_D = """
    syscall:::entry { self->start = timestamp; }
    syscall:::return /self->start/ {
        printf("%d %s %d\\n", tid, probefunc, timestamp - self->start);
        self->start = 0;
    }"""
LATENCY_STAP = """
    global start
    probe syscall.read { start[tid()] = gettimeofday_ns() }
    probe syscall.read.return {
        if (tid() in start) printf("%d %s %d\\n", tid(), name, gettimeofday_ns() - start[tid()])
        delete start[tid()]
    }"""
# The end of the run sees this array, so it cannot be kept with each thread.
LATENCY_IN_A_TABLE = LATENCY_STAP + " probe end { foreach (thread in start) left++ }"


def entry(time, tid, number=READ, cpu=0, first=3):
    return Event(time, cpu, tid, "sys_enter", [number, [first, 0, 0, 0, 0, 0]])


def leave(time, tid, number=READ, cpu=0, result=0):
    return Event(time, cpu, tid, "sys_exit", [number, result])


def switch(time, old, new, cpu=0, state=SLEEPING):
    return Event(time, cpu, old, "sched_switch", [f"task{old}", old, 120, state, f"task{new}", new])


def replay(run, script, trace, *flags):
    return run(script, "--from", trace, *flags, privileged=False)


class Made(Case):
    def trace(self, events, writer=made.perf_data):
        path = self.folder / writer.__name__
        writer(path, events)
        return path

    def in_every_format(self, events):
        return [self.trace(events, writer) for writer in WRITERS]

    def test_each_thread_has_its_own_variables(self):
        events = [entry(1000, 7), entry(1100, 8, cpu=1), leave(1500, 7), leave(3100, 8, cpu=1)]
        for trace in self.in_every_format(events):
            self.assertPrints(replay(dtrace, LATENCY_D, trace), "7 read 500\n8 read 2000\n\n")
            self.assertPrints(replay(stap, LATENCY_STAP, trace), "7 read 500\n8 read 2000\n")

    def test_each_cpu_has_an_idle_task_of_its_own(self):
        trace = self.trace([switch(MS, 7, 0), switch(2 * MS, 8, 0, cpu=1),
                            Event(10 * MS, 1, 0, "sched_waking", ["task7", 7]),
                            switch(15 * MS, 0, 7, state=0), switch(20 * MS, 0, 8, cpu=1, state=0)])
        self.assertPrints(replay(dtrace, """
            sched:::on-cpu /!tid/ { self->since = timestamp; }
            sched:::off-cpu /self->since/ {
                printf("CPU %d idle %d\\n", cpu, (timestamp - self->since) / 1000000);
            }
            sched:::preempt { printf("preempted\\n"); }
            sched:::wakeup { woken[args[0]->pr_lwpid] = timestamp; }
            sched:::on-cpu /woken[tid]/ {
                printf("%d waited %d\\n", tid, (timestamp - woken[tid]) / 1000000);
            }""", trace), "CPU 0 idle 14\n7 waited 5\nCPU 1 idle 18\n\n")

    def test_lines_from_two_cpus_come_in_event_order(self):
        events = [entry(1000 + turn, 7 + turn % 2, GETPPID, turn % 2, turn)
                  for turn in range(10000)]
        expected = "".join(f"{turn} {turn % 2}\n" for turn in range(10000)) + "\n"
        for trace in self.in_every_format(events):
            result = replay(dtrace, 'syscall::getppid:entry { printf("%d %d\\n", arg0, cpu); }',
                            trace)
            self.assertClean(result)
            self.assertTrue(result.out == expected, result)

    def test_clauses_on_one_tick_run_in_source_order(self):
        trace = self.trace([entry(SECOND, 7), leave(3 * SECOND + MS, 7)])
        script = "".join(f'tick-1s {{ printf("{number}\\n"); }}' for number in (1, 2, 3))
        self.assertPrints(replay(dtrace, script, trace), "1\n2\n3\n" * 2 + "\n")

    def test_timers_tick_on_the_clock_of_the_trace(self):
        hour = 3600 * SECOND
        times = hour, hour + 1, 3 * hour + 1, 4 * hour + 5
        trace = self.trace([entry(time, 7) for time in times])
        result = replay(dtrace, """
            syscall::read:entry { n++; }
            BEGIN, tick-1h, END { printf("%s %d %d\\n", probename, timestamp, n); }""", trace)
        self.assertPrints(result, f"BEGIN {hour} 0\ntick-1h {2 * hour} 2\ntick-1h {3 * hour} 2\n"
                                  f"tick-1h {4 * hour} 3\nEND {4 * hour + 5} 4\n\n")

    def test_a_run_ends_at_its_exit_or_its_time_limit(self):
        trace = self.trace([entry(SECOND * turn, 7) for turn in range(1, 10)])
        count = "syscall::read:entry { n++; } END { trace(n); }"
        result = replay(dtrace, count + " syscall::read:entry /n == 4/ { exit(3); }", trace)
        self.assertEqual((result.status, result.rows), (3, [["4"]]))
        self.assertEqual(replay(dtrace, count, trace, "--duration", "2.5").rows, [["3"]])

    def test_no_call_is_timed_across_a_loss(self):
        events = [entry(1000, 7), Event(2000, 0, 7, LOST, [7]), leave(3000, 7),
                  entry(4000, 7), leave(4250, 7)]
        scripts = (dtrace, LATENCY_D), (stap, LATENCY_STAP), (stap, LATENCY_IN_A_TABLE)
        for trace in self.in_every_format(events):
            for run, script in scripts:
                result = replay(run, script, trace, *["-w"] * (run is stap))
                self.assertEqual((result.status, result.rows), (0, [["7", "read", "250"]]), result)
                self.assertEqual(result.lost("events were lost"), 7)
                self.assertEqual(result.lost("returns left out"), 1)
                self.assertRegex(result.err,
                                 r"CPU 0 has 1 gap from 0.000001000 to 0.00000[23]000, of 7 events")

    def test_a_return_after_a_loss_still_counts_where_nothing_is_paired(self):
        trace = self.trace([entry(1000, 7), Event(2000, 0, 7, LOST, [7]), leave(3000, 7)])
        self.assertEqual(replay(dtrace, "syscall::read: { @ = count(); }", trace).rows, [["2"]])

    def test_nothing_is_timed_from_a_switch_across_a_loss(self):
        trace = self.trace([switch(1000, 7, 8), Event(2000, 1, 9, LOST, [3]), switch(3000, 8, 7),
                            switch(3500, 7, 8)])
        result = replay(dtrace, """
            sched:::on-cpu { self->since = timestamp; }
            sched:::off-cpu /self->since/ {
                printf("%s %d\\n", execname, timestamp - self->since);
            }""", trace)
        self.assertEqual(result.rows, [["task7", "500"]])

    def test_reads_of_tasks_are_answered_from_fields(self):
        events = [switch(1000, 7, 8, state=PREEMPTED), switch(2000, 8, 7)]
        in_stap = """
            probe kernel.trace("sched_switch") {
                printf("%d %s %d ", $prev->pid, kernel_string($prev->comm), $prev->prio)
                printf("%d %d ", $preempt, $prev_state)
            }
            probe scheduler.cpu_off {
                println(task_execname(task_next), " ", task_tid(task_next), " ", idle)
            }"""
        in_d = """
            sched:::preempt, sched:::sleep, sched:::on-cpu { printf("%s %d, ", probename, tid); }
            sched:::off-cpu { printf("to %s %d, ", args[1]->pr_fname, args[0]->pr_lwpid); }"""
        for trace in self.in_every_format(events):
            self.assertPrints(replay(stap, in_stap, trace),
                              "7 task7 120 1 0 task8 8 0\n8 task8 120 0 1 task7 7 0\n")
            self.assertPrints(replay(dtrace, in_d, trace),
                              "preempt 7, to task8 8, on-cpu 8, sleep 8, to task7 7, on-cpu 7, \n")

    def test_a_wait_in_a_run_queue(self):
        trace = self.trace([switch(1000, 7, 8, state=PREEMPTED), switch(1600, 8, 7)])
        self.assertPrints(replay(dtrace, """
            sched:::enqueue { since[args[0]->pr_lwpid] = timestamp; }
            sched:::on-cpu /since[tid]/ { trace(timestamp - since[tid]); }""", trace), "600\n")

    def test_a_name_is_not_kept_past_an_exec(self):
        trace = self.trace([switch(1000, 8, 7), entry(2000, 7, EXECVE), leave(3000, 7, EXECVE)],
                           made.trace_dat_6)
        result = replay(dtrace, 'syscall::execve: { printf("%s\\n", execname); }', trace)
        self.assertEqual(result.rows, [["task7"], ["<unknown>"]])

    def test_a_task_is_the_same_key_at_every_event(self):
        trace = self.trace([Event(1000, 0, 7, "sched_waking", ["task8", 8]), switch(1700, 7, 8)])
        self.assertPrints(replay(stap, """
            global woken
            probe kernel.trace("sched_waking") { woken[$p] = ktime_get_ns() }
            probe kernel.trace("sched_switch") { println(ktime_get_ns() - woken[$next]) }""",
                                 trace), "700\n")

    def test_a_profile_samples_what_the_switches_say_is_running(self):
        trace = self.trace([switch(SECOND, 0, 7), switch(SECOND + 205 * MS, 9, 0, cpu=1),
                            switch(SECOND + 305 * MS, 7, 8), switch(2 * SECOND + MS, 8, 0)])
        result = replay(dtrace, "profile-100 /pid/ { @[execname, cpu] = count(); }", trace)
        self.assertClean(result)
        self.assertEqual(result.rows,
                         [["task9", "1", "20"], ["task7", "0", "30"], ["task8", "0", "70"]])

    def test_a_profile_is_refused_where_switches_are_missing(self):
        trace = self.trace([switch(SECOND * turn, 7, 8) for turn in range(1, 9)])
        self.assertRefused(replay(dtrace, "profile-100 { @ = count(); }", trace),
                           "no events of profile:::profile-100")

    def test_a_name_is_looked_for_further_on_and_never_guessed(self):
        trace = self.trace([entry(1000, 7), entry(1100, 9, cpu=1), switch(2000, 7, 8)],
                           made.trace_dat_6)
        result = replay(dtrace, 'syscall::read:entry { printf("%s %d\\n", execname, pid); }', trace)
        self.assertEqual(result.rows, [["task7", "-1"], ["<unknown>", "-1"]])
        self.assertEqual((result.lost("<unknown>"), result.lost("-1 for an id")), (1, 2))

    def test_what_a_trace_lacks_is_refused_before_the_start(self):
        trace = self.trace([entry(1000, 7), switch(2000, 7, 8)])
        for clause, lack in [
            ("syscall::openat:entry { trace(copyinstr(arg1)); }", "the string that is read here"),
            ("syscall::read:entry { trace(uid); }", "the uid"),
            ("syscall::read:entry { ustack(); }", "user stacks"),
            ("syscall::read:entry { printf(\"%Y\", walltimestamp); }", "the time of day"),
            ("rawtp:::sched_switch { trace(args[1]->flags); }", "the memory that is read here"),
            ("rawtp:::sched_switch { trace(arg1); }", "this address"),
            ("rawtp:::sched_switch { t = arg1; } END { trace(t); }", "this address"),
            ("rawtp:::sched_wakeup {}", "does not match any probes"),
            ("fbt::vfs_read:entry {}", "does not match any probes"),
            ("syscall::read:entry { trace(`jiffies); }", "jiffies"),
        ]:
            with self.subTest(clause):
                script = self.write("needs.d", f'BEGIN {{ printf("begun"); }} {clause}')
                result = sonde("run", "--from", trace, script, privileged=False)
                self.assertRefused(result, lack)
                self.assertIn(f"sudo sonde record --for {script} -- COMMAND", result.err)
                self.assertEqual(result.out, "")

    def test_the_remedy_for_a_one_liner_has_its_flags(self):
        script = "probe syscall.read { println(uid()) }"
        result = replay(stap, script, self.trace([entry(1, 7)]), "-x", 7)
        self.assertRefused(result, re.escape(f"sonde record --for stap -e '{script}' -- COMMAND"))

    def test_a_script_may_do_without_some_probes_but_not_all(self):
        trace = self.trace([entry(1000, 7)])
        absent = "perl*:::sub-entry { @ = count(); }"
        self.assertRefused(replay(dtrace, absent, trace, "-Z"), r"no events of perl\*")
        result = replay(dtrace, absent + " syscall::read:entry { @ = count(); }", trace, "-Z")
        self.assertClean(result, but=r"no events of perl\*")
        self.assertEqual((result.rows, len(result.err.splitlines())), ([["1"]], 1))

    def test_nothing_is_started_signalled_or_overwritten(self):
        trace = self.trace([entry(1000, 7)])
        whole = trace.read_bytes()
        self.assertRefused(replay(dtrace, "BEGIN {}", trace, "-c", "true"), "-c cannot be used")
        self.assertRefused(replay(dtrace, "syscall:::entry { raise(0); }", trace, "-w"),
                           "cannot be signalled")
        self.assertRefused(replay(stap, "probe begin { exit() }", trace, "-o", trace),
                           "is the input itself")
        self.assertEqual(trace.read_bytes(), whole)

    def test_a_script_is_not_its_own_output(self):
        for text, *words in (("probe begin { println(1) exit() }", "stap"),
                             ("BEGIN { trace(1); exit(0); }", "dtrace", "-s"),
                             ("provider shop { probe sold(); };", "dtrace", "-h", "-s")):
            script = self.write("script", text)
            self.assertRefused(sonde(words[0], "-o", script, *words[1:], script),
                               "is the input itself")
            self.assertEqual(script.read_text(), text)

    def test_a_trace_that_is_cut_gives_its_start_and_fails(self):
        trace = self.trace([entry(1000 + turn, 7) for turn in range(1000)], made.trace_dat_6)
        trace.write_bytes(trace.read_bytes()[:-5000])
        result = replay(dtrace, "syscall::read:entry { @ = count(); }", trace)
        self.assertRefused(result, "cut short")
        self.assertTrue(900 < int(result.out) < 1000, result)

    def test_json_has_the_times_and_the_losses_of_the_trace(self):
        trace = self.trace([entry(1000, 7), Event(2000, 0, 7, LOST, [7]), entry(3000, 7)])
        result = replay(dtrace, "syscall::read:entry { trace(tid); }", trace, "--json")
        lines = [json.loads(line) for line in result.out.splitlines()]
        self.assertEqual([line["time"] for line in lines if line["type"] == "record"], [1000, 3000])
        self.assertEqual([line["count"] for line in lines if line["type"] == "loss"], [7])


class Kept(Case):
    """tests/workloads/tour.c, as recorded on another kernel."""

    def test_paths_and_counts_of_a_recording_of_events(self):
        result = replay(dtrace, """
            syscall::openat:entry /execname == "writer"/ { self->path = arg1; }
            syscall::openat:return /self->path/ {
                printf("%s\\n", copyinstr(self->path));
                self->path = 0;
            }
            syscall::write:return /execname == "writer"/ { @bytes = sum(arg0); }
            syscall::getppid:entry { @marks[execname, pid != tid, ppid != pid] = count(); }
            syscall::kill:entry { @kills = count(); }
            proc:::exec-success { @programs[execname] = count(); }
            proc:::create, proc:::lwp-create { @made[probename] = count(); }""", TOUR)
        self.assertClean(result)
        self.assertEqual(result.rows,
                         [["a"], ["b"], ["10021"], ["threads", "1", "1", "150"], ["exe", "1"],
                          ["create", "9"], ["lwp-create", "12"]])

    def test_the_variables_of_a_system_call(self):
        result = replay(stap, """
            probe syscall.openat { if (execname() == "writer") println(filename_unquoted) }
            probe syscall.write.return { if ($count == 7) println(retstr) }""", TOUR)
        self.assertPrints(result, "a\nb\n7\n7\n7\n")

    def test_a_recording_for_a_script_gives_what_the_script_gave_live(self):
        recordings = sorted(RECORDINGS.glob("script-format-*"))
        self.assertTrue(recordings)
        for recording in recordings:
            with self.subTest(recording.name):
                result = sonde("run", "--from", recording / "trace", recording / "script.d",
                               privileged=False)
                self.assertPrints(result, (recording / "live.out").read_text())
                self.assertClean(sonde("dump", recording / "trace"))

    def test_a_damaged_manifest_is_named(self):
        trace = shutil.copytree(RECORDINGS / "script-format-2/trace", self.folder / "trace")
        (trace / "script.json").write_text('{"probes": {"a": 1}}')
        self.assertRefused(replay(dtrace, "BEGIN {}", trace), "script.json is damaged")
        (trace / "script.json").unlink()
        self.assertRefused(replay(dtrace, "BEGIN {}", trace), "cannot read .*script.json")

    def test_the_demo(self):
        result = sonde("run", "--from", EXAMPLES / "files.trace", EXAMPLES / "syscalls.d",
                       privileged=False)
        self.assertClean(result)
        calls = {row[0]: row[2] for row in result.rows if len(row) == 4}
        self.assertEqual([calls["write"], calls["fsync"], calls["preadv"]], ["1000", "10", "1000"])
