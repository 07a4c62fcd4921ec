"""Kernel functions give the same answers through fentry, kprobes and batches of kprobes."""

import os
import platform
from pathlib import Path

from harness import SONDE, Case, Running, dtrace, guest_only, sonde, stap, workload
from harness.kernels import needs_fentry, needs_kernel_variables, needs_spinlock_functions

CALLS = workload("kernel_calls", 100)
needs_kprobes = guest_only("it needs kprobes and fentry")


class OnEveryHook:
    without = ""

    def trace(self, script, command=CALLS):
        return dtrace(script, command=command, env={"SONDE_WITHOUT": self.without})

    def assertRows(self, script, *rows):
        result = self.trace(script)
        self.assertClean(result, but="missed")  # other processes' calls may be
        self.assertEqual(result.rows, [row.split() for row in rows])

    def test_arguments_and_result(self):
        self.assertRows("""
            fbt::vfs_read:entry /pid == $target && args[2] == 5/ {
                self->on = 1;
                @[stringof(args[0]->f_path.dentry->d_name.name), *args[3]] = count();
            }
            fbt::vfs_read:return /self->on/ { @["result", args[1]] = count(); self->on = 0; }""",
                        "kernel_calls 1 100", "result 5 100")

    def test_an_argument_on_the_stack(self):
        self.assertRows("fbt::do_futex:entry /pid == $target/ { @[args[2], args[6]] = count(); }",
                        f"1 {0x5eed} 100")

    def test_a_negative_int_result(self):
        self.assertRows("fbt::do_mkdirat:return /pid == $target/ { @[args[1]] = count(); }",
                        "-17 100")

    def test_a_function_of_a_module(self):
        result = self.trace("""
            fbt:9p:v9fs_vfs_lookup:entry /pid == $target/
            { @[probemod, stringof(args[1]->d_name.name)] = count(); }""",
                            "rm -f absent-1 absent-2")
        self.assertStatus(result, 0)
        self.assertEqual(sorted(row[:2] for row in result.rows if "absent" in row[1]),
                         [["9p", "absent-1"], ["9p", "absent-2"]])

    def test_a_wildcard_tells_its_functions_apart(self):
        self.assertRows("""
            fbt::vfs_[l-w]*:entry /pid == $target && probefunc == "vfs_read" && arg2 == 5/
            { self->on = 1; @[probefunc, probename] = count(); }
            fbt::vfs_re*:return /self->on/ { self->on = 0; @[probefunc, probename] = count(); }""",
                        "vfs_read entry 100", "vfs_read return 100")

    def count_sleepers(self, probes):
        result = self.trace(f"""{probes} /pid == $target && tid != pid && probefunc == "pipe_read"/
                                {{ @[probename] = count(); }}""", workload("readers", 200))
        self.assertStatus(result, 0)
        counts = {name: int(count) for name, count in result.rows}
        return counts.get("entry"), counts.get("return", 0), result.lost("missed")

    def test_returns_of_many_sleepers_arrive_or_are_counted(self):
        for probes in "fbt::pipe_read:", "fbt::pipe_*:":
            entries, returns, missed = self.count_sleepers(probes)
            self.assertEqual(entries, 200)
            self.assertGreaterEqual(returns + missed, 200)


@needs_kprobes
class ByDefault(OnEveryHook, Case):
    @needs_fentry
    def test_no_return_of_many_sleepers_is_lost(self):
        self.assertEqual(self.count_sleepers("fbt::pipe_read:"), (200, 200, 0))

    def test_a_clone_fires_under_its_plain_name(self):
        result = self.trace("fbt::finish_task_switch:entry { @[probefunc] = count(); }",
                            workload("readers", 10))
        self.assertStatus(result, 0)
        self.assertEqual(result.rows[0][0], "finish_task_switch")
        self.assertGreaterEqual(int(result.rows[0][1]), 10)

    def test_a_clone_has_no_typed_arguments(self):
        self.assertPrints(sonde("list", "fbt::finish_task_switch:entry"),
                          "fbt:vmlinux:finish_task_switch.isra.0:entry (...)\n")
        self.assertRefused(self.trace("fbt::finish_task_switch:entry { trace(args[0]->pid); }"),
                           "args")

    def test_a_function_that_cannot_be_probed_is_named(self):
        self.assertRefused(self.trace("fbt::sched_clock:entry { @ = count(); }"),
                           "sched_clock:entry: the kernel allows no probe")

    def test_what_a_wildcard_cannot_attach_is_said(self):
        # With ftrace's lists empty, sonde cannot know beforehand that sched_clock is out of bounds.
        hide = """mount -t tmpfs none /sys/kernel/tracing &&
                  touch /sys/kernel/tracing/available_filter_functions{,_addrs} && exec "$@" """
        script = """fbt::sched_cloc[k]:entry, fbt::do_mkdira[t]:entry /pid == $target/
                    { @[probefunc] = count(); }"""
        with Running("-m", "bash", "-c", hide, "bash", SONDE, "dtrace", "-qn", script, "-c", CALLS,
                     program="unshare") as running:
            result = running.finish()
        self.assertClean(result, but="cannot attach")
        self.assertRegex(result.err, "warning: cannot attach to fbt:vmlinux:sched_clock:entry")
        self.assertEqual(result.rows, [["do_mkdirat", "100"]])

    @needs_spinlock_functions
    def test_wildcards_leave_out_the_locks_that_handlers_take(self):
        self.assertRefused(sonde("list", "fbt::_raw_spin_*:entry"), "unsafe")
        self.assertClean(sonde("list", "fbt::_raw_spin_lock:entry"))

    @needs_spinlock_functions
    def test_tables_updated_inside_the_kernels_locks_stall_nothing(self):
        result = self.trace("""
            fbt::_raw_spin_lock:entry, fbt::_raw_spin_lock_irqsave:entry, rawtp:::contention_begin
            { held[arg0] = 1; self->locks++; @locks[arg0] = count(); held[arg0] = 0; }
            syscall::getppid:entry /pid == $target/ { @calls = count(); }
            END { trunc(@locks); }""", workload("calls", 8, 2000))
        self.assertStatus(result, 0)
        self.assertEqual(result.rows, [["16000"]])
        if platform.machine() == "x86_64":  # Linux 6.1 counts them only for fentry
            self.assertGreater(result.lost("firings (missed|skipped)"), 0, result)

    def test_reads_are_counted_with_no_compiler_or_headers(self):
        result = stap("""global n
                         probe vfs.read { if (pid() == target() && $count == 5) n++ }
                         probe end { println(n) }""", command=CALLS, env={"PATH": os.devnull})
        self.assertPrints(result, "100\n")


