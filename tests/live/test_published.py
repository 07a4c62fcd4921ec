"""--json and --metrics, with what the kernel gathers."""

from harness import Case, Running, dtrace, not_in_guest, stap, workload
from harness.published import json_lines, json_table, scrape

MINE = "syscall::getppid:entry /pid == $target/"


def keys_and_values(result, name):
    return [(list(line["keys"].values()), line["value"])
            for line in json_lines(result, "aggregation") if line["name"] == name]


@not_in_guest("the host does all the formatting")
class Json(Case):
    def test_records_and_losses_add_up(self):
        result = dtrace(MINE + " { trace(arg0); }", "--json", "-b", "4k",
                        command=workload("calls", 1, 5000))
        records = json_lines(result, "record")
        lost = sum(line["count"] for line in json_lines(result, "loss")
                   if line["kind"] == "records")
        self.assertEqual((len(records) + lost, lost), (5000, result.lost("records dropped")))
        self.assertEqual(records[0]["probe"], "syscall:vmlinux:getppid:entry")
        order = [(line["time"], line["values"]) for line in records]
        self.assertEqual(order, sorted(order, key=lambda pair: pair[1]))
        self.assertEqual(order, sorted(order))

    def test_stacks_and_symbols_have_names(self):
        command = workload("chains", "plain", 3)
        in_d = dtrace(MINE + " { @s[ustack()] = count(); @m[umod(ucaller)] = count(); }", "--json",
                      command=command)
        in_stap = stap("global s; probe syscall.getppid "
                       "{ if (pid() == target()) s[ubacktrace()]++ }",
                       "--json", command=command)
        self.assertEqual(keys_and_values(in_d, "m"), [(["chains"], 3)])
        for result in in_d, in_stap:
            [([stack], count)] = keys_and_values(result, "s")
            self.assertEqual(count, 3)
            self.assertRegex(" ".join(stack), r"chains`c\+0x\w+ \S+`b\S+ \S+`a\S+ \S+`main")

    def test_what_handlers_read_back_is_shown_if_a_report_reads_it_too(self):
        result = stap("""global n, seen
            probe syscall.getppid {
                if (pid() == target() && seen[tid()]++ < 70 && n[1] < 99) n[1]++ }
            probe end { x = n[1] }""", "--json", "-w", command=workload("calls", 1, 100))
        self.assertEqual(json_table(result, "n"), {1: 70})
        self.assertEqual(json_table(result, "seen"), {})


class Metrics(Case):
    def assertFollows(self, arguments, expected):
        """Each page has all calls so far, although a timer empties the variables all the time."""
        with Running(*arguments, "--metrics", 0, "-c", workload("paced", 500)) as run:
            # sonde and the workload share the stream, so each wait looks at all of it.
            url = run.wait_for(r"(?s)(?=.*?serving (\S+)\n)", "err")[1]
            for calls in 500, 1000, 1500:
                run.send()
                run.wait_for(rf"(?s)(?=(.*?waiting){{{calls // 500 + 1}}})", "err")
                samples = scrape(url)
                self.assertEqual({name: samples.get(name) for name in expected(calls)},
                                 expected(calls))
                run.wait_for("tick")

    @not_in_guest("the next test covers what the kernel does")
    def test_d(self):
        script = MINE + """ { @n[execname] = count(); @h = lquantize(arg0, 0, 2000, 700); }
            tick-5ms { printf("tick"); trunc(@n); clear(@h); }"""
        self.assertFollows(["dtrace", "-qn", script], lambda calls: {
            'sonde_n_total{execname="paced"}': calls, 'sonde_h_bucket{le="699.0"}': min(calls, 700),
            "sonde_h_sum": calls * (calls - 1) // 2})

    def test_stap(self):
        """`shared` is read in the kernel, and so lives there."""
        script = """global n, shared
            probe syscall.getppid { if (pid() != target()) next
                                    n[execname()]++; shared <<< 2; if (@count(shared) < 0) exit() }
            probe timer.ms(5) { print("tick", n[""]); delete n; delete shared }"""
        self.assertFollows(["stap", "-e", script], lambda calls: {
            'sonde_n_total{execname="paced"}': calls, "sonde_shared_sum": 2 * calls})
