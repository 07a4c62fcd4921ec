"""For tests of many probes in one run, whose scripts count what they see under a line of text."""

from .case import Case
from .process import dtrace, stap


class TallyCase(Case):
    def tallies(self, result):
        self.assertClean(result, but="missed")  # other processes' firings may be
        return {" ".join(row[:-1]): int(row[-1]) for row in result.rows}

    def d_tallies(self, script, command):
        """The rows of all aggregations, from their keys to their values."""
        return self.tallies(dtrace(script, command=command))

    def stap_tallies(self, script, command):
        """The same for the array `seen`, which has one key."""
        ending = 'global seen probe end { foreach (key in seen) println(key, " ", seen[key]) }'
        return self.tallies(stap(script + ending, command=command))