@needs_kprobes
class ByKprobes(OnEveryHook, Case):
    without = "fentry"


@needs_kprobes
class BySingleKprobes(OnEveryHook, Case):
    without = "fentry,batch"


@needs_kprobes
class Raw(Case):
    def test_rawfbt_fires_beside_fbt_but_not_for_an_empty_provider(self):
        result = dtrace("""
            rawfbt::vfs_read:entry, ::vfs_read:entry /pid == $target && arg2 == 5/ {
                @[probeprov] = count();
            }
            rawfbt::do_mkdirat:return /pid == $target/ { @returns[arg0, (int)arg1] = count(); }
            """, command=CALLS)
        self.assertClean(result, but="missed")
        self.assertEqual(result.rows, [["fbt", "100"], ["rawfbt", "100"], ["-1", "-17", "100"]])


@guest_only("it needs symbols of variables, and a module")
class Symbols(Case):
    @needs_kernel_variables
    def test_each_kind_is_where_the_kernel_lists_it(self):
        names = ["vfs_read", "max_pfn", "runqueues", "__per_cpu_start", "v9fs_file_open"]
        rows = map(str.split, Path("/proc/kallsyms").read_text().splitlines())
        listed = {name: address for address, _, name, *_ in rows if name in names}
        lines = "".join(f'printf("%016x\\n", (long)&`{name});' for name in names)
        result = dtrace(f"BEGIN {{ {lines} exit(0); }}")
        self.assertClean(result)
        self.assertEqual(result.rows, [[listed[name]] for name in names])

    @needs_kernel_variables
    def test_a_variable_has_its_own_size_and_type(self):
        setting = Path("/proc/sys/kernel/panic_on_warn")
        self.addCleanup(setting.write_text, setting.read_text())
        setting.write_text("1")
        result = dtrace("""BEGIN {
            printf("%d %d %d %d\\n", `nr_cpu_ids, `crashing_cpu, `panic_on_warn, `init_task.pid);
            printf("%d %d\\n", sizeof(`panic_on_warn), sizeof(`avenrun));
            printf("%s", stringof(`linux_banner)); exit(0); }""")
        self.assertClean(result)
        self.assertEqual(result.rows[:2], [[str(os.cpu_count()), "-1", "1", "0"], ["4", "24"]])
        self.assertEqual(result.rows[2][:3], ["Linux", "version", platform.release()])
        self.assertPrints(stap('probe oneshot { println(@var("init_task")->prio) }'), "120\n")

    @needs_kernel_variables
    def test_a_recording_keeps_the_types_of_variables(self):
        script = self.write("a.d", """#pragma D option quiet
            syscall::getppid:entry /pid == $target/ {
                printf("%d %.5s\\n", `avenrun[2] < 1 << 20, stringof(`linux_banner)); }""")
        trace = self.folder / "trace"
        self.assertStatus(sonde("record", "-o", trace, "--for", script, "--",
                                *workload("pairs", 0, 0).split()), 0)
        self.assertEqual(sonde("run", script, "--from", trace).rows, [["1", "Linux"]])

    def test_a_type_of_a_module_that_has_no_probe(self):
        d = dtrace("BEGIN { trace(offsetof(struct netfs`netfs_inode, ops)); exit(0); }")
        self.assertClean(d)
        self.assertGreater(int(d.out), 500)
        self.assertPrints(stap('probe oneshot { print(&@cast(0, "netfs_inode", "netfs")->ops) }'),
                          d.out.strip())
