"""Real traces, against what their own tools print and what their workload is known to do."""

import lzma
import re
import struct

from harness import SHARED, dtrace, needs_shared
from harness.traces import TraceCase, only

FIXTURES = SHARED / "fixtures"
PERF = "perf perf-z perf-g perf-pipe perf61 perf61-z".split()
TRACE_CMD = "trace-v6", "trace-v7-zstd"
LTTNG = "ctf", "ctf-nofd"

# How perf prints the fields that it does not print as name=value.
PERF_FORMS = {
    "sys_enter": lambda f: f"NR {f['id']} ({', '.join(f'{a:x}' for a in f['args'])})",
    "sys_exit": lambda f: f"NR {f['id']} = {f['ret']}",
    "sched_switch": lambda f: f"{f['prev_comm']}:{f['prev_pid']} [{f['prev_prio']}] ",
    "sched_wakeup": lambda f: f"{f['comm']}:{f['pid']} [{f['prio']}] CPU:{f['target_cpu']:03}",
    "sched_wakeup_new": lambda f: f"{f['comm']}:{f['pid']} [{f['prio']}] CPU:{f['target_cpu']:03}",
    "block_rq_issue": lambda f: f"{f['rwbs']} {f['bytes']} () {f['sector']} + {f['nr_sector']}",
    "block_rq_complete": lambda f: f"{f['rwbs']} () {f['sector']} + {f['nr_sector']}",
    "page-faults": lambda f: "",
}


def reference(name):
    return lzma.decompress((FIXTURES / f"{name}.txt.xz").read_bytes()).decode()


def number(text):
    return int(text, 16 if text.startswith("0x") else 10)


def tokens(value):
    """The names and values in a field, in the order in which babeltrace2 prints them."""
    if isinstance(value, dict) and "labels" in value:
        return [*value["labels"], value["value"]]
    if isinstance(value, dict):
        return [token for name, item in value.items() for token in (name, *tokens(item))]
    if isinstance(value, list):
        return [token for item in value for token in tokens(item)]
    return [value]


def printed_tokens(text):
    found = []
    text = re.sub(r"\[\d+\] = |: container =|<unknown>", "", text)
    for quoted, word in re.findall(r'"((?:[^"\\]|\\.)*)"|(-?\w+)', text):
        is_number = re.match(r"-?\d", word)
        found.append(int(re.sub(r"^0(?=\d)", "0o", word), 0) if is_number else word or quoted)
    return found


