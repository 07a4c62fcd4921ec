"""Processes, signals, the scheduler and page faults, in both languages."""

from pathlib import Path

from harness import (Case, dtrace, guest_only, may_have_events_hidden, not_in_guest, sonde,
                     workload)
from harness.tallies import TallyCase

LIVES = workload("lives", "births", "signals")
SWITCHES = workload("lives", "switches")
FAULTS = workload("lives", "faults")


class Processes(TallyCase):
    maxDiff = None

    def test_proc_and_sysinfo(self):
        seen = self.d_tallies("""
            inline int ours = pid == $target || ppid == $target;
            syscall::getppid:entry /ours/ { handler = arg0; }
            proc:::create /ours/ { @a[probename, args[0]->pr_ppid == pid] = count(); }
            proc:::lwp-create /ours/ { @a[probename, args[1]->pr_pid == pid] = count(); }
            proc:::start, proc:::lwp-start /ours/ { @a[probename, pid == tid] = count(); }
            proc:::exec /ours/ { @b[probename, args[0]] = count(); }
            proc:::exec-success /ours/ { @b[probename, curpsinfo->pr_psargs] = count(); }
            proc:::exec-failure, proc:::exit, proc:::signal-clear /ours/ {
                @a[probename, args[0]] = count();
            }
            proc:::exit /ours && execname == "true"/ { @b["last", curpsinfo->pr_psargs] = count(); }
            proc:::lwp-exit /ours/ { @b[probename, ""] = count(); }
            proc:::signal-send, proc:::signal-discard /ours && args[1]->pr_pid == pid/ {
                @a[probename, args[2]] = count();
            }
            proc:::signal-handle /ours/ { @a[probename, args[0]] = count(); }
            proc:::signal-handle
            /ours && args[2] && (long)args[2] == handler && args[1]->si_pid == pid/ {
                @a["code", args[1]->si_code == SI_QUEUE ? args[1]->si_value.sival_int
                                                        : args[1]->si_code] = count();
            }
            sysinfo:::sys*fork, sysinfo:::sysexec, sysinfo:::nthreads /ours/ {
                @c[probename] = sum(arg0);
            }""", LIVES + " cold")
        self.assertEqual(seen, {
            "create 1": 5, "lwp-create 0": 5, "lwp-create 1": 7,
            "start 1": 5, "lwp-start 1": 5, "lwp-start 0": 7,
            "exec /absent/program": 1, "exec /absent/cold": 1, "exec /bin/true": 2,
            "exec-failure -2": 2, "exec-success true one two": 1, "last true one two": 1,
            "exec-success true": 1, "last true": 1,
            "exit 1": 5, "exit 2": 1, "lwp-exit": 13,
            "signal-send 10": 3, "signal-send 12": 1, "signal-send 15": 1, "signal-discard 1": 2,
            "signal-handle 10": 3, "signal-handle 15": 1, "signal-clear 12": 1,
            "code 0": 1, "code -6": 1, "code 42": 1,
            "sysfork": 4, "sysvfork": 1, "sysexec": 4, "nthreads": 12,
        })

    def test_kprocess_and_signal(self):
        seen = self.stap_tallies("""
            @define ours %( if (pid() != target() && ppid() != target()) next %)
            probe kprocess.create { @ours seen[new_pid == new_tid ? "process" : "thread"]++ }
            probe kprocess.start { @ours seen["start"]++ }
            probe kprocess.exec { @ours seen["exec " . filename]++ }
            probe kprocess.exec_complete {
                if (ppid() == target()) seen[sprintf("complete %d %d", success, errno)]++
            }
            probe kprocess.exit { @ours seen[sprintf("exit %#x", code)]++ }
            probe scheduler.process_fork { @ours seen["fork"] += parent_pid == pid() }
            probe scheduler.wakeup_new { @ours seen["woken"] += task_tid != tid() }
            probe scheduler.process_exit { @ours seen["end"] += pid == pid() }
            probe scheduler.process_wait { @ours seen["wait"] += pid == 0 }
            probe signal.send {
                @ours if (sig_pid == pid()) seen[sprintf("%s %s %d", sig_name, pid_name, shared)]++
            }
            probe signal.handle {
                @ours seen[sprintf("handle %d %d", sig, sig_code)]++
                if (sig == 10) seen[sa_flags_str(get_sa_flags(ka_addr) & 0x10000000)]++
            }
            probe signal.syskill { @ours seen["kill " . pid_name] += sig_pid == pid() }
            probe signal.sys_tgkill.return { @ours seen["tgkill " . retstr]++ }
            probe signal.procmask { @ours if (sigset == 1 << 11) seen[sigset_mask_str(sigset)]++ }
            """, LIVES)
        self.assertEqual(seen, {
            "process": 5, "thread": 7, "start": 12, "fork": 12, "woken": 12, "end": 13, "wait": 5,
            'exec "/absent/program"': 1, 'exec "/bin/true"': 1,
            "complete 0 -2": 1, "complete 1 0": 1,
            "exit 0x700": 1, "exit 0xf": 1, "exit 0x0": 11,
            "SIGUSR1 lives 1": 2, "SIGUSR1 lives 0": 1, "SIGHUP lives 1": 2, "SIGUSR2 lives 1": 1,
            "SIGTERM lives 1": 1,
            "handle 10 0": 1, "handle 10 -6": 1, "handle 10 -1": 1, "handle 15 0": 1, "RESTART": 3,
            "kill lives": 5, "tgkill 0": 1, "12": 1,
        })

    @not_in_guest("it is the same on every kernel")
    def test_sysinfo_counts_calls_and_bytes(self):
        seen = self.d_tallies("""
            syscall::getppid:entry /pid == $target/ { self->on = arg0; }
            sysinfo:::sysread, sysinfo:::readch, sysinfo:::syswrite, sysinfo:::writech,
            sysinfo:::msg, sysinfo:::sema /self->on/ { @[probename] = sum(arg0); }
            """, workload("lives", "calls"))
        self.assertEqual(seen, {"sysread": 3, "readch": 35, "syswrite": 2, "writech": 35,
                                "msg": 3, "sema": 1})

    @not_in_guest("it is the same on every kernel")
    @may_have_events_hidden
    def test_rarer_signals(self):
        seen = self.stap_tallies("""
            @define ours %( if (pid() != target()) next %)
            probe signal.sys_tkill { @ours seen[sig_name . " " . pid_name] += sig_pid == tid() }
            probe signal.pending { @ours seen["set"] += sigset_size }
            probe signal.sys_tkill.return, signal.pending.return, signal.procmask.return {
                @ours seen[name . " " . retstr]++
            }
            probe signal.send_sig_queue { if (sig_pid == target()) seen["timer " . sig_name]++ }
            probe scheduler.signal_send { if (pid == target()) seen["sent"] += signal_number }
            """, workload("lives", "rare"))
        self.assertEqual(seen, {"SIGWINCH lives": 1, "set": 8, "systkill 0": 1, "pending 0": 1,
                                "procmask 0": 1, "timer SIGURG": 1, "sent": 28 + 23})

    def test_sdt_has_the_fields_of_records(self):
        seen = self.d_tallies("""
            sdt:signal::signal_generate /pid == $target && args[0] == SIGUSR1/ {
                @a[args[2], stringof(args[3]), args[4] == pid] = count();
            }
            sdt:::sched_process_exec /ppid == $target/ { @b[stringof(args[0])] = count(); }
            """, LIVES)
        self.assertEqual(seen, {"0 lives 1": 1, "-6 lives 1": 1, "-1 lives 1": 1, "/bin/true": 1})

    @not_in_guest("it is the same on every kernel")
    def test_a_command_of_begin_is_traced(self):
        result = dtrace(r"""
            BEGIN { parent = pid; printf("1\n"); system("echo 2; exit 3"); printf("4\n"); }
            proc:::exit /ppid == parent/ { printf("%d\n", curthread->exit_code >> 8); exit(0); }
            """, "-w")
        self.assertPrints(result, "1\n2\n4\n3\n\n")

    @guest_only("it needs kprobes or fentry")
    def test_the_kernels_own_steps(self):
        seen = self.stap_tallies("""
            @define ours %( if (pid() != target()) next %)
            probe signal.do_action {
                @ours if (sig == 1) seen[sig_name . " " . sa_handler_str(sa_handler)]++
            }
            probe signal.checkperm { @ours seen["check"] += sig_pid == pid() }
            probe signal.check_ignored.return {
                @ours if ($p == task_current()) seen["ignored " . retstr]++
            }
            probe signal.handle.return { @ours seen["handled " . retstr]++ }
            probe kprocess.release { @ours seen["release"] += released_pid != pid() }
            probe signal.checkperm.return { @ours seen["allowed " . retstr]++ }
            probe vfs.readv { @ours seen[sprintf("readv %d %d", vlen, bytes_to_read)]++ }
            probe vfs.readv.return { @ours seen["read"] += bytes_read }
            probe vfs.write.return { @ours seen["written"] += bytes_written }
            """, LIVES + " calls")
        self.assertEqual(seen, {"SIGHUP ignored": 1, "check": 6, "ignored 0": 4, "ignored 1": 2,
                                "handled 0": 3, "release": 5, "allowed 0": 6,
                                "readv 2 50": 1, "read": 28, "written": 35})


