"""Measures sonde export, and its page in headless Chromium."""

import shutil
import statistics
import sys
from pathlib import Path

from recordings import count_events, effort, make_ctf, verdict
from tracers import ROOT, SONDE

sys.path.append(str(ROOT / "tests"))
from harness import browser, exports  # type: ignore  # noqa: E402

MOST_MEGABYTES = 20
LARGEST_FOR_PERFETTO = 10_000_000  # events; a larger one would take gigabytes of /tmp
FRAME_MS = 1000 / 60
KEYS = "w" * 25 + "d" * 10 + "s" * 25


def make_switches(path: Path, events: int, _stage: Path) -> None:
    exports.write_busy_trace(path, events, cpus=8)


TRACES = [("64 threads that switch", make_switches, 1_000_000),
          ("64 threads that switch", make_switches, 10_000_000),
          ("64 threads that switch", make_switches, 40_000_000),
          ("a recorded loop of calls", make_ctf, 10_000_000)]


def measure_page(page: Path) -> None:
    """By the CPU time of the page's thread, which other load does not change."""
    with browser.Browser() as tab:
        def spent_ms() -> float:
            metrics = tab.send("Performance.getMetrics")["metrics"]
            return 1000 * float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

        tab.open(page)
        tab.send("Performance.enable", timeDomain="threadTicks")
        tab.open(page)
        opening = spent_ms()
        tab.click(".names")
        frames = []
        for key in KEYS:
            before = spent_ms()
            tab.send("Input.dispatchKeyEvent", type="keyDown", key=key)
            tab.evaluate(browser.SETTLED)
            frames.append(spent_ms() - before)
    median = statistics.median(frames)
    print(f"  {verdict(median <= FRAME_MS):6} the page opens in {opening:.0f} ms; a zoom or pan"
          f" takes {median:.1f} ms, at most {max(frames):.1f} (goal: a median of {FRAME_MS:.1f})")


def run(stage: Path, _with_peers: bool) -> None:
    trace, output = stage / "trace", stage / "export.html"
    for title, make, size in TRACES:
        make(trace, size, stage)
        print(f"  {title}, {count_events(trace)[0]:,} events")
        for form in ["perfetto", "html"] if size <= LARGEST_FOR_PERFETTO else ["html"]:
            command = [SONDE, "export", f"--{form}", str(output), str(trace)]
            seconds, resident = effort([], command, stage, 2)
            megabytes = output.stat().st_size / 1e6
            goal = verdict(megabytes < MOST_MEGABYTES) if form == "html" else ""
            print(f"  {goal:6} --{form:8} {megabytes:6.1f} MB in {seconds:.2f} s,"
                  f" {resident:.0f} MB resident", flush=True)
        if shutil.which("chromium"):
            measure_page(output)
        if trace.is_dir():
            shutil.rmtree(trace)
        else:
            trace.unlink()