@needs_shared
class Fixtures(TraceCase):
    def trace(self, name):
        if name in LTTNG:
            return FIXTURES / "lttng" / name
        path = FIXTURES / (f"perf/{name}.data" if name in PERF else f"trace-cmd/{name}.dat")
        packed = path.with_name(path.name + ".xz")
        return path if path.exists() else self.write(name, lzma.decompress(packed.read_bytes()))

    def assertNamedValues(self, fields, text):
        """Each name=value in the text whose name is a field's has that field's value."""
        printed = re.findall(r"(\w+)=(.*?)(?= \w+=| \[| ==>|$)", text.strip())
        checked = 0
        for name, shown in printed:
            value = fields.get(name)
            if address := re.search(r"\((0x\w+)\)", shown):
                shown = address[1]
            if isinstance(value, list):
                shown = bytes(int(byte, 16) for byte in re.findall(r"\b\w\w\b", shown))
                self.assertEqual(shown, struct.pack(f"<{len(value)}Q", *value), text)
            elif isinstance(value, int) and re.fullmatch(r"-?\d+|0x\w+", shown):
                self.assertEqual(number(shown), value, text)
            elif isinstance(value, str):
                self.assertEqual(shown, value, text)
            checked += value is not None
        self.assertTrue(checked, text)

    def test_perf(self):
        line = re.compile(r"^.* (-?\d+) \[(\d+)\] +(\d+)\.(\d+): +(?:\d+ +)?([\w:-]+): ?(.*)$",
                          re.M)
        for name in PERF:
            events = self.events(self.trace(name))
            lines = line.findall(reference(f"perf/{name}.script"))
            self.assertEqual(len(events), len(lines), name)
            for event, (tid, cpu, seconds, ns, kind, text) in zip(events, lines):
                short, fields = kind.split(":")[-1], event["fields"]
                self.assertEqual(
                    (event["time_ns"], event["cpu"], event["context"]["tid"], event["event"]),
                    (int(seconds + ns), int(cpu), int(tid),
                     kind.replace(":", ".") if ":" in kind else f"perf.{kind}"), name)
                if short == "page-faults" and text.strip():
                    self.assertEqual(fields["ip"], int(text.split()[0], 16))
                elif short in PERF_FORMS and "prev_comm=" not in text and "comm=" not in text:
                    self.assertIn(PERF_FORMS[short](fields), text)
                else:
                    self.assertNamedValues(fields, text)

    def test_trace_cmd(self):
        line = re.compile(r"^.*-(\d+) +\[(\d+)\]\S* +(\d+)\.(\d+): (\w+): (.*)$", re.M)
        for name in TRACE_CMD:
            events = self.events(self.trace(name))
            lines = line.findall(reference(f"trace-cmd/{name}.raw"))
            self.assertEqual(len(events), len(lines), name)
            for event, (tid, cpu, seconds, ns, kind, text) in zip(events, lines):
                self.assertEqual(
                    (event["time_ns"], event["cpu"], event["context"]["tid"]),
                    (int(seconds + ns), int(cpu), int(tid)), name)
                self.assertEqual(event["event"].split(".")[1], kind)
                self.assertNamedValues(event["fields"], text)

    def test_lttng(self):
        line = re.compile(r"^\[(\d+)\.(\d+)\] \S+ (\w+): \{ cpu_id = (\d+) \}(.*)$", re.M)
        for name in LTTNG:
            events = self.events(self.trace(name))
            lines = line.findall(reference(f"lttng/{name}.babeltrace2"))
            self.assertEqual(len(events), len(lines), name)
            for event, (seconds, ns, kind, cpu, text) in zip(events, lines):
                self.assertEqual((event["time_ns"], event["cpu"], event["event"]),
                                 (int(seconds + ns), int(cpu), f"kernel.{kind}"))
                ours = tokens(event["context"]) + tokens(event["fields"])
                theirs = printed_tokens(text)
                # babeltrace2 prints a negative number in hexadecimal as its bits.
                self.assertEqual([t % 2**64 if isinstance(t, int) else t for t in ours],
                                 [t % 2**64 if isinstance(t, int) else t for t in theirs])

    def assertGroundTruth(self, stats, has_paths):
        def process(name):
            return only(stats["processes"], name=name)

        def traffic(name, **more):
            return only(stats["files"], name=name, **more)

        self.assertHas(process("wl-writer"), read_bytes=0, written_bytes=446600)
        self.assertHas(process("wl-reader"), read_bytes=446600, written_bytes=0)
        self.assertHas(process("wl-disk"), read_bytes=65536, written_bytes=131072)
        self.assertHas(process("wl-threads"), threads=4)
        self.assertGreaterEqual(process("wl-mapper")["faults"], 256)
        self.assertTrue(295e6 < process("wl-spin")["on_cpu_ns"] < 315e6, process("wl-spin"))
        self.assertEqual([row["program"] for row in stats["processes"] if row["name"] == "wl-exec"],
                         ["/tmp/wl/wl-exec"] * 6)
        rows = [traffic("wl-writer", writes=100, written_bytes=409600),
                traffic("wl-writer", writes=37, written_bytes=37000),
                traffic("wl-reader", reads=51, read_bytes=409600),
                traffic("wl-reader", reads=37, read_bytes=37000),
                traffic("wl-mapper", mapped_bytes=4096)]
        if has_paths:
            self.assertEqual([row["file"] for row in rows], [f"/tmp/wl/{f}.dat" for f in "ababa"])
        self.assertHas(only(stats["sockets"], server="wl-tcp-srv"), client="wl-tcp-cli",
                       protocol="tcp", received_bytes=12000, sent_bytes=48000)
        self.assertHas(only(stats["sockets"], server="wl-unix-srv"), client="wl-unix-cli",
                       protocol="unix", received_bytes=12800, sent_bytes=25)
        for name, ms in ("nanosleep", 200), ("poll", 150), ("select", 100), ("epoll_wait", 50):
            wait = only(stats["waits"], name="wl-sleeper", object=name)
            self.assertAlmostEqual(wait["time_ns"] / 1e6, ms, delta=3)
        self.assertIn(only(stats["syscalls"], name="getppid")["calls"], (150, 151))  # sh makes one
        self.assertGreaterEqual(only(stats["syscalls"], name="openat")["errors"], 5)

    def test_stats_finds_what_the_workload_did(self):
        for name in *PERF, *TRACE_CMD, *LTTNG:
            with self.subTest(name):
                stats = self.stats(self.trace(name))
                self.assertGroundTruth(stats, has_paths=name in LTTNG)
                counts = next(FIXTURES.glob(f"*/{name}.counts.txt")).read_text().split()
                self.assertEqual(
                    {row["event"].split(".")[1]: row["count"] for row in stats["events"]},
                    {kind.split(":")[-1]: int(n) for kind, n in zip(counts[::2], counts[1::2])})

    def test_scripts_find_what_the_workload_did(self):
        script = """
            syscall::write:entry /execname == "wl-writer"/ { self->asked = arg2; }
            syscall::write:return /self->asked/ { @a = sum(arg0 == self->asked); self->asked = 0; }
            syscall::openat:return /execname == "wl-reader" && errno == ENOENT/ { @b = count(); }
            syscall::getppid:entry /execname == "wl-threads"/ { @c = count(); }
            proc:::exec-success /curpsinfo->pr_fname == "wl-exec"/ { @d = count(); }
            rawtp:::page_fault_user /arg0 >> 20 == 0x2000000/ { @e = count(); }
            rawtp:::block_rq_issue { bytes[arg0] = args[0]->__data_len; }
            rawtp:::block_rq_complete /bytes[arg0] == 8192/ { @f = count(); bytes[arg0] = 0; }
            profile-100 /execname == "wl-spin"/ { @g = count(); }"""
        for name in *PERF, *TRACE_CMD, *LTTNG:
            with self.subTest(name):
                result = dtrace(script, "--from", self.trace(name), privileged=False)
                self.assertClean(result, but="<unknown>")
                *counts, samples = [int(row[0]) for row in result.rows]
                self.assertEqual(counts, [137, 5, 150, 6, 256, 24])
                self.assertTrue(28 <= samples <= 33, samples)

    def test_a_script_has_perfs_stacks(self):
        symbols = self.write("kallsyms", reference("perf/kallsyms-6.12"))
        result = dtrace('syscall::getppid:entry { @[stack(2), ustack(1)] = count(); }',
                        "--from", self.trace("perf-g"), "--kallsyms", symbols)
        self.assertClean(result)
        self.assertRegex(result.out, r"vmlinux`do_syscall_64\+0x\w+\s+wl`0x\w+\s+150\n")
