"""System calls and tracepoints deliver their arguments, and nothing stays attached."""

import signal

from harness import SONDE, Case, Running, dtrace, guest_only, sonde, workload
from harness.leftovers import await_unloaded, is_loaded, programs_of

CALLS = workload("kernel_calls", 100)


class Probes(Case):
    def assertRows(self, script, *rows):
        result = dtrace(script, command=CALLS)
        self.assertClean(result)
        self.assertEqual(result.rows, [row.split() for row in rows])

    def test_a_system_call_has_all_six_arguments(self):
        self.assertRows("syscall::futex:entry /pid == $target/ { @[arg2, args[5]] = count(); }",
                        f"1 {0x5eed} 100")

    def test_no_return_of_many_sleepers_is_lost(self):
        result = dtrace("""
            syscall::read:entry /pid == $target && arg2 == 3/ { self->waits = 1; }
            syscall::read: /self->waits/ { @[probename] = count(); }""",
                        command=workload("readers", 200))
        self.assertClean(result)
        self.assertEqual(result.rows, [["entry", "200"], ["return", "200"]])

    def test_a_number_in_no_table_is_unknown(self):
        self.assertRows("""syscall::unknown:entry /pid == $target/ { @[arg0] = count(); }
                           syscall::unknown:return /pid == $target/ { @[errno] = count(); }""",
                        "38 100", "77 100")

    def test_the_command_starts_with_no_stray_return(self):
        self.assertRows("syscall::execve:, syscall::exit_group: /pid == $target/"
                        "{ @[probefunc, probename] = count(); }", "exit_group entry 1")

    def test_a_tracepoint_has_typed_arguments(self):
        self.assertRows("""rawtp:signal::signal_generate /pid == $target && args[0] == 23/
                           { @[probemod, args[2]->tgid == $target] = count(); }""", "signal 1 100")

    def test_a_wildcard_takes_several_tracepoints(self):
        self.assertRows("""rawtp:sched::sched_process_ex* /pid == $target/
                           { @[probename] = count(); }""", "sched_process_exit 1")

    @guest_only("it needs a kernel module")
    def test_a_tracepoint_of_a_module(self):
        files = [f"absent-{i}" for i in range(5)]
        walk = 110
        result = dtrace(f"""rawtp:9p::9p_client_req /pid == $target && args[1] == {walk}/
                            {{ @[args[0]->msize > 0] = count(); }}""",
                        command=f"rm -f {' '.join(files)}")
        self.assertClean(result)
        self.assertEqual(result.rows[0][0], "1")
        self.assertGreaterEqual(int(result.rows[0][1]), len(files))

    def test_map_replaces_a_whole_probe_and_carries_its_return(self):
        script = """fbt::gone:entry, fbt::gone:return /pid == $target/
                    { @[probefunc, probename] = count(); }"""
        for rule in "gone=syscall::mkdirat:entry", "fbt::gone:entry=syscall::mkdirat:entry":
            result = dtrace(script, "--map", rule, command=CALLS)
            self.assertClean(result)
            self.assertEqual(result.rows,
                             [["mkdirat", "entry", "100"], ["mkdirat", "return", "100"]])

    def test_nothing_stays_attached_after_sigkill(self):
        script = """BEGIN { printf("ready\\n"); } profile-97, syscall::getppid:, rawtp:::task_rename
                    { @ = count(); }"""
        with Running("dtrace", "-qn", script) as running:
            running.wait_for("ready")
            programs = programs_of(running.pid)
            self.assertGreaterEqual(sum(map(is_loaded, programs)), 4)
            running.interrupt(signal.SIGKILL)
        await_unloaded(programs)

    def test_doctor_finds_the_essentials(self):
        result = sonde("doctor")
        self.assertClean(result)
        for subject in "privilege", "timers", "system calls", "tracepoints":
            self.assertRegex(result.out, rf"\n{subject} +yes\n")


class WithoutBtf(Case):
    def run_without_btf(self, *arguments):
        hide = 'mount -t tmpfs none /sys/kernel/btf && exec "$@"'
        with Running("-m", "sh", "-c", hide, "sh", SONDE, *arguments, program="unshare") as running:
            return running.finish()

    def test_kernel_probes_name_the_remedy(self):
        for probe in "syscall::read:entry", "rawtp:::sched_switch", "fbt::vfs_read:entry":
            result = self.run_without_btf("dtrace", "-qn", probe + " { @[pid] = count(); }")
            self.assertRefused(result, "CONFIG_DEBUG_INFO_BTF=y")

    def test_begin_still_runs(self):
        result = self.run_without_btf("dtrace", "-qn", "BEGIN { trace(1); exit(0); }")
        self.assertClean(result)
        self.assertEqual(result.rows, [["1"]])

    def test_doctor_says_so(self):
        result = self.run_without_btf("doctor")
        self.assertStatus(result, 1)
        self.assertRegex(result.out, r"\(BTF\) +no: .*\n +remedy: .*CONFIG_DEBUG_INFO_BTF=y")
