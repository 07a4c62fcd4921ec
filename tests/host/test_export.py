"""What sonde export writes, on made-up traces whose every nanosecond is known."""

import os
import re
import struct
import subprocess
from collections import defaultdict

from harness import BUILD, ROOT, SHARED, needs_shared, sonde
from harness.exports import (ASLEEP, MS, ExportCase, Page, lane_totals, message, pipeline, spans,
                             switch, write_busy_trace)
from harness.made_traces import LOST, Event, perf_record
from harness.traces import ACTIVITIES


def story(timeline, lane):
    return [(span.activity, sum(span.times.values()) / MS,
             timeline["causes"][span.cause - 1] if span.cause else None) for span in spans(lane)]


class Timeline(ExportCase):
    def assertAgreesWithStats(self, trace, step=1):
        timeline, stats = self.page("export", trace).one("timeline"), self.stats(trace)

        def times(row):
            return {name: row[f"{name}_ns"] for name in ACTIVITIES if row[f"{name}_ns"]}

        self.assertEqual([lane_totals(timeline, lane) for lane in timeline["cpus"][::step]],
                         [times(row) for row in stats["cpus"][::step]])
        rows = [row for row in stats["threads"] if row["elapsed_ns"]]
        self.assertEqual(len(timeline["threads"]), len(rows))
        for lane in timeline["threads"][::step]:
            self.assertIn((lane[4], lane_totals(timeline, lane)),
                          [(row["tid"], times(row)) for row in rows])
        return timeline

    def test_a_thread_s_lane_tells_its_story(self):
        timeline = self.assertAgreesWithStats(self.trace(pipeline()))
        writer, reader = timeline["threads"]
        self.assertEqual(story(timeline, reader), [
            ("user", 10, None), ("system", 2, "read"), ("waiting", 38, "descriptor"),
            ("runnable", 5, None), ("system", 3, "read"), ("user", 2, None), ("system", 1, "read"),
            ("waiting", 20, "descriptor"), ("runnable", 3, None), ("system", 6, "read"),
            ("user", 10, None)])
        self.assertEqual([wait[1:] for wait in timeline["waits"]], [
            ["(descriptor 5 of process 7)", "writer", 8, writer[0]],
            ["(descriptor 6 of process 7)", "disk"]])

    def test_a_window_cuts_the_lanes_and_not_the_tables(self):
        page = self.page("export", "--begin", "0.140", "--end", "0.157", self.trace(pipeline()))
        timeline = page.one("timeline", begin=str(140 * MS), length=17 * MS)
        self.assertEqual(story(timeline, timeline["threads"][1]), [
            ("waiting", 10, "descriptor"), ("runnable", 5, None), ("system", 2, "read")])
        self.assertEqual(page.rows(key="cpus")[0]["elapsed_ns"], 100 * MS)
        self.assertIn("a part of the trace", page.warnings)
        result = sonde("export", "--html", "-", "--begin", "9", self.folder / "trace.dat")
        self.assertRefused(result, "nothing between --begin and --end")

    def test_time_across_a_loss_is_unknown(self):
        events = pipeline()
        events.insert(13, Event(154 * MS, 0, 0, LOST, [7]))
        timeline = self.assertAgreesWithStats(self.trace(events))
        self.assertIn(("unknown", 5, None), story(timeline, timeline["threads"][1]))
        self.assertIn("lost 7 events", Page(self.html).warnings)

    def test_merging_keeps_the_totals_and_bounds_the_page(self):
        write_busy_trace(self.folder / "busy.dat", 1_200_000, cpus=16)
        timeline = self.assertAgreesWithStats(self.folder / "busy.dat", step=16)
        for lanes, budget in (timeline["cpus"], 2_800_000), (timeline["threads"], 4_200_000):
            self.assertLess(sum(len(lane[3]) for lane in lanes) * 3 / 4, budget + 100 * len(lanes))
            merged = [span for span in spans(lanes[0]) if span.pieces > 1]
            self.assertLessEqual(max(sum(span.times.values()) for span in merged), lanes[0][2])

    def test_what_does_not_fit_is_counted(self):
        names = {tid: "<" * 15 for tid in range(1, 50_002)}
        page = self.page("export", self.trace(
            [switch(tid * 1000, 0, tid, ASLEEP, tid + 1, names) for tid in range(1, 50_001)]))
        timeline, threads = page.one("timeline"), page.one("table", key="threads")
        self.assertGreater(min(timeline["omittedLanes"], threads["omitted"]), 0)
        self.assertEqual(len(timeline["threads"]) + timeline["omittedLanes"], 1 + 49_999)
        self.assertEqual(len(threads["rows"]) + threads["omitted"], 50_001)

    def test_a_recording(self):
        self.assertAgreesWithStats(ROOT / "tests/recordings/format-1")

    @needs_shared
    def test_the_traces_of_other_tools(self):
        for name in "perf/perf-z.data", "trace-cmd/trace-v7-zstd.dat", "lttng/ctf":
            self.assertAgreesWithStats(SHARED / "fixtures" / name)


