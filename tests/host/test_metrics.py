"""--metrics, with scripts that need no kernel."""

import json
import re
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.parse

from harness import EXAMPLES, SONDE, Case, Running, dtrace
from harness.case import excused_unless
from harness.process import TIMEOUT
from harness.published import OPEN_METRICS, fetch, metrics_url, prometheus_program, scrape

EVERY_KIND_IN_D = r"""BEGIN {
    self->path = "a\"b\\c\nd\033\377é"; le = 1;
    @calls[self->path] = count(); @bytes = sum(5); @level = sum(-2); @size = avg(3); @size = avg(6);
    @least = min(3); @most = max(9); @spread = stddev(2); @spread = stddev(10);
    @wait[le] = quantize(5); @steps = lquantize(15, 0, 20, 10); @heavy = quantize(1, 7);
    @ = count(); @lost = count(); @wait_sum = count();
    @signed = lquantize(-3, -10, 10, 5); @decades = llquantize(-5, 10, 0, 2, 10);
}"""
EVERY_KIND_IN_STAP = """global calls, level, size, wait
    probe begin { name = "a"; calls[name]++; level = 4; size <<< 3; wait <<< 5 }
    probe end { print(@max(size)); print(@hist_log(wait)) }"""


class Serving(Case):
    def serve(self, command, script, *flags, address=0):
        flag = "-qn" if command == "dtrace" else "-e"
        self.run_ = self.enterContext(Running(command, "--metrics", address, flag, script, *flags))
        url = metrics_url(self.run_)
        self.addCleanup(lambda run: self.assertStatus(run.interrupt(), 0), self.run_)
        return url

    def assertHas(self, samples, expected):
        self.assertEqual({name: samples.get(name) for name in expected}, expected)