class Scheduler(TallyCase):
    """Between two marks the workload sleeps 20 times, and changes its CPU 20 times."""

    @may_have_events_hidden
    def test_sched(self):
        seen = self.d_tallies("""
            syscall::getppid:entry /pid == $target/ { on = self->on = arg0; }
            sched:::on-cpu, sched:::off-cpu, sched:::sleep, sched:::preempt,
            sysinfo:::pswitch, sysinfo:::inv_swtch /self->on/ { @[probename] = count(); }
            sched:::off-cpu /on && args[1]->pr_pid == $target/ { @["next"] = count(); }
            sched:::wakeup /on && args[0]->pr_lwpid == $target/ { @[probename] = count(); }
            sched:::enqueue /on && args[1]->pr_pid == $target/ {
                @[probename] = count();
                queue = args[2]->cpu_id;
            }
            sched:::dequeue /on && args[1]->pr_pid == $target/ {
                @[args[2]->cpu_id == queue ? probename : "other queue"] = count();
            }
            sched:::on-cpu /self->on && cpu != queue/ { @["other queue"] = count(); }
            """, SWITCHES)
        self.assertNotIn("other queue", seen)
        self.assertGreaterEqual(seen["off-cpu"], 20)
        for name in "on-cpu", "next", "pswitch":
            self.assertEqual(seen[name], seen["off-cpu"], seen)
        self.assertEqual(seen["sleep"] + seen.get("preempt", 0), seen["off-cpu"], seen)
        self.assertEqual(seen.get("inv_swtch"), seen.get("preempt"), seen)
        self.assertGreaterEqual(seen["wakeup"], seen["sleep"], seen)
        self.assertEqual(seen["enqueue"], seen["dequeue"], seen)
        self.assertGreaterEqual(seen["dequeue"], seen["on-cpu"], seen)

    @may_have_events_hidden
    def test_giving_way_staying_on_and_calling_across(self):
        seen = self.d_tallies("""
            self int phase;
            int moving;
            sched:::surrender /self->phase == 1 && args[0]->pr_lwpid == tid/ {
                @[probename] = sum(1);
            }
            sysinfo:::cpumigrate /moving/ { @[probename] = sum(arg0); }
            sched:::remain-cpu /self->phase == 2/ { self->remained = 1; }
            sysinfo:::xcalls /self->phase == 3/ { self->called = arg0; }
            syscall::getppid:entry /pid == $target/ {
                @["remain-cpu"] = sum(arg1 && self->remained);
                @["xcalls"] = sum(self->called);
                self->remained = self->called = 0;
                self->phase = arg0;
                moving = arg0 == 1;
            }""", workload("lives", "yields", "switches", "across"))
        self.assertEqual(seen["remain-cpu"], 5)
        self.assertGreaterEqual(seen["cpumigrate"], 20)
        # Of 20 each. The kernel does not ask again for what is already on its way.
        self.assertGreaterEqual(seen["surrender"], 10)
        self.assertIn(seen["xcalls"], range(10, 21))

    @may_have_events_hidden
    def test_scheduler(self):
        seen = self.stap_tallies("""
            global on, left
            probe syscall.getppid { if (pid() == target()) on = int_arg(1) }
            probe scheduler.cpu_off {
                left[cpu()] = task_prev
                if (pid() == target() && on) seen["off"] += task_prev == task_current() && !idle
            }
            probe scheduler.cpu_on {
                if (pid() == target() && on) seen["on"] += task_prev == left[cpu()]
            }
            probe scheduler.ctxswitch {
                if (next_pid == target() && on) seen["to " . next_task_name] += prev_tid == tid()
            }
            probe scheduler.migrate {
                if (pid == target() && on) seen[sprintf("%d to %d", cpu_from, cpu_to)]++
            }
            probe scheduler.wakeup { if (task_pid == target() && on) seen["wakeup"]++ }
            """, SWITCHES)
        self.assertEqual([seen["0 to 1"], seen["1 to 0"]], [10, 10])
        self.assertGreaterEqual(seen["off"], 20)
        self.assertEqual([seen["on"], seen["to lives"]], [seen["off"]] * 2)
        self.assertGreaterEqual(seen["wakeup"], 20)

    @not_in_guest("it is the same on every kernel")
    def test_a_cpu_has_a_place(self):
        package = Path("/sys/devices/system/cpu/cpu0/topology/physical_package_id").read_text()
        seen = self.d_tallies("""
            sched:::on-cpu /pid == $target && cpu == 0/ { @[pset, lgrp >= 0] = max(chip); }
            """, SWITCHES)
        self.assertEqual(seen, {"0 1": int(package)})

    @not_in_guest("it is the same on every kernel")
    def test_a_tick_is_of_the_running_thread(self):
        seen = self.d_tallies("""
            sched:::tick /args[1]->pr_pid == $target && !done++/ {
                @[execname] = count();
                exit(0);
            }""", "sh -c 'while :; do :; done'")
        self.assertEqual(seen, {"sh": 1})