class Tables(ExportCase):
    def test_they_are_those_of_the_json(self):
        trace = self.trace(pipeline())
        stats = self.stats(trace)
        for command in "export", "stats":
            page = self.page(command, trace)
            self.assertEqual(self.result.out, "")
            for key in "system cpus processes threads syscalls waits files events".split():
                rows = page.rows(key=key)
                shown = [{name: row[name] for name in rows[0]} for row in stats[key]]
                self.assertEqual(rows, shown)

    def test_stats_takes_its_options(self):
        page = self.page("stats", "--syscalls", "-n", 1, self.trace(pipeline()))
        self.assertHas(page.one("table"), key="syscalls", omitted=1)

    def test_locks(self):
        trace = self.trace(pipeline())
        for command in "export", "lock report":
            page = self.page(command, trace)
            self.assertHas(page.rows(key="locks")[0], contended=1, wait_total=3 * MS, type="mutex")
            self.assertEqual(page.stacks("Waiting for locks"), {"0x1000": 3 * MS})
        page = self.page("lock report", "-Y", "spinlock", trace)
        self.assertEqual((page.rows(key="locks"), page.named("flame")), ([], []))

    def test_a_damaged_trace_gives_a_page_that_says_so(self):
        trace = self.trace(pipeline())
        os.truncate(trace, trace.stat().st_size - 4000)
        self.assertStatus(sonde("export", "--html", self.folder / "page.html", trace), 1)
        self.assertIn("damaged", Page(self.folder / "page.html").warnings)


class Folded(ExportCase):
    def test_a_trace_with_no_stacks_gives_its_time(self):
        trace = self.trace(pipeline(reader="a;b\n")[:10] + pipeline(reader="a;b\n")[12:])
        self.assertEqual(self.folded(trace), {
            "writer;user": 97 * MS, "writer;system": 3 * MS,
            "a:b ;user": 22 * MS, "a:b ;system": 12 * MS, "a:b ;runnable": 8 * MS,
            "a:b ;waiting;descriptor;(descriptor 5 of process 7)": 38 * MS,
            "a:b ;waiting;descriptor;(descriptor 6 of process 7)": 20 * MS})
        self.assertRefused(sonde("export", "--folded", "-", "--graph", "cpu", trace),
                           "no graph 'cpu', only time")

    def perf_samples(self, inode):
        """A parent maps a program, and its child is sampled: twice in b, and once in the kernel."""
        program, base, kernel = BUILD / "tests/workloads/chains", 0x5000_0000, 0xffffffff81000000
        symbols = {name: base + int(address, 16) for address, name in re.findall(
            r"(\w+) T (\w+)", subprocess.check_output(["nm", program], text=True))}
        callers = [-512 % 2**64, symbols["b"], symbols["a"] + 1, symbols["main"] + 1]

        def mapping(pid, start, number, path):
            where = struct.pack("<iiQQQQQQII", pid, pid, start, 1 << 24, 0, 0, number, 0, 5, 2)
            return perf_record(10, where + os.fsencode(path) + b"\0")

        def sample(*chain):
            return perf_record(9, struct.pack(f"<iiQQ{len(chain)}Q", 8, 8, 1, len(chain), *chain))

        attr = struct.pack("<IIQQQQQ", 1, 64, 0, 1, 0x26, 0, 0).ljust(64, b"\0")
        self.write("kallsyms", f"{kernel:x} T _text\n{kernel + 64:x} T work\n"
                               f"{kernel + (1 << 24):x} T _etext\n")
        return self.write("perf.data", b"".join([
            struct.pack("<8sQ", b"PERFILE2", 16), perf_record(64, attr),
            mapping(-1, kernel, 0, "[kernel.kallsyms]_text"),
            mapping(7, base, inode or os.stat(program).st_ino, program),
            perf_record(7, struct.pack("<iiiiQ", 8, 7, 8, 7, 0)),
            perf_record(3, struct.pack("<ii", 8, 8) + b"child\0"),
            sample(*callers), sample(*callers), sample(-128 % 2**64, kernel + 70, *callers)]))

    def test_perf_s_frames_are_named_from_the_same_files(self):
        self.assertEqual(self.folded(self.perf_samples(0), "--kallsyms", self.folder / "kallsyms"),
                         {"child;main;a;b": 2, "child;main;a;b;work": 1})

    def test_perf_s_frames_are_not_named_from_other_files(self):
        trace = self.perf_samples(inode=1)
        other = self.write("other", "ffffffff81000000 T _text\nffffffff81900000 T _etext\n")
        self.assertEqual(self.folded(trace, "--kallsyms", other),
                         {"child;[chains]": 2, "child;[chains];[kernel]": 1})