class Pages(Serving):
    def test_every_kind_in_d(self):
        url = self.serve("dtrace", EVERY_KIND_IN_D)
        self.assertHas(scrape(url), {
            r'sonde_calls_total{path="a\"b\\c\nd\\x1b\\xffé"}': 1, "sonde_bytes_total": 5,
            "sonde_level": -2, "sonde_size_count": 2, "sonde_size_sum": 9,
            "sonde_least": 3, "sonde_most": 9, "sonde_spread": 4,
            'sonde_wait_bucket{key1="1",le="3.0"}': 0, 'sonde_wait_bucket{key1="1",le="7.0"}': 1,
            'sonde_wait_bucket{key1="1",le="+Inf"}': 1, 'sonde_wait_sum{key1="1"}': 5,
            'sonde_steps_bucket{le="-1.0"}': None, 'sonde_steps_bucket{le="9.0"}': 0,
            'sonde_steps_bucket{le="19.0"}': 1, 'sonde_heavy_bucket{le="1.0"}': 7,
            "sonde_heavy_sum": None, "sonde_unnamed_total": 1, "sonde_lost_2_total": 1,
            'sonde_signed_bucket{le="-6.0"}': 0, 'sonde_signed_bucket{le="-1.0"}': 1,
            "sonde_signed_sum": None, 'sonde_decades_bucket{le="0.0"}': 1,
            "sonde_wait_sum_2_total": 1, 'sonde_lost_total{kind="records"}': 0})
        self.assertRegex(fetch(url, OPEN_METRICS), r"(?s)# TYPE sonde_calls counter\n.*\n# EOF\n$")

    def test_every_kind_in_stap(self):
        self.assertHas(scrape(self.serve("stap", EVERY_KIND_IN_STAP)), {
            'sonde_calls_total{name="a"}': 1, "sonde_level": 4, "sonde_size_count": 1,
            "sonde_size_sum": 3, "sonde_size_max": 3, 'sonde_wait_bucket{le="7.0"}': 1,
            "sonde_wait_sum": 5})

    def test_promtool_finds_no_fault(self):
        for command, script in ("dtrace", EVERY_KIND_IN_D), ("stap", EVERY_KIND_IN_STAP):
            page = fetch(self.serve(command, script.replace("@wait_sum = count();", "")))
            check = subprocess.run([prometheus_program("promtool"), "check", "metrics"], input=page,
                                   text=True, capture_output=True, check=False)
            self.assertEqual((check.returncode, check.stdout + check.stderr), (0, ""))

    def test_counters_outlast_clear_and_trunc(self):
        url = self.serve("dtrace", """BEGIN {
            @n["a"] = sum(1); @n["b"] = sum(2); @h = quantize(1); normalize(@n, 10); }
            BEGIN { trunc(@n, 1); clear(@h); } BEGIN { @n["a"] = sum(4); @h = quantize(2); }
            BEGIN { clear(@n); trunc(@h); } BEGIN { @n["b"] = sum(8); }""")
        for _ in range(2):
            self.assertHas(scrape(url), {
                'sonde_n_total{key1="a"}': 5, 'sonde_n_total{key1="b"}': 10,
                'sonde_h_bucket{le="1.0"}': 1, "sonde_h_count": 2, "sonde_h_sum": 3})

    def test_counters_outlast_delete_and_zero(self):
        url = self.serve("stap", """global n, a, s, last%[1]
            probe begin { for (i = 0; i < 3; i++) { n += 2; a[1]++; s <<< 4; last[i % 2]++
                                                    n = 0; delete a[1]; delete s } }
            probe end { print(n, a[1], @count(s), last[0]) }""")
        self.assertHas(scrape(url), {"sonde_n_total": 6, 'sonde_a_total{key1="1"}': 3,
                                     "sonde_s_sum": 12, 'sonde_last_total{key1="0"}': 2})

    def test_a_sum_that_falls_is_a_gauge(self):
        url = self.serve("dtrace", "BEGIN { n = 5; @s = sum(n); n = -7; @s = sum(n); }")
        self.assertHas(scrape(url), {"sonde_s": -2, "sonde_s_total": None})

    def test_keys_beyond_the_limit_are_summed_or_counted(self):
        samples = scrape(self.serve("stap", """global n, level
            probe begin { for (i = 0; i < 10500; i++) { n[i] += 2; level[i] = i; delete n[i - 9] } }
            """, "--suppress-time-limits", "-DMAXMAPENTRIES=20000"))
        counts = [value for name, value in samples.items() if name.startswith("sonde_n_total")]
        self.assertEqual((len(counts), sum(counts)), (10001, 21000))
        self.assertHas(samples, {'sonde_n_total{overflow="true"}': 1000,
                                 'sonde_level{i="500"}': 500, 'sonde_level{i="499"}': None,
                                 'sonde_omitted_series{metric="sonde_level"}': 500})

    def test_keys_that_read_the_same_are_one_series(self):
        url = self.serve("dtrace", r'BEGIN { @a["\377"] = count(); @a["\\xff"] = count(); }')
        self.assertHas(scrape(url), {r'sonde_a_total{key1="\\xff"}': 2})

    def test_losses_stay_counted_once_they_are_said(self):
        url = self.serve("dtrace", "BEGIN { @a[1] = count(); @a[2] = count(); }", "-xaggsize=20")
        lost = {'sonde_lost_total{kind="elements",variable="@a"}': 1}
        self.assertHas(scrape(url), lost)
        self.run_.wait_for("1 elements dropped", "err")
        self.assertHas(scrape(url), lost)