class Faults(TallyCase):
    """The workload writes to 64 fresh pages, and to each again while it is shared."""

    def test_vminfo(self):
        seen = self.d_tallies("""
            syscall::getppid:entry /pid == $target/ { self->round += arg1; self->on = arg1; }
            vminfo:::*_fault /self->on/ { @[self->round, probename] = sum(arg0); }""", FAULTS)
        self.assertNotIn("1 cow_fault", seen)
        # The stack and the code of the loop may fault too.
        for name in "1 as_fault", "2 as_fault", "2 cow_fault", "2 prot_fault":
            self.assertIn(seen[name], range(64, 68), name)

    def test_vm(self):
        seen = self.stap_tallies("""
            global start, is_ours
            @define ours %( if (pid() != target()) next %)
            @define inside %( (start && address >= start && address < start + 64 * 4096) %)
            probe syscall.getppid { @ours start = pointer_arg(1) }
            probe vm.pagefault {
                @ours if (is_ours = @inside)
                    seen[sprintf("%d at %d", write_access, address % 4096)]++
            }
            probe vm.pagefault.return {
                @ours if (is_ours) seen["minor"] += vm_fault_contains(fault_type, VM_FAULT_MINOR)
                is_ours = 0
            }
            probe vm.write_shared { @ours if (@inside) seen["shared"]++ }
            probe vm.mmap, vm.munmap { @ours if (length == 64 * 4096) seen[name]++ }
            probe vm.brk { @ours seen["brk"] += length }
            """, FAULTS)
        self.assertEqual(seen, {"1 at 5": 128, "minor": 128, "shared": 64, "mmap": 1, "munmap": 1,
                                "brk": 3 * 4096})

    @guest_only("it has the kernel kill a process")
    def test_a_victim_of_too_little_memory(self):
        group = Path("/sys/fs/cgroup/starved")
        (group.parent / "cgroup.subtree_control").write_text("+memory")
        group.mkdir()
        self.addCleanup(group.rmdir)
        (group / "memory.max").write_text("4M")
        glutton = f"echo 0 >{group}/cgroup.procs; exec busybox dd if=/dev/zero bs=64M"
        seen = self.stap_tallies("probe vm.oom_kill { seen[task_execname(task)]++ }",
                                 f"exec 2>/dev/null; ({glutton}) || true")
        self.assertEqual(seen, {"busybox": 1})

    @not_in_guest("the names of the flags take long to verify")
    def test_a_fork_allocates_a_task(self):
        seen = self.stap_tallies("""
            probe vm.kmem_cache_alloc {
                if (pid() == target() && kernel_string($s->name) == "task_struct")
                    seen[substr(gfp_flag_name, 0, 10)] += ptr && bytes_alloc >= bytes_req
            }""", FAULTS)
        self.assertEqual(seen, {"GFP_KERNEL": 1})

    @not_in_guest("it is the same on every kernel")
    def test_a_message_is_allocated_and_freed(self):
        seen = self.stap_tallies("""
            global on, ours
            probe syscall.msgsnd { if (pid() == target()) on[tid()] = 1 }
            probe syscall.msgsnd.return { delete on[tid()] }
            probe vm.kmalloc { if (on[tid()] && bytes_req == 48 + 3001) ours[ptr] = bytes_alloc }
            probe vm.kfree { if (on[tid()] && ptr in ours) seen[sprint(ours[ptr])]++ }
            """, workload("lives", "calls"))
        self.assertEqual(seen, {"4096": 2})


