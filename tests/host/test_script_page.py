"""--html on scripts."""

from harness import sonde
from harness.exports import ExportCase, Page, pipeline


class Aggregations(ExportCase):
    def test_tables_and_histograms_of_d(self):
        page = self.page("dtrace", "-qn", """BEGIN {
            @n["a", 1] = count(); @n["b", -2] = count(); @n["b", -2] = count();
            @big = sum(0x7fffffffffffffff); @us["x"] = sum(5000); normalize(@us, 1000);
            @h["k"] = quantize(1); @h["k"] = quantize(9); @h["k"] = quantize(15);
            @l = lquantize(-5, 0, 10, 5); printf("own output"); exit(0); }""")
        self.assertIn("own output", self.result.out)
        self.assertEqual(page.one("table", title="@n")["rows"], [["b", "-2", 2], ["a", "1", 1]])
        self.assertEqual(page.one("table", title="@big")["rows"], [[str(2**63 - 1)]])
        self.assertEqual(page.one("table", title="@us, divided by 1000")["rows"], [["x", 5]])
        self.assertEqual(page.one("histograms", title="@h")["rows"],
                         [["k", 3, [[1, 1, 1], [2, 7, 0], [8, 15, 2]]]])
        self.assertEqual(page.one("histograms", title="@l")["rows"], [["", 1, [[None, -1, 1]]]])

    def test_statistics_and_arrays_of_systemtap(self):
        page = self.page("stap", "-e", """global s, n
            probe begin { s["a"] <<< 2; s["a"] <<< 6; n[3] += 4; exit() }
            probe end { println(@avg(s["a"]), @max(s["a"]), n[3]); print(@hist_log(s["a"])) }""")
        self.assertHas(page.rows(title="s")[0], key="a", value=2, sum=8, mean=4, max=6)
        self.assertEqual(page.one("histograms", title="s")["rows"],
                         [["a", 2, [[2, 3, 1], [4, 7, 1]]]])
        self.assertEqual(page.one("table", title="n")["rows"], [["3", 4]])

    def test_what_a_script_prints_and_clears_is_in_the_totals(self):
        page = self.page("dtrace", "-qn", """tick-1ms /i < 5/ { @["k"] = count(); printa(@);
            trunc(@); i++; } tick-1ms /i == 5/ { exit(0); }""")
        self.assertEqual(page.one("table")["rows"], [["k", 5]])

    def test_many_keys_keep_their_largest_and_count_the_rest(self):
        page = self.page("stap", "-DMAXACTION=9999999", "-e", """global s[50000]
            probe begin { for (i = 1; i <= 50000; i++) s[sprintf("%100d", i)] += i; exit() }
            probe end { foreach (k in s limit 1) println(s[k]) }""")
        table = page.one("table")
        self.assertEqual((table["rows"][0][1], len(table["rows"]) + table["omitted"]), (50000,) * 2)
        self.assertGreater(table["omitted"], 0)

    def test_a_replay(self):
        trace = self.trace(pipeline())
        script = "-qn", "syscall:::entry { @[probefunc] = count(); }"
        page = self.page("dtrace", "--from", trace, *script)
        self.assertEqual(page.one("table")["rows"], [["getppid", 3], ["read", 2]])
        self.assertRefused(sonde("dtrace", "--from", trace, "--html", trace, *script),
                           "would be overwritten")

    def test_losses_are_on_the_page(self):
        result = sonde("dtrace", "--html", self.folder / "page.html", "-qx", "strsize=8", "-n",
                       'BEGIN { @[strjoin("abcde", "fghij")] = count(); exit(0); }')
        self.assertEqual(result.lost("cut"), 1)
        self.assertRegex(Page(self.folder / "page.html").warnings, "^1 .*cut")
