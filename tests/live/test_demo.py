"""What `make demo` shows is right."""

from harness import EXAMPLES, Case, sonde, workload


class Demo(Case):
    def test_system_calls_are_counted_and_timed(self):
        result = sonde("run", "-c", workload("files"), EXAMPLES / "syscalls.d")
        self.assertClean(result)
        table, histogram = result.out.split("Nanoseconds for one call:")
        rows = [line.split() for line in table.strip().splitlines()[1:]]
        calls = {name: int(count) for name, _, count, _ in rows}
        self.assertEqual([calls["write"], calls["fsync"], calls["preadv"]], [1000, 10, 1000])
        for _, total, count, slowest in rows:
            self.assertTrue(0 < int(slowest) <= int(total) <= int(slowest) * int(count), result)
        in_buckets = sum(int(line.split()[-1]) for line in histogram.splitlines() if "|" in line)
        self.assertEqual(in_buckets, sum(calls.values()))
