"""Reads traces through sonde, as JSON."""

import json

from .case import Case
from .process import sonde

ACTIVITIES = "user system trap irq softirq running runnable waiting idle unknown".split()


def only(rows, **wanted):
    """The one row of a table that has these values."""
    found = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    assert len(found) == 1, f"{len(found)} rows have {wanted}: {found or rows}"
    return found[0]


class TraceCase(Case):
    def events(self, *arguments):
        result = sonde("dump", "--json", *arguments, privileged=False)
        self.assertClean(result)
        return [json.loads(line) for line in result.out.split("\n")[:-1]]

    def stats(self, *arguments):
        """Also checks that all the time is accounted for, once."""
        result = sonde("stats", "--json", *arguments, privileged=False)
        self.assertClean(result)
        stats = json.loads(result.out)
        for row in stats["system"] + stats["cpus"] + stats["processes"] + stats["threads"]:
            parts = [row[f"{activity}_ns"] or 0 for activity in ACTIVITIES]
            self.assertEqual(sum(parts), row["elapsed_ns"], row)
            self.assertGreaterEqual(min(parts), 0, row)
        for row in stats["cpus"]:
            self.assertEqual(row["elapsed_ns"], stats["duration_ns"], row)
        for row in stats["threads"]:
            self.assertLessEqual(row["elapsed_ns"], stats["duration_ns"], row)
        return stats

    def assertHas(self, row, **expected):
        self.assertEqual({key: row[key] for key in expected}, expected)

    def assertTour(self, stats):
        """What tests/workloads/tour.c does."""
        files = stats["files"]
        self.assertHas(only(files, name="writer", file="a"), writes=10, written_bytes=10000)
        self.assertHas(only(files, name="writer", file="b"), writes=3, written_bytes=21)
        self.assertHas(only(files, name="reader", file="a"), reads=4, read_bytes=10000,
                       mapped_bytes=4096)
        self.assertHas(only(files, name="executed", file="kept"), written_bytes=11)
        self.assertHas(only(files, name="executed", kind="pipe"), written_bytes=13)
        self.assertHas(only(stats["processes"], name="executed"), program="/proc/self/exe")
        self.assertHas(only(stats["processes"], name="threads"), threads=4)
        self.assertHas(only(stats["syscalls"], name="getppid"), calls=150, errors=0, timed=150)
        for protocol, address in ("tcp", r"^127\.0\.0\.1:\d+$"), ("unix", "^door$"):
            row = only(stats["sockets"], protocol=protocol)
            self.assertHas(row, server=f"{protocol}-server", client=f"{protocol}-client",
                           connections=1, received_bytes=150, sent_bytes=1000, paired_by="address")
            self.assertRegex(row["address"], address)
            server = only(stats["processes"], name=f"{protocol}-server")
            self.assertTrue(0 < row["server_cpu_ns"] < server["on_cpu_ns"], (row, server))
        sleeper = only(stats["processes"], name="sleeper")
        self.assertHas(only(stats["waits"], name="sleeper", reason="timer"), count=1, waker="timer")
        self.assertHas(only(stats["waits"], name="sleeper", reason="poll"), count=1, waker="timer")
        self.assertGreater(sleeper["waiting_ns"] + sleeper["runnable_ns"], 100e6)
        self.assertEqual(only(stats["waits"], reason="child", waker="sleeper")["pid"],
                         sleeper["parent_pid"])
