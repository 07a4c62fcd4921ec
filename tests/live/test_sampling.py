"""Scripts that sample threads see 100 samples for each second that a thread runs."""

import re
import shlex
import time

from harness import (EXAMPLES, LATE_TICKS, SHARED, Case, Running, needs_shared, not_in_guest,
                     workload)
from harness.replays import RECORDED, ReplayCase

DATE = r"\d{4} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d"
SPIN_MS = 1500
SAMPLE_MS = 10


class Sampling(Case):
    def sample_two_threads(self, script):
        """Returns the output, the process's id, and each thread's id and charged milliseconds."""
        with Running("run", "-c", workload("spin", 2, SPIN_MS), script) as running:
            spun = [running.wait_for(r"spun (\d+) (\d+) (\d+)\n") for _ in range(2)]
            # The first of these reports may have been cut before the threads were done.
            running.wait_for(DATE)
            running.wait_for(DATE)
            result = running.finish()
        self.assertClean(result, but=LATE_TICKS)
        charged = {int(match[2]): int(match[3]) for match in spun}
        return re.sub(r"spun .*\n", "", result.out), int(spun[0][1]), charged

    def assertAbout100Hz(self, samples, ran_ms, charged_ms):
        self.assertGreater(samples, 0.7 * ran_ms / SAMPLE_MS)
        self.assertLess(samples, 1.3 * charged_ms / SAMPLE_MS)

    def check_histograms(self, script):
        out, pid, charged = self.sample_two_threads(script)
        self.assertRegex(out, rf"\A{DATE},\n")
        histograms = re.findall(
            rf"^     PID: {pid:<8} CMD: spin\n\n +value  -+ Distribution -+ count +\n((?:.+\n)+)",
            out, re.MULTILINE)
        self.assertGreaterEqual(len(histograms), 2, out)
        buckets = re.findall(r"^ *(\S.*) \|[@ ]{40} ([1-9]\d*)", "".join(histograms), re.MULTILINE)
        expected = {str(tid) if tid < 128 else ">= 128" for tid in charged}
        self.assertAbout100Hz(sum(int(count) for bucket, count in buckets if bucket in expected),
                              2 * SPIN_MS, sum(charged.values()))

    @needs_shared
    def test_threaded_d(self):
        self.check_histograms(SHARED / "seeds/threaded.d")

    @needs_shared
    def test_threaded_d_pasted_from_a_web_page(self):
        self.check_histograms(SHARED / "seeds/threaded.pasted.d")

    def test_a_histogram_of_thread_ids_each_second(self):
        self.check_histograms(self.write("ids.d", r"""
            #pragma D option quiet
            profile-100hz /pid == $target/ { @ids[pid, execname] = lquantize(tid, 0, 128); }
            tick-1s {
                printf("%Y,\n", walltimestamp);
                printa("     PID: %-8d CMD: %s\n%@d\n", @ids);
                trunc(@ids);
            }"""))

    def test_the_threads_example_has_a_row_for_each_thread(self):
        out, pid, charged = self.sample_two_threads(EXAMPLES / "threads.d")
        for tid, charged_ms in charged.items():
            found = re.findall(rf"^ *{pid} +{tid}  spin +(\d+) +(\d+) +(\d+)$", out, re.MULTILINE)
            total, user, kernel = (sum(int(row[i]) for row in found) for i in range(3))
            self.assertAbout100Hz(total, SPIN_MS, charged_ms)
            self.assertEqual(user + kernel, total)
            self.assertGreater(user, 0)


@not_in_guest("it asks nothing of a kernel that the live runs do not")
class Replayed(Sampling, ReplayCase):
    """The same scripts and the same counts, from a recording."""

    def sample_two_threads(self, script):
        trace = self.folder / "trace"
        with Running("record", "-o", trace, "--for", script, "--",
                     *shlex.split(workload("spin", 2, SPIN_MS))) as running:
            spun = [running.wait_for(r"spun (\d+) (\d+) (\d+)\n") for _ in range(2)]
            # The script prints the last samples only if the trace reaches its next tick.
            time.sleep(1.1)
            self.assertClean(running.finish(), but=RECORDED)
        charged = {int(match[2]): int(match[3]) for match in spun}
        return self.replay_file(script, trace).out, int(spun[0][1]), charged

    test_threaded_d_pasted_from_a_web_page = None
    test_the_threads_example_has_a_row_for_each_thread = None