class Server(Serving):
    def test_it_is_on_loopback_unless_told(self):
        self.assertRegex(self.serve("dtrace", "BEGIN {}"), r"^http://127\.0\.0\.1:\d+/metrics$")
        url = self.serve("dtrace", "BEGIN { @n = count(); }", address="127.0.0.2:0")
        self.assertRegex(url, r"^http://127\.0\.0\.2:")
        self.assertHas(scrape(url), {"sonde_n_total": 1})

    def test_bad_addresses(self):
        for address in "", "x", ":80", "65536", "127.0.0.1:", "-1":
            self.assertRefused(dtrace("END", f"--metrics={address}"), "takes PORT or HOST:PORT")
        taken = urllib.parse.urlsplit(self.serve("dtrace", "BEGIN {}")).port
        self.assertRefused(dtrace("END", "--metrics", taken), "Address already in use")

    def test_other_requests_are_refused(self):
        url = self.serve("dtrace", "BEGIN {}")
        for status, where, method in (404, url + "/x", "GET"), (405, url, "DELETE"):
            with self.assertRaises(urllib.error.HTTPError) as caught:
                fetch(where, method=method)
            with caught.exception as response:
                self.assertEqual(response.code, status)

    def test_stalled_clients_hold_up_nothing(self):
        """The page is far larger than what sockets hold for a client that does not read."""
        url = self.serve("stap", """global h, ticks
            probe begin { for (i = 0; i < 2000; i++) h[sprintf("%0100d", i)] <<< i }
            probe timer.ms(10) { println(++ticks) }
            probe never { print(@hist_log(h[""])) }""", "--suppress-time-limits")
        address = urllib.parse.urlsplit(url)
        for request in b"", b"GET /metr", b"GET /metrics HTTP/1.0\r\n\r\n":
            client = self.enterContext(socket.create_connection((address.hostname, address.port)))
            client.sendall(request)
        self.assertEqual(client.recv(12), b"HTTP/1.1 200")
        page = fetch(url)
        self.assertGreater(len(page), 15_000_000)
        ticks = int(re.search(r"^sonde_ticks (\d+)", page, re.MULTILINE)[1])
        self.run_.wait_for(f"^{ticks + 20}$")

    @excused_unless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_the_example_unit_is_valid(self):
        text = (EXAMPLES / "sonde-metrics.service").read_text()
        unit = self.write("sonde-metrics.service", text.replace("=sonde ", f"={SONDE} "))
        check = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], text=True,
                               capture_output=True, check=False)
        self.assertEqual((check.returncode, check.stderr), (0, ""))


class Fleet(Serving):
    def start_prometheus(self, urls):
        targets = [urllib.parse.urlsplit(url).netloc for url in urls]
        config = self.write("prometheus.yml", json.dumps({"scrape_configs": [{
            "job_name": "sonde", "scrape_interval": "500ms",
            "static_configs": [{"targets": targets}]}]}))
        server = self.enterContext(Running(
            f"--config.file={config}", f"--storage.tsdb.path={self.folder}/data",
            "--web.listen-address=127.0.0.1:0", program=prometheus_program("prometheus")))
        # These two come in either order.
        address = server.wait_for(r'(?s)\A(?=.*Server is ready).*"Listening on" address=(\S+)\n',
                                  "err")[1]
        return f"http://{address}/api/v1/query?query="

    def test_prometheus_sums_two_machines(self):
        """Their samples fall in different buckets."""
        api = self.start_prometheus([
            self.serve("dtrace", r'BEGIN { op = "a\"\n"; @n[op] = sum(3); @wait = quantize(1);'
                                 "@wait = quantize(100); clear(@n); }"),
            self.serve("stap", r'global n, wait; probe begin { op = "a\"\n"; n[op] += 4;'
                               "wait <<< 5; wait <<< 5000 } probe end { print(@hist_log(wait)) }")])

        def ask(query):
            answer = json.loads(fetch(api + urllib.parse.quote(query)))["data"]["result"]
            return {"".join(row["metric"].values()): float(row["value"][1]) for row in answer}

        deadline = time.monotonic() + TIMEOUT
        while ask("count(sonde_wait_count)") != {"": 2}:
            self.assertLess(time.monotonic(), deadline, ask("up"))
            time.sleep(0.1)
        self.assertEqual(ask("sum by (op) (sonde_n_total)"), {'a"\n': 7})
        self.assertEqual(ask("sum(sonde_wait_sum)"), {"": 5106})
        buckets = ask("sum by (le) (sonde_wait_bucket)")
        self.assertHas(buckets, {"0.0": 0, "1.0": 1, "3.0": 1, "7.0": 2, "63.0": 2, "127.0": 3,
                                 "4095.0": 3, "8191.0": 4, "+Inf": 4})
        self.assertEqual(ask("histogram_quantile(0.5, sum by (le) (sonde_wait_bucket))"), {"": 7})
