"""sonde lock report, on made-up traces and beside perf's reports of real ones."""

import json
import lzma
import re

from harness import ROOT, SHARED, needs_shared, sonde
from harness.made_traces import LOST, Event, ctf_1, perf_data, trace_dat_6
from harness.traces import TraceCase, only

MS = 1_000_000
SPIN, READ, WRITE, MUTEX = 1, 2, 4, 32
FIXTURES = SHARED / "fixtures" / "lock"
PERF_FIELDS = "acquired,contended,avg_wait,wait_total,wait_max,wait_min"


def event(ms, tid, name, *fields):
    return Event(int(ms * MS), 0, tid, name, list(fields))


def wait(start, end, tid=7, lock=0x1000, flags=WRITE):
    return [event(start, tid, "contention_begin", lock, flags),
            event(end, tid, "contention_end", lock, 0)]


def use(start, waited, held, lock, name, tid=7):
    """One use of a lock, as lockdep tells of it."""
    return [event(start, tid, "lock_acquire", lock, 0, name),
            *([event(start, tid, "lock_contended", lock)] if waited else []),
            event(start + waited, tid, "lock_acquired", lock),
            event(start + waited + held, tid, "lock_release", lock)]


class Report(TraceCase):
    def run_on(self, events, *options, write=trace_dat_6):
        path = self.folder / write.__name__
        write(path, sorted(events, key=lambda item: item.time))
        result = sonde("lock", "report", "-i", path, *options)
        self.assertClean(result, but="by address|--kallsyms")
        return result.out

    def of(self, events, *options, **more):
        return json.loads(self.run_on(events, "--json", *options, **more))

    def test_what_is_not_measured_is_unknown(self):
        events = wait(1, 2) + wait(10, 12) + wait(20, 23)
        for write in trace_dat_6, perf_data, ctf_1:
            self.assertHas(only(self.of(events, write=write)["locks"]), contended=3,
                           wait_total=6 * MS, wait_max=3 * MS, wait_min=MS, avg_wait=2 * MS,
                           acquired=None, hold_total=None, owner=None, type="rwsem:W")
        self.assertEqual(self.run_on(events, "-F", "contended,avg_wait,hold_max"),
                         "Name    contended  avg wait  max hold\n"
                         "0x1000          3   2.00 ms         -\n")

    def test_a_mutex_that_spins_and_then_sleeps_is_one_wait(self):
        events = wait(1, 9, flags=MUTEX | SPIN) + [event(2, 7, "contention_begin", 0x1000, MUTEX)]
        rows = self.of(events + wait(3, 4, lock=0x1008, flags=SPIN))["locks"]
        self.assertEqual([(row["type"], row["contended"], row["wait_total"]) for row in rows],
                         [("mutex", 1, 8 * MS), ("spinlock", 1, MS)])

    def test_locks_without_names_are_not_combined(self):
        rows = self.of(wait(1, 2) + wait(3, 5, lock=0x2000) + wait(6, 9, flags=READ), "-c")["locks"]
        self.assertEqual([(row["name"], row["type"]) for row in rows],
                         [("0x1000", "rwsem"), ("0x2000", "rwsem:W")])

    def test_instances_combine_into_their_class(self):
        events = (use(1, 4, 1, 0x10, "a") + use(10, 0, 2, 0x20, "a") + use(20, 2, 3, 0x30, "a", 8)
                  + use(30, 9, 1, 0x10, "b"))
        self.assertEqual(len(self.of(events)["locks"]), 4)
        rows = self.of(events, "-c")["locks"]
        self.assertHas(rows[0], name="a", acquired=3, contended=2, wait_total=6 * MS, address=None,
                       wait_min=2 * MS, wait_max=4 * MS, avg_wait=3 * MS, hold_total=6 * MS)
        self.assertHas(only(self.of(events, "-c", "-k", "wait_max", "-E", "1")["locks"]), name="b")
        self.assertHas(only(self.of(events, "-c", "-L", "x,b*")["locks"]), name="b")
        self.assertEqual([(row["tid"], row["acquired"]) for row in self.of(events, "-ct")["locks"]],
                         [(7, 3), (8, 1)])

    def test_percentiles_are_within_an_eighth(self):
        row = only(self.of([item for i in range(1, 101) for item in wait(200 * i,
                                                                         201 * i)])["locks"])
        for percent in 50, 90, 99:
            self.assertTrue(percent * MS <= row[f"wait_p{percent}"] <= percent * MS * 1.125, row)

    def test_broken_sequences_and_losses_are_counted(self):
        events = use(1, 0, 1, 0x10, "a") + [event(5, 7, "lock_release", 0x10), event(6, 7, LOST, 9)]
        self.assertHas(self.of(events + use(7, 0, 1, 0x10, "a"), write=perf_data),
                       broken_sequences=1, lost_events=9)

    def test_a_released_recording_opens(self):
        result = sonde("lock", "report", "--json", ROOT / "tests/recordings/locks-format-1")
        self.assertClean(result)
        self.assertHas(only(json.loads(result.out)["locks"], name="locks`account"), acquired=4,
                       contended=2, owner="holder")

    def test_a_name_stays_text(self):
        self.assertNotIn("\033", self.run_on(use(1, 0, 1, 0x10, "\033[2J")))

    def test_mistakes_are_named(self):
        for arguments, message in ((["report", "-k", "speed"], "'speed' is not a field"),
                                   (["report", "-k", "type"], "cannot sort by 'type'"),
                                   (["-a", "-d", "soon"], "'soon' is not a number of seconds"),
                                   (["-a", "--hold"], "needs a command or -p"),
                                   (["record", "-c", "-a"], "usage:"), ([], "usage:")):
            result = sonde("lock", *arguments)
            self.assertStatus(result, 2)
            self.assertIn(message, result.err)


def rows_of(report):
    """Each row's name as perf cuts it, and its six figures as they are printed."""
    span = r" +([\d.]+ +[num]?s)"
    rows = re.findall(rf"^ *(.*?) +(\d+|-) +(\d+){span * 4}", report, re.M)
    return sorted((name[:16] + "..." if len(name) >= 20 else name,
                   *(" ".join(figure.split()) for figure in figures)) for name, *figures in rows)


@needs_shared
class Fixtures(TraceCase):
    def unpacked(self, name):
        return self.write(name, lzma.decompress((FIXTURES / f"{name}.xz").read_bytes()))

    def test_lockdep_rows_equal_perfs(self):
        trace = self.unpacked("lockstat.data")
        for options in [], ["-c"], ["-t"]:
            result = sonde("lock", "report", "-i", trace, "-F", PERF_FIELDS, *options)
            theirs = (FIXTURES / f"lockstat.perf72.report{''.join(options)}.txt").read_text()
            self.assertClean(result)
            self.assertEqual(rows_of(result.out), rows_of(theirs))
            self.assertIn("of 22 locks", result.out)

    def test_contention_is_named_with_the_symbols_of_its_boot(self):
        trace = self.unpacked("contention.data")
        result = sonde("lock", "report", "--json", "-i", trace, "--kallsyms",
                       self.unpacked("kallsyms-contention.txt"))
        self.assertClean(result)
        rows = json.loads(result.out)["locks"]
        self.assertHas(only(rows, name="rtnl_mutex"), contended=65, type="mutex")
        self.assertFalse([row for row in rows if not row["name"] or row["name"].startswith("0x")])
        self.assertIn("--kallsyms", sonde("lock", "report", "-i", trace).err)
