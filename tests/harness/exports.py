"""Reads what sonde exports: a page's parts and lanes, and Perfetto's packets."""

import base64
import json
import re
import struct
from collections import Counter, defaultdict, namedtuple

from .made_traces import PAGE, Event, pages, trace_dat_6, trace_dat_6_header
from .process import LATE_TICKS, sonde
from .traces import ACTIVITIES, TraceCase

MS = 1_000_000
READ, ASLEEP, PREEMPTED = 0, 1, 256

Span = namedtuple("Span", "activity cause subject times pieces")


def switch(time, cpu, prev, state, to, names):
    return Event(time, cpu, prev, "sched_switch",
                 [names.get(prev, "idle"), prev, 120, state, names.get(to, "idle"), to])


def pipeline(reader="reader", writer="writer", device="disk"):
    """Thread 7 reads twice, and is woken by thread 8 and then by an interrupt. It lasts 100 ms."""
    def at(ms, cpu, tid, name, *fields):
        return Event(ms * MS, cpu, tid, name, list(fields))

    names = {7: reader, 8: writer}
    return [
        switch(100 * MS, 0, 0, 0, 7, names), switch(100 * MS, 1, 0, 0, 8, names),
        at(105, 1, 8, "sys_enter", 110, [0] * 6), at(106, 1, 8, "sys_exit", 110, 1),
        at(107, 1, 8, "sys_enter", 110, [0] * 6), at(108, 1, 8, "sys_exit", 110, 1),
        at(109, 1, 8, "sys_enter", 110, [0] * 6), at(110, 1, 8, "sys_exit", 110, 1),
        at(110, 0, 7, "sys_enter", READ, [5] * 6), switch(112 * MS, 0, 7, ASLEEP, 0, names),
        at(120, 1, 8, "contention_begin", 0x1000, 32), at(123, 1, 8, "contention_end", 0x1000, 0),
        at(150, 1, 8, "sched_waking", reader, 7), switch(155 * MS, 0, 0, 0, 7, names),
        at(158, 0, 7, "sys_exit", READ, 100), at(160, 0, 7, "sys_enter", READ, [6] * 6),
        switch(161 * MS, 0, 7, 2, 0, names), at(180, 0, 0, "irq_handler_entry", 9, device),
        at(181, 0, 0, "sched_waking", reader, 7), at(182, 0, 0, "irq_handler_exit", 9),
        switch(184 * MS, 0, 0, 0, 7, names), at(190, 0, 7, "sys_exit", READ, 4096),
        switch(200 * MS, 0, 7, PREEMPTED, 0, names)]


def write_busy_trace(path, events, cpus=2, pairs=4):
    """On each CPU, pairs of threads take turns: each reads, wakes the other and sleeps."""
    def page(cpu, pair):
        time, made = 0, []
        for turn in range(14):
            me = 1000 + 2 * (cpu * pairs + pair) + turn % 2
            to = me ^ 1 if turn < 13 else 1000 + 2 * (cpu * pairs + (pair + 1) % pairs)
            names = {tid: f"worker-{tid}" for tid in (me, to)}
            for step, event in enumerate([
                    Event(0, cpu, me, "sys_exit", [READ, 512]),
                    Event(0, cpu, me, "sys_enter", [READ, [3 + turn % 3] * 6]),
                    Event(0, cpu, me, "sched_waking", [names[to], to]),
                    switch(0, cpu, me, ASLEEP, to, names)]):
                time += 17_000 + 1000 * ((turn * 7 + step * 5 + pair) % 13)
                made.append(event._replace(time=time))
        return next(pages(made))

    count = events // (14 * 4 * cpus) + 1
    with path.open("wb") as file:
        file.write(trace_dat_6_header([count * PAGE] * cpus))
        for cpu in range(cpus):
            kinds = [page(cpu, pair)[8:] for pair in range(pairs)]
            for number in range(count):
                file.write(struct.pack("<Q", 10**9 + number * 1_500_000) + kinds[number % pairs])


def varint(stream):
    number = shift = 0
    for byte in stream:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return number
    return None


def spans(lane):
    stream, subject = iter(base64.b64decode(lane[3], validate=True)), 0
    for head in stream:
        cause = varint(stream) if head & 0x10 else 0
        subject = varint(stream) if head & 0x20 else subject
        times, pieces = {ACTIVITIES[head & 15]: varint(stream)}, 1
        if head & 0x40:
            pieces, present = varint(stream), varint(stream)
            times = {name: varint(stream) for i, name in enumerate(ACTIVITIES) if present >> i & 1}
        yield Span(ACTIVITIES[head & 15], cause, subject, times, pieces)


def lane_totals(timeline, lane):
    totals = Counter()
    for span in spans(lane):
        for name, ns in span.times.items():
            totals[name] += ns
    shown = Counter()
    for name, ns in totals.items():
        shown[ACTIVITIES[timeline["shownAs"][ACTIVITIES.index(name)]]] += ns
    return shown


def message(data):
    """The fields of a protobuf message, by number."""
    fields, stream = defaultdict(list), iter(data)
    while (tag := varint(stream)) is not None:
        assert tag & 7 in (0, 2), tag
        value = varint(stream)
        fields[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return fields


class Page:
    def __init__(self, path):
        self.text = path.read_bytes().decode()
        self.parts = json.loads(re.search(r'id="parts".*?>(.*?)</script>', self.text, re.S)[1])

    def named(self, part):
        return [found for found in self.parts if found["part"] == part]

    def one(self, part, **wanted):
        found, = [item for item in self.named(part) if wanted.items() <= item.items()]
        return found

    def rows(self, **wanted):
        table = self.one("table", **wanted)
        return [dict(zip((column["key"] for column in table["columns"]), row))
                for row in table["rows"]]

    def stacks(self, title):
        """The total of each frame, by the names that lead to it."""
        path, totals = [], {}
        for depth, _, weight, name in self.one("flame", title=title)["frames"]:
            path[depth:] = [name]
            totals[";".join(path)] = weight
        return totals

    @property
    def warnings(self):
        return "\n".join(warning["text"] for warning in self.named("warning"))


class ExportCase(TraceCase):
    def trace(self, events):
        trace_dat_6(self.folder / "trace.dat", events)
        return self.folder / "trace.dat"

    def page(self, command, *arguments, **options):
        """Runs a command with --html, which leaves the page at `self.html`."""
        self.html = self.folder / "page.html"
        self.result = sonde(*command.split(), "--html", self.html, *arguments, **options)
        self.assertClean(self.result, but=f"--kallsyms|another boot|{LATE_TICKS}")
        return Page(self.html)

    def folded(self, *arguments):
        result = sonde("export", "--folded", "-", *arguments, privileged=False)
        self.assertClean(result, but="folded the graph|--kallsyms|another boot")
        lines = (line.rpartition(" ") for line in result.out.splitlines())
        return {stack: int(weight) for stack, _, weight in lines}
