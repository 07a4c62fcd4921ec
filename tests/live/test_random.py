"""Random programs give the same results on the evaluator and as eBPF (tests/random)."""

from harness import BUILD, Case, sonde

# Each of these fails if its fault comes back. A change to the generator needs new ones.
SEEDS_OF = {
    "a wildcard pattern whose string is longer than the key": [2584],
    "a zero that takes no room in an array that wraps": [1853],
    "a store of zero that is merged before an earlier store": [152, 219],
    "reading no bytes at a bad address": [149, 225],
    "a constant string that is longer than any buffer": [1000443],
}


class RandomPrograms(Case):
    def compare(self, seed, count):
        result = sonde("--seed", str(seed), "--count", str(count),
                       program=BUILD / "tests/random/random-programs")
        self.assertRegex(result.out, rf"\A{count} programs, [1-9]\d* lines, 0 failed\n\Z")
        self.assertClean(result)

    def test_executors_agree(self):
        self.compare(1, 40)

    def test_executors_agree_where_they_once_did_not(self):
        for fault, seeds in SEEDS_OF.items():
            for seed in seeds:
                with self.subTest(fault):
                    self.compare(seed, 1)
