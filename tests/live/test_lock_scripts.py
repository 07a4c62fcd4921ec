"""Scripts that time a kernel lock count every acquisition, while their timer prints."""

import re

from harness import (EXAMPLES, LATE_TICKS, SHARED, Running, guest_only, needs_shared, sonde,
                     workload)
from harness.replays import RECORDED, ReplayCase

BKL_STATS = SHARED / "seeds/bkl_stats.stp"
LOCK_TIMES = EXAMPLES / "lock_times.stp"
TO_RTNL = "--map", "lock_kernel=rtnl_lock", "--map", "unlock_kernel=rtnl_unlock"


@guest_only("it probes kernel functions across the whole system")
class LockScripts(ReplayCase):
    def trace_rtnl(self, script, *flags):
        """Takes the lock until a timer has printed. Returns the workload's rows and its count."""
        with Running("run", *flags, "-c", workload("rtnl"), script) as running:
            running.wait_for(r"^ *rtnl +\d+ ")
            result = running.finish()
        self.assertClean(result, but=f"took it|{LATE_TICKS}")
        pid, count = re.search(r"(\d+) took it (\d+) times", result.err).groups()
        rows = [[int(word) for word in row[2:]] for row in result.rows if row[:2] == ["rtnl", pid]]
        self.assertTrue(0 < rows[0][0] <= int(count), result)
        return rows, int(count), result

    def assertExplainsTheOldLock(self, script):
        result = sonde("run", script)
        self.assertRefused(result, r"lock_kernel.* not in this kernel")
        self.assertRegex(result.err, r"--map (un)?lock_kernel=")
        self.assertEqual(result.out, "")

    def check_lock_times(self, script, *flags):
        rows, count, result = self.trace_rtnl(script, *flags)
        self.assertGreaterEqual(len(rows), 2, result)
        waits, waited_ns, holds, held_ns = rows[-1]
        self.assertEqual((waits, holds), (count, count))
        self.assertGreater(min(waited_ns, held_ns), 0)

    def example_for_the_old_lock(self):
        text = LOCK_TIMES.read_text()
        return self.write("old.stp", re.sub(r"rtnl_(\w+)", r"\1_kernel", text))

    @needs_shared
    def test_bkl_stats_names_a_lock_that_is_gone(self):
        self.assertExplainsTheOldLock(BKL_STATS)

    @needs_shared
    def test_bkl_stats_mapped_to_rtnl(self):
        rows, count, result = self.trace_rtnl(BKL_STATS, *TO_RTNL)
        self.assertRegex(result.out, r"\Abiglock_stats running\n")
        titles = re.findall(r"big kernel lock (\w+) statistics", result.out)
        self.assertEqual(titles[-4:], ["waiting", "holder"] * 2)
        for acquisitions, least, mean, most in rows[-2:]:
            self.assertEqual(acquisitions, count, result)
            self.assertTrue(0 <= least <= mean <= most, result)

    def counts_live_and_replayed(self, script, column, *flags):
        """With no input, the workload takes the lock ten times."""
        live = sonde("run", *flags, "-c", workload("rtnl"), script)
        trace = self.record("--for", script, *flags, command=workload("rtnl"),
                            but=f"{RECORDED}|took it")
        return [[row[column] for row in result.rows if row[0] == "rtnl"]
                for result in (live, self.replay_file(script, trace, *flags))]

    @needs_shared
    def test_bkl_stats_counts_the_same_on_a_recording(self):
        live, replayed = self.counts_live_and_replayed(BKL_STATS, 2, *TO_RTNL)
        self.assertEqual([live[-2:], replayed[-2:]], [["10", "10"]] * 2)

    def test_the_example_counts_the_same_on_a_recording(self):
        live, replayed = self.counts_live_and_replayed(self.example_for_the_old_lock(), 4, *TO_RTNL)
        self.assertEqual([live[-1], replayed[-1]], ["10", "10"])

    def test_the_example(self):
        self.check_lock_times(LOCK_TIMES)

    def test_a_lock_that_is_gone_is_explained(self):
        self.assertExplainsTheOldLock(self.example_for_the_old_lock())

    def test_a_lock_that_is_gone_can_be_mapped(self):
        self.check_lock_times(self.example_for_the_old_lock(), *TO_RTNL)