class Names(Case):
    def test_every_alias_binds_on_this_kernel(self):
        result = sonde("stap", "-L", "kprocess.*,scheduler.**,signal.**,vm.**,io*.**")
        self.assertClean(result)
        self.assertGreater(len(result.rows), 55)
        self.assertEqual([row[0] for row in result.rows if "name:string" not in row], [])

    @not_in_guest("it is the same on every kernel")
    def test_types_are_listed_and_absent_names_explained(self):
        self.assertPrints(sonde("list", "signal-send"),
                          "proc:vmlinux::signal-send (lwpsinfo_t *, psinfo_t *, int)\n")
        self.assertRefused(dtrace("vminfo:::pgswapin"), "write vminfo:::anonpgin")
        self.assertRefused(dtrace("sched:::wakup"), "did you mean wakeup")
        self.assertRefused(dtrace("proc:::exit { trace(args[1]); }"), r"has no args\[1\]")

    @not_in_guest("it is the same on every kernel")
    def test_only_what_is_used_is_attached_and_computed(self):
        def code(script):
            return dtrace(script, "-Se").err
        plain, with_file = code("io:::start { @ = count(); }"), code(
            "io:::start { @ = sum(args[2]->fi_offset); }")
        self.assertNotIn("block_rq_complete", plain)
        self.assertIn("block_getrq", plain)
        self.assertNotIn("__bio_offset", plain)
        self.assertIn("__bio_offset", with_file)
