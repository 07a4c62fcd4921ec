"""Performance counters, watchpoints, interrupts, work queues, and the lockstat provider."""

import os
import time

from harness import Case, dtrace, guest_only, not_in_guest, sonde, stap, workload
from harness.kernels import needs_kernel_variables, needs_spinlock_functions

MARKED = "syscall::getppid:entry /pid == $target/ { self->on = arg0; }"
# The kernel does not run a handler inside itself, as when its own work takes a lock.
SKIPS = r"^sonde: \d+ firings? (missed|skipped)"


class Counters(Case):
    def test_d_counts_faults_by_mode_and_period(self):
        result = dtrace(MARKED + """
            cpc:::page_faults-user-1 /self->on/ { @user = sum(arg0 == 0 && arg1 != 0); }
            cpc:::faults-kernel-1 /self->on/ { @kernel = count(); }
            perf_count_sw_page_faults-all-50 /self->on/ { @sampled = count(); }
            END { printa("%@d %@d %@d\\n", @user, @kernel, @sampled); }
            """, command=workload("kernel_work", "faults", 2000))
        self.assertClean(result)
        user, kernel, sampled = map(int, result.out.split())
        # The loop's own code may fault too.
        self.assertIn(user, range(2000, 2003))
        self.assertEqual(kernel, 0)
        # Other processes move the counters on as well, so only their share is known.
        self.assertIn(sampled, range(1, 200))

    def test_systemtap_counts_faults_by_name_and_number(self):
        result = stap("""
            global on, count
            probe syscall.getppid { if (pid() == target()) on = long_arg(1) }
            probe perf.sw.page_faults.sample(1), perf.type(1).config(2).sample(1) {
                if (pid() == target() && on && user_mode())
                    count[pp()]++
            }
            probe end { foreach (name in count) println(count[name]) }
            """, command=workload("kernel_work", "faults", 500))
        self.assertClean(result)
        self.assertRegex(result.out, r"\A(50[0-2]\n){2}\Z")

    @not_in_guest("the kernel makes no difference")
    def test_a_counter_that_cannot_be_had_is_explained(self):
        self.assertRefused(dtrace("cpc:::cpu_clock-all-5 {}"), "at least 10000")
        self.assertRefused(dtrace("cpc:::cpu_clock-both-50000 {}"), "EVENT-MODE-COUNT")
        self.assertRefused(stap("probe perf.type(4000).config(0) {}"), "no such counter")
        self.assertIn("cpc:::perf_count_sw_cpu_clock-all-", sonde("list", "cpc:::").out)

    @guest_only("it changes a setting of the kernel")
    @needs_kernel_variables
    def test_a_watchpoint_sees_each_write(self):
        result = stap("""
            probe kernel.data("panic_timeout").write { println(execname()) }
            """, command="for i in 1 2 3; do echo -1 > /proc/sys/kernel/panic; done")
        self.assertPrints(result, "sh\n" * 3)


class DeferredWork(Case):
    def test_work_is_queued_and_run(self):
        result = stap("""
            global ours, queued, run
            probe workqueue.insert {
                if (pid() == target()) { ours[work] = 1; queued[work_func]++ }
            }
            probe workqueue.execute {
                if (work in ours && wq_thread == task_current()) run[work_func]++
            }
            probe end {
                foreach (f in queued)
                    if (symname(f) == "flush_to_ldisc") println(queued[f], " ", run[f])
            }""", command=workload("kernel_work", "queue", 25))
        self.assertPrints(result, "25 25\n")

    @not_in_guest("the kernel makes no difference")
    def test_each_packet_of_the_loopback_has_a_soft_interrupt(self):
        # A guest has no other traffic, but an old kernel may leave its packets to another thread.
        ours = "1" if "SONDE_GUEST" in os.environ else "pid() == target()"
        result = stap(f"@define ours %( {ours} %)" + """
            global inside, packets, open
            probe softirq.entry {
                if (@ours && vec_nr == 3) { inside[tid()] = 1; open += pid() == target() }
            }
            probe softirq.exit {
                if (@ours && vec_nr == 3) { inside[tid()] = 0; open -= pid() == target() }
            }
            probe netdev.receive { if (@ours && length == 128) packets += inside[tid()] }
            probe end { println(packets, " ", open) }
            """, command=workload("network", 4))
        self.assertPrints(result, "3 0\n")

    @guest_only("only there does a known device interrupt")
    def test_each_request_to_a_device_ends_with_an_interrupt(self):
        result = stap("""
            global entries, handled
            probe irq_handler.entry {
                if (!(flags & 0x400)) entries[irq, kernel_string(dev_name)]++ // not IRQF_PERCPU
            }
            probe irq_handler.exit { handled[irq] += ret == 1 }
            probe end {
                foreach ([irq, name] in entries- limit 1)
                    println(name, " ", entries[irq, name] >= 50, handled[irq] >= 50)
            }""", command="dd if=/run/guest/run of=/dev/null bs=1 count=50 status=none")
        self.assertClean(result)
        self.assertRegex(result.out, r"\Avirtio\S+ 11\n\Z")

    @guest_only("it needs symbols for the kernel's variables")
    @needs_kernel_variables
    def test_a_soft_interrupt_has_its_action(self):
        result = stap("""global found
            probe softirq.entry { if (vec_nr == 1) { found = action; exit() } }
            probe end { println(symname(found)) }""")
        self.assertPrints(result, "run_timer_softirq\n")