class Perfetto(ExportCase):
    def read(self, events, *options):
        """Sorts and nests as Perfetto does. The numbers are those of its perfetto_trace.proto."""
        path = self.folder / "out.pftrace"
        self.assertClean(sonde("export", "--perfetto", path, *options, self.trace(events)))
        tracks, events, self.ftrace = {}, [], []
        for packet in map(message, message(path.read_bytes())[1]):
            self.assertEqual(packet[10], [1])
            for track in map(message, packet[60]):
                thread = [message(found)[5][0] for found in track[4]]
                tracks[track[1][0]] = b"".join(track[2] + thread).decode()
            events += [(packet[8][0] / MS, tracks[event[11][0]], event)
                       for event in map(message, packet[11])]
            for bundle in map(message, packet[1]):
                event = message(bundle[2][0])
                details = message((event[4] + event[20])[0])
                self.ftrace.append((event[1][0] / MS, bundle[1][0], event[2][0],
                                    *(["to", *details[6], *details[4]] if event[4]
                                      else ["wakes", *details[2]])))
        stacks, found = defaultdict(list), defaultdict(list)
        for time, track, event in sorted(events, key=lambda item: item[0]):
            if event[9] == [2]:
                stacks[track].pop()[2] = time
                continue
            notes = {note[10][0].decode(): note[4][0] if note[4] else note[6][0].decode()
                     for note in map(message, event[4])}
            name = ">" * len(stacks[track]) + event[23][0].decode()
            found[track].append([name, time, None, notes])
            stacks[track] += found[track][-1:] if event[9] == [1] else []
        self.assertFalse(any(stacks.values()))
        return found

    def test_calls_waits_interrupts_and_switches(self):
        tracks = self.read(pipeline())
        self.assertEqual(tracks["reader"], [
            ["read", 110, 158, {"ret": 100}],
            [">wait: descriptor", 112, 150,
             {"on": "(descriptor 5 of process 7)", "waker": "writer", "waker_tid": 8}],
            ["read", 160, 190, {"ret": 4096}],
            [">wait: descriptor", 161, 181,
             {"on": "(descriptor 6 of process 7)", "waker": "disk"}]])
        self.assertIn(["lock.contention_begin", 120, None, {"lock_addr": 4096, "flags": 32}],
                      tracks["writer"])
        self.assertEqual(tracks["CPU 0 events"], [["disk", 180, 182, {}]])
        self.assertEqual(self.ftrace, [
            (100, 0, 0, "to", 7, 0), (100, 1, 0, "to", 8, 0), (112, 0, 7, "to", 0, 1),
            (150, 1, 8, "wakes", 7), (155, 0, 0, "to", 7, 0), (161, 0, 7, "to", 0, 2),
            (181, 0, 0, "wakes", 7), (184, 0, 0, "to", 7, 0), (200, 0, 7, "to", 0, 0)])

    def test_no_call_is_timed_across_a_loss(self):
        events = pipeline(reader=b"\xff\x1b")
        events.insert(13, Event(154 * MS, 0, 0, LOST, [7]))
        tracks = self.read(events)
        self.assertEqual(tracks[r"\xff\x1b"][0], ["read", 110, None, {}])
        self.assertHas(tracks["CPU 0 events"][0][3], events=7)

    def test_a_window(self):
        tracks = self.read(pipeline(), "--begin", "0.159", "--end", "0.185")
        self.assertEqual([item[:3] for item in tracks["reader"]],
                         [["read", 160, 190], [">wait: descriptor", 161, 181]])
        self.assertEqual(tracks["writer"], [])
