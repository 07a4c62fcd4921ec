"""sonde lock, live and through a recording."""

import json
import os
import shlex
import signal
import subprocess
import time

from harness import SONDE, Running, guest_only, not_in_guest, sonde, workload, x86_64_only
from harness.made_traces import Event, perf_data
from harness.traces import TraceCase, only

MS = 1_000_000
# The kernel does not run a handler inside itself, as when its own work contends for a lock.
SKIPS = r"^sonde: \d+ firings? (missed|skipped)"
SEMAPHORES = "mm_struct.mmap_lock", "inode.i_rwsem"


def locks(*arguments):
    return shlex.split(workload("locks", *arguments))


class Lock(TraceCase):
    def report(self, *arguments):
        result = sonde("lock", *arguments)
        self.assertClean(result, but=SKIPS)
        report = json.loads(result.out)
        if arguments[0] != "report":
            self.assertEqual(report["lost_events"], result.lost("firings? (missed|skipped)"))
        return report

    def live(self, *options, command):
        return self.report("--json", *options, "--", *command)

    def recorded(self, *options, command):
        trace = self.folder / "trace"
        self.assertClean(sonde("lock", "record", "-o", trace, *options, "--", *command),
                         but=f"^sonde: wrote |{SKIPS}")
        return self.report("report", "--json", "-i", trace)

    def test_a_trace_of_this_boot_is_named_as_by_a_copy_of_its_symbols(self):
        with open("/proc/kallsyms") as file:
            symbols = {line.split()[2]: int(line.split()[0], 16) for line in file}
        chain = symbols["down_write"] + 5, symbols["do_mmap"] + 0x21
        # Where no variable is listed, this is an address among them.
        static = (symbols.get("tasklist_lock")
                  or symbols.get("__start_rodata", symbols["_einittext"] + 2**20) + 8)
        events = []
        for at, lock in enumerate((0xffff888012345678, static)):
            events += [Event(2 * at, 0, 7, "contention_begin", [lock - 2**64, 4], chain),
                       Event(2 * at + 1, 0, 7, "contention_end", [lock - 2**64, 0])]
        perf_data(self.folder / "trace", events)
        asked, listed = (self.report("report", "--json", "-g", "-i", self.folder / "trace", *more)
                         for more in ([], ["--kallsyms", "/proc/kallsyms"]))
        self.assertEqual(asked, listed)
        self.assertEqual({row["name"] for row in asked["locks"]},
                         {"do_mmap+0x21", *({"tasklist_lock"} & symbols.keys())})

    def assertTurns(self, report, count, ms):
        rows = report["locks"]
        heap, = (row for row in rows if row["name"].startswith("locks`want+0x"))
        for row, kind in ((only(rows, name="locks`account"), "pthread-mutex"),
                          (only(rows, name="locks`table"), "pthread-rwlock:R"),
                          (heap, "pthread-mutex")):
            self.assertHas(row, type=kind, contended=count, owner="holder", acquired=None,
                           hold_total=None)
            self.assertGreaterEqual(row["wait_min"], ms * MS)
            self.assertGreaterEqual(row["wait_total"], count * ms * MS)
            self.assertRegex(row["stack"], r"^locks`want\+0x\w+ < locks`take_turns")
        sleep, = (row for row in report["conditions"] if "finished" in row["name"])
        self.assertGreaterEqual(sleep["wait_total"], 2 * count * ms * MS)
        self.assertFalse([row for row in rows if "finished" in row["name"]])

    def test_waits_have_a_lock_a_stack_and_a_holder(self):
        start = time.monotonic_ns()
        report = self.live(command=locks("turns", 10, 20))
        self.assertTurns(report, 10, 20)
        waits = [row["wait_total"] for row in report["locks"] if row["owner"] == "holder"]
        self.assertLess(sum(waits), time.monotonic_ns() - start)

    def test_a_recording_gives_the_same_report(self):
        self.assertTurns(self.recorded(command=locks("turns", 10, 20)), 10, 20)
        self.assertClean(sonde(self.folder / "trace", program="babeltrace2"))

    @not_in_guest("the kernel makes no difference")
    def test_a_child_is_followed_and_threads_are_named(self):
        report = self.live("-t", "-L", "*`account,*`table",
                           command=["sh", "-c", workload("locks", "turns", 3, 1) + "; true"])
        self.assertHas(only(report["locks"]), name="waiter", contended=6)

    @not_in_guest("the kernel makes no difference")
    def test_the_uncontended_path_makes_no_events(self):
        for way in self.live, self.recorded:
            report = way(command=locks("alone", 10**7))
            self.assertEqual([row for row in report["locks"] + report["conditions"]
                              if row["type"].startswith(("pthread", "futex", "condition"))], [])

    @x86_64_only
    def test_only_a_futex_that_sleeps_is_a_wait_in_either_abi(self):
        for bits in 32, 64:
            report = self.live(command=locks("bare", 5, bits))
            self.assertHas(only(report["locks"], address="0x10000000"), type="futex", contended=5)

    @not_in_guest("the kernel makes no difference")
    def test_holds_are_counted_and_timed(self):
        for way in self.live, self.recorded:
            rows = way("--hold", command=locks("turns", 5, 10))["locks"]
            heap, = (row["name"] for row in rows if row["name"].startswith("locks`want+0x"))
            for name in "locks`account", "locks`table", heap:
                row = only(rows, name=name)
                self.assertHas(row, acquired=10, contended=5)
                self.assertGreaterEqual(row["hold_total"], 50 * MS)
            self.assertLess(only(rows, name="locks`quiet")["hold_total"], row["hold_total"])

    @not_in_guest("the kernel makes no difference")
    def test_a_static_program_has_only_some_of_the_functions(self):
        command = shlex.split(workload("locks-static", "turns", 2, 1))
        self.assertHas(only(self.live("--hold", command=command)["locks"],
                            name="locks-static`account"), acquired=4, contended=2, owner="holder")

    @not_in_guest("the kernel makes no difference")
    def test_a_running_process_is_traced_for_a_time(self):
        with subprocess.Popen(locks("turns", 10**6, 1)) as process:
            try:
                rows = self.report("--json", "-p", str(process.pid), "-d", "0.5")["locks"]
            finally:
                process.kill()
        self.assertHas(only(rows, name="locks`account"), owner="holder")

    @not_in_guest("the kernel makes no difference")
    def test_a_wait_that_outlasts_the_run_counts_up_to_its_end(self):
        for run in self.live, self.recorded:
            rows = run("-d", "1.5", command=locks("turns", 1, 100_000))["locks"]
            row = only(rows, name="locks`account")
            self.assertHas(row, contended=1, type="pthread-mutex")
            self.assertGreater(row["wait_total"], 200 * MS)

    @not_in_guest("the kernel makes no difference")
    def test_a_signal_ends_the_run_with_its_report(self):
        script = f"{workload('locks', 'turns', 3, 1)}; echo done; read line"
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with Running("lock", "--json", "--", "sh", "-c", script) as running:
                running.wait_for("done", "err")
                running.process.send_signal(number)
                running.wait_for("broken_locks")
                result = running.finish()
            self.assertClean(result, but=f"done|{SKIPS}")
            self.assertHas(only(json.loads(result.out)["locks"], name="locks`account"), contended=3)

    def under_load(self, *options):
        """Whether threads meet is up to the scheduler, so the load is repeated until they have."""
        for _ in range(20):
            rows = self.live("-c", *options, command=locks("kernel", 1500, self.folder))["locks"]
            if set(SEMAPHORES) <= {row["name"] for row in rows if row["owner"]}:
                break
        return rows

    def test_kernel_locks_are_named_by_type_and_member(self):
        rows = self.under_load()
        for name in SEMAPHORES:
            self.assertRegex(only(rows, name=name)["type"], "^rwsem")
            self.assertEqual(only(rows, name=name)["owner"], "locks")
        named = sum(row["wait_total"] for row in rows if row["name"] != row["caller"])
        self.assertGreaterEqual(named, 0.9 * sum(row["wait_total"] for row in rows))

    def test_a_table_without_stacks_has_the_same_names(self):
        rows = self.under_load("-F", "type,owner")
        for name in SEMAPHORES:
            self.assertHas(only(rows, name=name), owner="locks")
        self.assertFalse([row for row in rows if row["name"].startswith("0x")])

    @x86_64_only
    @guest_only("its hypervisor is known to have no paravirtual spinlocks")
    def test_doctor_says_what_hides_the_waits_for_spinlocks(self):
        bare = "yes" if os.cpu_count() > 2 else "no: the kernel tells only of a wait behind another"
        cpuinfo = self.folder / "cpuinfo"
        for flags, verdict in ("fpu", bare), ("fpu hypervisor", "no: this virtual machine hides"):
            cpuinfo.write_text(f"flags\t: {flags}\n")
            result = sonde("-m", "sh", "-c", 'mount --bind "$1" /proc/cpuinfo && exec "$2" doctor',
                           "sh", cpuinfo, SONDE, program="unshare")
            self.assertRegex(result.out, f"waits for spinlocks +{verdict}")

    @guest_only("it traces the whole system's locks")
    def test_the_machine_survives_a_script_that_takes_locks_of_its_own(self):
        script = """BEGIN { printf("ready\\n"); }
            rawtp:::contention_begin { seen[arg0 % 64]++; seen[arg0 % 61] = 0; @ = count(); }"""
        with Running("dtrace", "-qn", script, timeout=600) as tracer:
            tracer.wait_for("ready")
            end = time.monotonic() + int(os.environ.get("SOAK_SECONDS", 0))
            rows = self.under_load("-a")
            while time.monotonic() < end:
                rows = self.under_load("-a")
            result = tracer.interrupt()
        self.assertStatus(result, 0)
        self.assertTrue(only(rows, name="inode.i_rwsem")["contended"])