class Lockstat(Case):
    def test_a_thread_blocks_on_a_mutex(self):
        start = time.monotonic_ns()
        result = dtrace(MARKED + """
            lockstat:::adaptive-block /self->on && mutex_owner(args[0]) != NULL/ {
                @blocked = max(arg1);
            }
            lockstat:::adaptive-spin, lockstat:::spin-spin, lockstat:::rw-spin,
            lockstat:::rw-block /self->on && arg0 == 0/ { trace("no lock"); }
            """, command=workload("kernel_work", "block", 50))
        self.assertClean(result, but=SKIPS)
        self.assertIn(int(result.out), range(50_000_000, time.monotonic_ns() - start))

    @guest_only("it probes kernel functions")
    @needs_spinlock_functions
    def test_spinlocks_are_taken_and_released(self):
        result = dtrace(MARKED + """
            lockstat:::spin-acquire, lockstat:::spin-release
            /self->on && args[0] == &curthread->sighand->siglock/ { @[probename, 0] = count(); }
            lockstat:::rw-acquire, lockstat:::rw-release
            /self->on && arg0 == (long)&`tasklist_lock/ { @[probename, args[1]] = count(); }
            """, command=workload("kernel_work", "locks", 20))
        self.assertClean(result, but=SKIPS)
        self.assertCountEqual(result.rows, [[f"{kind}-{edge}", str(int(kind == "rw")), "20"]
                                            for kind in ("spin", "rw")
                                            for edge in ("acquire", "release")])

    @guest_only("it probes kernel functions")
    def test_a_mutex_is_taken_and_released(self):
        result = dtrace(MARKED + """
            fbt::dev_ifconf:entry, fbt::dev_ifconf:return /self->on/ {
                self->in = probename == "entry";
            }
            lockstat:::adaptive-acquire, lockstat:::adaptive-release /self->in/ {
                @[probename, arg0] = count();
            }""", command=workload("kernel_work", "locks", 20))
        self.assertClean(result, but=SKIPS)
        self.assertEqual(result.rows, [[f"adaptive-{edge}", result.rows[0][1], "20"]
                                       for edge in ("acquire", "release")])

    def test_a_writer_blocks_on_a_files_semaphore(self):
        start = time.monotonic_ns()
        result = dtrace(MARKED + """
            syscall::getppid:entry /self->on/ {
                self->lock = &curthread->files->fdt->fd[arg1]->f_inode->i_rwsem;
            }
            lockstat:::rw-block /self->on && args[0] == self->lock/ {
                printf("%d %d\\n", args[2] == RW_WRITER, args[1]);
            }""", command=workload("kernel_work", "write", 50))
        self.assertClean(result, but=SKIPS)
        [[is_writer, ns]] = filter(None, result.rows)
        self.assertEqual(is_writer, "1")
        self.assertIn(int(ns), range(50_000_000, time.monotonic_ns() - start))

    @guest_only("a virtual machine's own spinlocks may not report their waits")
    def test_each_wait_of_a_spinning_thread_is_told_once(self):
        """The threads fight until both kinds of lock have been waited for."""
        result = dtrace(MARKED + """
            rawtp:::contention_begin /self->on && arg0 == (long)&curthread->sighand->siglock/ {
                @["spin-spin"] = sum(1);
            }
            rawtp:::contention_begin /self->on && arg1 == 1 + 2/ { @["reader"] = sum(1); }
            rawtp:::contention_begin /self->on && arg1 == 1 + 4/ { @["writer"] = sum(1); }
            lockstat:::spin-spin /self->on && args[0] == &curthread->sighand->siglock/ {
                @[probename] = sum(-(arg1 > 0));
                spins++;
            }
            lockstat:::rw-spin /self->on/ {
                @[args[2] == RW_WRITER ? "writer" : "reader"] = sum(-(arg1 > 0));
                rw_spins++;
            }
            syscall::getppid:entry /pid == $target && spins && rw_spins/ { raise(SIGUSR1); }
            """, "-w", command=workload("kernel_work", "spin", 2))
        self.assertClean(result, but=SKIPS)
        self.assertIn(["spin-spin", "0"], result.rows)
        self.assertGreater(len(result.rows), 1)
        self.assertEqual({balance for _, balance in result.rows}, {"0"})

    @guest_only("it probes kernel functions")
    def test_a_wait_is_interrupted(self):
        result = dtrace(MARKED + "lockstat:::adaptive-acquire-error /self->on/ { trace(args[1]); }",
                        command=workload("kernel_work", "block", 1))
        self.assertEqual(result.rows, [["-4"]])
