"""sonde dump, on made-up traces in every format."""

import gzip
import json
import os
import random
import re
import shutil
import socket
import struct
import subprocess

from harness import BUILD, ROOT, Running, sonde
from harness import made_traces as made
from harness.made_traces import KINDS, LOST, WRITERS, Event
from harness.traces import TraceCase, only


def thousand_events():
    """On three CPUs, with pauses that need each format's way of saying a long time."""
    chance, time = random.Random(1), 10**9
    for number in range(1000):
        time += chance.choice([1, 900, 70000, 2**27, 2**33] if number % 100 == 0 else [1, 900])
        name, fields = chance.choice([
            ("sys_enter", [number, [2**64 - 1, 1, 2, 3, 4, number]]), ("sys_exit", [1, -number]),
            ("sched_waking", [f"task {number}", number])])
        yield Event(time, chance.randrange(3), 100 + number % 7, name, fields)


EVENTS = list(thousand_events())


def plain(event):
    return Event(event["time_ns"], event["cpu"], event["context"]["tid"],
                 event["event"].split(".")[1], list(event["fields"].values()))


class Formats(TraceCase):
    def made(self, writer, events=EVENTS):
        path = self.folder / f"{writer.__name__}-{len(os.listdir(self.folder))}"
        writer(path, events)
        return path

    def test_every_format_gives_the_same_events(self):
        for writer in WRITERS:
            with self.subTest(writer.__name__):
                events = self.events(self.made(writer))
                self.assertEqual([plain(event) for event in events], EVENTS)
                self.assertEqual(events[0]["event"], f"{KINDS[EVENTS[0].name][0]}.{EVENTS[0].name}")

    def test_a_line_of_text(self):
        path = self.made(made.trace_dat_6, [
            Event(5_000_000_007, 1, 42, "sys_enter", [1, [1, 2, 3, 4, 5, 6]]),
            Event(5_100_000_000, 0, 42, "sched_waking", ['a\x1b"\n\\é', -3])])
        self.assertPrints(sonde("dump", path), (
            "raw_syscalls.sys_enter t=5.000000007 CPU1 ctx.tid=42 id=1 args=[1,2,3,4,5,6]\n"
            'sched.sched_waking t=5.100000000 CPU0 ctx.tid=42 comm="a\\x1b\\"\\n\\\\é" pid=-3\n'))

    def test_traces_are_merged_by_time(self):
        paths = [self.made(writer, EVENTS[at::len(WRITERS)]) for at, writer in enumerate(WRITERS)]
        self.assertEqual([plain(event) for event in self.events(*paths)], EVENTS)

    def test_a_trace_on_the_standard_input(self):
        with Running("dump", "-") as running:
            running.process.stdin.write(self.made(made.perf_pipe, EVENTS[:50]).read_bytes())
            self.assertEqual(len(running.finish().rows), 50)

    def test_a_trace_from_a_socket(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(self.made(made.perf_pipe, EVENTS[:50]).read_bytes())
            ours.shutdown(socket.SHUT_WR)
            out = subprocess.check_output([BUILD / "sonde", "dump", "-"], stdin=theirs)
        self.assertEqual(out.count(b"\n"), 50)

    def test_a_trace_with_two_names_is_read_once(self):
        path = self.made(made.ctf_1)
        (self.folder / "latest").symlink_to(path)
        self.assertEqual(len(self.events(self.folder)), 1000)
        self.assertEqual(len(self.events(path, self.folder / "latest")), 1000)

    def test_snapshots_of_one_ring_are_not_added_up(self):
        for name in "snapshot-1", "snapshot-2":
            shutil.copytree(ROOT / "tests/recordings/format-1", self.folder / name)
        self.assertRefused(sonde("stats", self.folder), "snapshot-2/kernel are snapshots of one")
        self.assertEqual(self.events(self.folder / "snapshot-2"),
                         self.events(ROOT / "tests/recordings/format-1"))

    def test_a_recording_of_a_later_format_is_refused(self):
        trace = shutil.copytree(ROOT / "tests/recordings/format-1", self.folder / "trace")
        path = trace / "kernel/metadata"
        path.write_text(path.read_text().replace("sonde_format = 1", "sonde_format = 99"))
        self.assertRefused(sonde("dump", trace), "is of format 99")

    def test_filters(self):
        path, middle = self.made(made.ctf_1), EVENTS[500].time
        seconds = f"{middle // 10**9}.{middle % 10**9:09}"
        for flags, keeps in [
                (["-e", "sys_*"], lambda e: e.name.startswith("sys_")),
                (["-e", "sched.*", "-e", "raw_syscalls:sys_exit"], lambda e: e.name != "sys_enter"),
                (["-p", "101,103"], lambda e: e.tid in (101, 103)),
                (["--cpu", "2", "--begin", seconds], lambda e: e.cpu == 2 and e.time >= middle),
                (["--end", seconds], lambda e: e.time <= middle)]:
            with self.subTest(flags):
                self.assertEqual([plain(event) for event in self.events(*flags, path)],
                                 list(filter(keeps, EVENTS)))

    def test_counts_and_a_dump_file(self):
        path, output = self.made(made.perf_data), self.folder / "output"
        counts = sonde("dump", "-s", path)
        self.assertIn("Total number of events: 1000\n", counts.out)
        self.assertIn(["sched.sched_waking", str(sum(e.name == "sched_waking" for e in EVENTS))],
                      counts.rows)
        self.assertPrints(sonde("dump", "-d", "-s", "-f", output, path), "")
        self.assertEqual(output.read_text(), sonde("dump", path).out + counts.out)
        self.assertPrints(sonde("dump", "-s", "-f", "-", path, cwd=self.folder), counts.out)
        self.assertStatus(sonde("dump", "-s", "-C", 1, path), 2)
        self.assertRefused(sonde("dump", "-f", path, path), "would be overwritten")
        self.assertEqual(len(self.events(path)), 1000)

    def test_no_call_is_timed_across_a_loss(self):
        events = [Event(1000, 0, 7, "sys_enter", [0, [3, 0, 0, 0, 0, 0]]),
                  Event(2000, 0, 7, LOST, [7]), Event(3000, 0, 7, "sys_exit", [0, 10])]
        for writer in WRITERS:
            with self.subTest(writer.__name__):
                path = self.made(writer, events)
                self.assertRegex(sonde("dump", path).out, r"\ntrace.lost t=\S+ CPU0 events=7 ")
                self.assertIn("Lost events: 7\n", sonde("stats", path).out)
                stats = self.stats(path)
                self.assertHas(only(stats["losses"]), cpu=0, events=7, from_ns=1000)
                self.assertHas(only(stats["syscalls"]), name="read", calls=1, timed=0,
                               total_ns=None)
                self.assertEqual((stats["total_events"], stats["files"]), (2, []))

    def test_lttng_loses_events_at_the_end_of_the_packet_that_counts_them(self):
        def packet(end, lost, *calls):
            body = b"".join(struct.pack("<HIi", made.IDS[name], time, 7) + bytes(size)
                            for name, time, size in calls)
            return struct.pack("<IQQQQI", 0xc1fc1fc1, calls[0][1], end, 8 * (40 + len(body)), lost,
                               0) + body

        path = self.made(made.ctf_1, EVENTS[:1])
        for stream in path.glob("stream_*"):
            stream.unlink()
        with (path / "metadata").open("a") as metadata:
            metadata.write('env { tracer_name = "lttng-modules"; };')
        (path / "stream_0").write_bytes(
            packet(110, 0, ("sys_enter", 100, 56))
            + packet(9000, 5, ("sys_exit", 110, 16), ("sys_enter", 200, 56))
            + packet(9000, 5, ("sys_exit", 9000, 16)))
        stats = self.stats(path)
        self.assertHas(only(stats["losses"]), events=5, from_ns=200, to_ns=9000)
        self.assertHas(only(stats["syscalls"]), calls=2, timed=1, total_ns=10)

    def test_losses_that_perf_counts_at_its_end(self):
        """Its totals include what is marked already, and what a filter refused is no loss."""
        path = self.made(made.perf_pipe, [EVENTS[0], EVENTS[1]._replace(name=LOST, fields=[7]),
                                          EVENTS[2]])
        with path.open("ab") as file:
            for flags, count in (0, 400), (0, 100), (1 << 15, 9000):
                file.write(struct.pack("<IHHQ24xQ", 13, flags, 48, count, 1))
        self.assertEqual([loss["events"] for loss in self.stats(path)["losses"]], [7, 493])

    def one_cpu(self, layout, records, options=b""):
        """A trace.dat with one kind of event, of the facility ftrace."""
        text = "name: {}\nID: 4\n".format(layout[0]) + "".join(
            made.field_line(*field, 0) for field in layout[1:])
        head = (made.tracing_start(b"6") + made.page_headers() + struct.pack("<I", 1)
                + made.sized("Q", text.encode()) + bytes(20) + struct.pack("<I", 1)
                + b"options  \0" + options + bytes(2) + b"flyrecord\0"
                + struct.pack("<QQ", made.PAGE, made.PAGE))
        data = b"".join(struct.pack("<IIHHi", 5 << 5, len(record) + 12, 4, 0, 7) + record
                        for record in records)
        page = struct.pack("<QQ", 1000, len(data)) + data
        return self.write("trace.dat", head.ljust(made.PAGE, b"\0") + page.ljust(made.PAGE, b"\0"))

    def test_losses_that_trace_cmd_counts_at_its_end(self):
        counts = b"CPU: 0\noverrun: 100\ncommit overrun: 2\ndropped events: 9\n\0"
        path = self.one_cpu(["x", ("int n", 8, 4)], [bytes(4)], b"\2\0" + made.sized("I", counts))
        self.assertHas(only(self.stats(path)["losses"]), cpu=0, events=11)

    def test_a_kernel_stack_has_the_frames_that_it_says(self):
        path = self.one_cpu(
            ["kernel_stack", ("int size", 8, 4), ("unsigned long caller[8]", 16, 64)],
            [struct.pack(f"<i4x{room}Q", size, *range(room))
             for size, room in ((5, 5), (12, 12), (3, 11))])
        self.assertEqual([event["fields"]["caller"] for event in self.events(path)],
                         [list(range(size)) for size in (5, 12, 3)])

    def test_a_type_with_loc_in_its_name_is_plain(self):
        path = self.one_cpu(["x", ("enum my_lock_kind kind", 8, 4)], [struct.pack("<i", 3)])
        self.assertEqual(only(self.events(path))["fields"], {"kind": 3})

    def test_calls_of_an_unknown_machine_are_not_named(self):
        for machine, name in ("aarch64", "getdents64"), ("x86_64", "wait4"), ("ppc64le", "61"):
            uname = made.sized("I", f"Linux host 6.1 {machine}\0".encode())
            path = self.one_cpu(["sys_enter", ("long id", 8, 8)], [struct.pack("<q", 61)],
                                b"\5\0" + uname)
            self.assertRegex(only(self.stats(path)["syscalls"])["name"], f"{name}$")

    def test_damage_to_one_trace_does_not_end_another(self):
        cut, whole = self.made(made.ctf_1, EVENTS[:100]), self.made(made.perf_data, EVENTS[100:])
        os.truncate(cut / "stream_0", 300)
        result = sonde("dump", cut, whole)
        self.assertRefused(result, "stream_0 is damaged")
        self.assertEqual(result.out, sonde("dump", cut).out + sonde("dump", whole).out)

    def test_damaged_layouts_in_a_perf_data_are_told(self):
        path = self.made(made.perf_data)
        path.write_bytes(re.sub(rb"header_page\0.{8}", b"header_page\0" + b"\xff" * 8,
                                path.read_bytes(), flags=re.DOTALL))
        self.assertRefused(sonde("dump", path), "the layouts of its events make no sense")

    def cuts(self, path, count):
        """Cuts a trace's file at many places; yields each offset and what sonde makes of it."""
        file = path / "stream_0" if path.is_dir() else path
        whole = file.read_bytes()
        for offset in sorted(random.Random(2).sample(range(1, len(whole)), count), reverse=True):
            os.truncate(file, offset)
            yield offset, sonde("dump", "--json", path)

    def test_a_cut_trace_gives_its_start_and_says_where_it_ends(self):
        events = [event._replace(cpu=0) for event in EVENTS]
        for writer in WRITERS:
            most = 0
            for offset, result in self.cuts(self.made(writer, events), 15):
                with self.subTest(writer.__name__, offset=offset):
                    times = [json.loads(line)["time_ns"] for line in result.out.splitlines()]
                    self.assertEqual(times, [event.time for event in events[:len(times)]])
                    if result.status or writer is not made.perf_pipe:  # which has no length
                        self.assertRefused(result, r"is damaged at offset \d+")
                    if writer is not made.trace_dat_7:  # whose table of contents comes last
                        most = max(most, len(times))
            self.assertGreater(most, -1 if writer is made.trace_dat_7 else 700, writer.__name__)

    def test_a_recording_that_is_cut_gives_its_start(self):
        trace = shutil.copytree(ROOT / "tests/recordings/format-1", self.folder / "trace")
        whole, lengths = sonde("dump", trace).out, set()
        for name, count in ("channel0_1", 80), ("metadata", 20):
            file = trace / "kernel" / name
            kept = file.read_bytes()
            for offset in random.Random(4).sample(range(1, len(kept)), count):
                file.write_bytes(kept[:offset])
                result = sonde("dump", trace)
                self.assertTrue(whole.startswith(result.out), (name, offset))
                self.assertRefused(result, r"is damaged at offset \d+|metadata")
                lengths.add(len(result.out))
            file.write_bytes(kept)
        self.assertGreater(len(lengths), 50)

    def test_damage_never_crashes(self):
        chance = random.Random(3)
        for writer in WRITERS:
            path = self.made(writer, EVENTS[:60])
            for file in sorted(path.iterdir())[:2] if path.is_dir() else [path]:
                whole = file.read_bytes()
                for _ in range(12):
                    damaged = bytearray(whole)
                    for _ in range(4):
                        damaged[chance.randrange(len(whole))] = chance.choice([0, 255, 128, 57])
                    file.write_bytes(damaged)
                    result = sonde("dump", "-d", "-s", path)
                    self.assertIn(result.status, (0, 1), result)
                file.write_bytes(whole)

    def test_what_is_no_trace_is_named(self):
        self.assertRefused(sonde("dump", self.write("text", "hello there")), "is not a perf.data")
        self.assertRefused(sonde("dump", self.write("empty", "")), "is empty")
        self.assertRefused(sonde("stats", self.folder / "absent"), "No such file")
        self.assertRefused(sonde("stats", self.folder), "no CTF trace")
        self.assertRefused(sonde("dump", self.write("v9", made.tracing_start(b"9"))), "version 9")
        self.assertRefused(sonde("dump", self.write("gz", gzip.compress(b"PERFILE2"))), "with gzip")
        self.assertRefused(sonde("export", "--folded", "-", "--kallsyms", self.folder / "text",
                                 ROOT / "tests/recordings/format-1"), "text holds no symbols")
        self.write("data.0", "")
        header = bytearray(self.made(made.perf_data).read_bytes())
        header[72 + 3] |= 1  # the feature of folders
        self.write("data", bytes(header))
        self.assertRefused(sonde("dump", self.folder), "was recorded with --threads")
        self.assertStatus(sonde("dump", "--begin", "soon", self.folder), 2)

    def ctf(self, metadata, stream):
        self.write("metadata", metadata)
        self.write("stream", stream)
        return self.folder

    def test_the_types_of_ctf_1(self):
        metadata = """/* CTF 1.8 */
            typealias integer { size = 8; } := unsigned char;
            trace { major = 1; minor = 8; byte_order = le; };
            event { name = "all"; fields := struct {
                integer { size = 3; signed = true; } low; integer { size = 13; base = x; } high;
                integer { size = 16; byte_order = be; } big;
                enum : unsigned char { none, text = 5 ... 6, "real" } kind;
                variant <kind> {
                    struct { } none; string text;
                    floating_point { exp_dig = 8; mant_dig = 24; align = 8; } real; } choice;
                unsigned char count;
                struct { unsigned char x[2]; } points[event.fields.count];
                enum : unsigned char { a } stray;
            }; };"""
        stream = b"\xff\x01\x01\x02\x06hi\0\x02\1\2\3\4\x09" + \
            b"\0\0\0\0\x07" + struct.pack("<f", 0.1) + b"\0\0"
        self.assertPrints(sonde("dump", self.ctf(metadata, stream)), (
            'ctf.all t=0.000000000 CPU- low=-1 high=0x3f big=258 kind=text(6) choice="hi" count=2'
            " points=[{x=[1,2]},{x=[3,4]}] stray=(9)\n"
            "ctf.all t=0.000000000 CPU- low=0 high=0x0 big=0 kind=real(7) choice=0.1 count=0"
            " points=[] stray=a(0)\n"))

    def test_metadata_may_lack_its_first_line(self):
        metadata = """trace { major = 1; minor = 8; byte_order = le; };
            event { name = "one"; fields := struct { integer { size = 8; } x; }; };"""
        self.assertPrints(sonde("dump", self.ctf(metadata, b"\7")),
                          "ctf.one t=0.000000000 CPU- x=7\n")

    def test_the_types_of_ctf_2(self):
        payload = made.structure(
            small={"type": "variable-length-signed-integer"},
            has={"type": "fixed-length-boolean", "length": 8, "byte-order": "little-endian"},
            maybe={"type": "optional", "selector-field-location": {"path": ["has"]},
                   "field-class": {"type": "null-terminated-string"}},
            tag=made.integer(64, mappings={"top": [[2**64 - 1, 2**64 - 1]]}),
            inner=made.structure(text={"type": "dynamic-length-string",
                                       "length-field-location": {"path": [None, "has"]}}),
            choice={"type": "variant",
                    "selector-field-location": {"origin": "event-record-payload", "path": ["tag"]},
                    "options": [{"selector-field-ranges": [[0, 2**64 - 1]],
                                 "field-class": "byte"}]})
        metadata = made.json_metadata(
            {"type": "field-class-alias", "name": "byte", "field-class": made.integer(8)},
            {"type": "data-stream-class"},
            {"type": "event-record-class", "name": "all", "payload-field-class": payload})
        stream = b"\x80\x7f\x01yes\0" + b"\xff" * 8 + b"z\x05" + b"\x01\x00" + bytes(8) + b"\x06"
        self.assertEqual([event["fields"] for event in self.events(self.ctf(metadata, stream))], [
            {"small": -128, "has": 1, "maybe": "yes", "inner": {"text": "z"}, "choice": 5,
             "tag": {"labels": ["top"], "value": 2**64 - 1}},
            {"small": 1, "has": 0, "maybe": None, "inner": {"text": ""}, "choice": 6,
             "tag": {"labels": [], "value": 0}}])

    def test_metadata_that_cannot_be_read_is_named(self):
        wide = "event { name = a; fields := struct { integer { size = 128; } x; }; };"
        self.assertRefused(sonde("dump", self.ctf(wide, "")), r"metadata:1:\d+: .* 128 bits")
        self.assertRefused(sonde("dump", self.ctf("struct { " * 1000, "")), "nested over 64 deep")
        new = made.json_metadata({"type": "trace-class",
                                  "packet-header-field-class": {"type": "quantum"}})
        self.assertRefused(sonde("dump", self.ctf(new, "")), 'field class "quantum"')

    def test_a_recording_of_each_released_format_opens(self):
        recordings = sorted((ROOT / "tests/recordings").glob("format-*"))
        self.assertTrue(recordings)
        for recording in recordings:
            with self.subTest(recording.name):
                self.assertTour(self.stats(recording))
