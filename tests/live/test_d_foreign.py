"""D scripts that were written for Solaris or macOS."""

import os
import subprocess

from harness import Case, dtrace, guest_only, not_in_guest, workload, x86_64_only

MARK = "self int on; syscall::getppid:entry /pid == $target/ { self->on = !self->on; }\n"
ONCE = "syscall::lseek:entry /self->on/"
ANY_KERNEL = not_in_guest("the front end does this, and the same for every kernel")


class Ported(Case):
    def trace(self, script, *flags):
        self.file = os.path.realpath(self.folder / "file")
        result = dtrace(MARK + script, *flags, command=workload("ported", self.file))
        self.assertStatus(result, 0)
        notes = [line for line in result.err.splitlines() if line.startswith("dtrace: note: ")]
        self.assertEqual(notes, result.err.splitlines())
        return result

    @ANY_KERNEL
    def test_a_path_is_the_first_argument_of_open_star(self):
        result = self.trace("""
            syscall::open*:entry /self->on/ { self->path = arg0; self->flags = arg1; }
            syscall::open*:return /self->path/ {
                printf("%s %s %d", probefunc, copyinstr(self->path),
                       self->flags == (O_RDWR | O_CREAT));
            }""")
        self.assertEqual(result.rows, [["openat", self.file, "1"]])
        self.assertRegex(result.err, "start at the path in openat")

    @ANY_KERNEL
    def test_a_script_that_knows_openat_keeps_its_arguments(self):
        result = self.trace("""syscall::open*:entry /self->on/ {
                printf("%d %s", (int)arg0, copyinstr(probefunc == "open" ? arg0 : arg1));
            }""")
        self.assertEqual((result.rows, result.err), ([["-100", self.file]], ""))

    @ANY_KERNEL
    def test_foreign_calls_are_traced_once_under_their_names_here(self):
        result = self.trace("""
            syscall::open:entry, syscall::open64:entry, syscall::open_nocancel:entry,
            syscall::stat64:entry /self->on/ { printf("%s %s\\n", probefunc, copyinstr(arg0)); }
            syscall:genunix:rexit:entry /pid == $target/ { printf("%s\\n", probefunc); }""")
        self.assertEqual(result.rows,
                         [["openat", self.file], ["newfstatat", self.file], ["exit_group"]])
        self.assertIn("for rexit, tracing: exit_group", result.err)

    @ANY_KERNEL
    @x86_64_only  # arm64 has none of these calls
    def test_a_call_that_libc_does_not_make_is_noted(self):
        result = self.trace("syscall::open:, syscall::stat:entry, syscall::*fork*:entry /0/ {}")
        self.assertEqual([line.split()[3:9:5] for line in result.err.splitlines()],
                         [["open()", "openat,"], ["stat()", "newfstatat,"], ["fork()", "clone,"]])
        self.assertEqual(self.trace("syscall::open:entry, syscall::openat:entry /0/ {}").err, "")

    def test_a_thread_has_the_members_of_solaris(self):
        result = self.trace(ONCE + """ {
                this->process = curthread->t_procp;
                this->entry = (uf_entry_t *)((uintptr_t)this->process->p_user.u_finfo.fi_list +
                                             arg0 * sizeof(uf_entry_t));
                this->vnode = this->entry->uf_file->f_vnode;
                self->path = this->vnode->v_path;
                printf("%d ", this->process->p_pidp->pid_id == pid);
                printf("%d ", this->process->p_ppid == $pid);
                printf("%s %d ", this->process->p_user.u_comm, this->process->p_lwpcnt);
                printf("%s %d ", this->process->p_parent->p_user.u_comm, this->vnode->v_type);
                printf("%d ", curthread->t_cpu->cpu_id == cpu);
            }
            syscall::lseek:return /self->on && self->path/ { trace(stringof(self->path)); }""")
        self.assertEqual(result.rows, [["1", "1", "ported", "1", "sonde", "1", "1", self.file]])

    @ANY_KERNEL
    def test_a_thread_has_its_class_age_and_mount(self):
        result = self.trace(ONCE + """ {
                this->age = walltimestamp / 1000000000 - curpsinfo->pr_start.tv_sec;
                printf("%s ", stringof(curlwpsinfo->pr_clname));
                printf("%d %s %s", this->age >= 0 && this->age < 600, zonename, fds[arg0].fi_mount);
            }""")
        mount = subprocess.check_output(["findmnt", "-nfo", "TARGET", "-T", self.file], text=True)
        self.assertEqual(result.rows, [["TS", "1", "global", mount.strip()]])

    @ANY_KERNEL
    def test_a_buffer_is_read_as_a_string(self):
        result = self.trace("""
            syscall::write:entry /self->on && arg2 == 16/ {
                this->text = (char *)copyin(arg1, arg2);
                this->text[arg2] = '\\0';
                printf("%s\\n", stringof(this->text));
            }
            syscall::write:entry /self->on && arg2 > 16/ {
                printf("%d\\n", strlen(stringof(copyin(arg1 + arg2 - 200, 200))));
            }""", "-x", "scratchsize=32")
        self.assertEqual(result.out, "sixteen bytes ok\n200\n\n")

    @ANY_KERNEL
    def test_an_address_in_a_key_is_named_after_its_process_has_gone(self):
        result = dtrace("""pid$target:libc:lseek:entry { @[ucaller] = count(); }
            END { printa("%A %@d", @); }""", command=workload("ported", self.folder / "file"))
        self.assertRegex(result.out, r"\Aported`main\+0x\w+ 1\n\Z")

    def test_chill_holds_the_thread_within_a_limit(self):
        result = dtrace("""syscall::getppid:entry /pid == $target/ {
                this->before = timestamp;
                chill(arg0);
                printf("%d\\n", timestamp - this->before >= arg0);
            }""", "-w", command=workload("pairs", 2000000, 0, 600000000, 0))
        self.assertEqual(result.rows, [["1"]])
        self.assertIn("a CPU can chill for 500 ms a second", result.err)

    @guest_only("it needs probes on kernel functions")
    def test_fop_read_has_a_vnode_and_a_uio(self):
        result = self.trace("""
            fbt::fop_read:entry /self->on && args[0]->v_path/ {
                self->uio = args[1];
                printf("%s %d ", cleanpath(args[0]->v_path), args[1]->uio_resid);
            }
            fbt::fop_read:return /self->uio/ { printf("%d", self->uio->uio_resid); }""")
        self.assertEqual(result.rows, [[self.file, "100", "60"]])

    @guest_only("it needs probes on kernel functions")
    def test_fsinfo_has_the_file_and_the_bytes(self):
        result = self.trace("""fsinfo::: /self->on/ {
                printf("%s %s %d\\n", probename, args[0]->fi_name, args[1]);
            }""")
        self.assertEqual(result.out, "write file 16\nwrite file 65536\nread file 40\n\n")

    @ANY_KERNEL
    def test_the_function_of_a_stable_probe_is_ignored(self):
        result = self.trace("proc:genunix:proc_exit:exit /pid == $target/ { trace(execname); }")
        self.assertEqual(result.rows, [["ported"]])
        self.assertIn("for proc_exit, tracing: any function", result.err)

    @ANY_KERNEL
    def test_a_sleep_has_its_kind(self):
        result = dtrace("""sched:::sleep /pid == $target && execname != "locks"/ {
                this->kind = curlwpsinfo->pr_stype;
                printf("%s %s\\n", execname,
                       this->kind == SOBJ_USER ? "user" : this->kind == SOBJ_CV ? "cv" : "other");
            }""", command=workload("locks", "turns", 1, 20))
        self.assertIn(["sleeper", "user"], result.rows)
        self.assertIn(["holder", "cv"], result.rows)

    @ANY_KERNEL
    def test_ruby_has_its_first_names(self):
        program = self.write("work.rb", """TracePoint.new(:call, :return) {}.enable
            class Thing; end; def work() Thing.new end; 5.times { work }""")
        result = dtrace("""
            ruby$target:::function-entry, ruby$target:::function-return
            /copyinstr(arg1) == "work" || copyinstr(arg1) == "times"/ { @[probename] = count(); }
            ruby$target:::object-create-done /copyinstr(arg0) == "Thing"/ { @["made"] = count(); }
            """, command=f"ruby --disable-gems {program}")
        self.assertEqual(dict(result.rows), {"method-entry": "5", "method-return": "5", "made": "5",
                                             "cmethod-entry": "1", "cmethod-return": "1"})


class Counters(Case):
    @guest_only("it counts the traffic of the whole system, and needs kprobes")
    def test_mib_counts_known_traffic(self):
        traffic = f"{workload('network', 4)}; busybox ping -c 1 127.0.0.1 >/dev/null"
        result = dtrace("mib::: { @[probename] = sum(arg0); }", command=f"sh -c '{traffic}'")
        self.assertClean(result)
        self.assertEqual({name: int(count) for name, count in result.rows}, {
            "udpOutDatagrams": 3, "udpInDatagrams": 3, "tcpActiveOpens": 2, "tcpPassiveOpens": 1,
            "tcpOutDataBytes": 450, "tcpInDataInorderBytes": 450, "icmpInMsgs": 2, "icmpOutMsgs": 2,
            "icmpInEchos": 1, "icmpOutEchos": 1, "icmpInEchoReps": 1, "icmpOutEchoReps": 1})

    @guest_only("it needs a device that interrupts when it is asked to")
    def test_an_interrupt_has_its_device(self):
        result = dtrace("""sdt:::interrupt-start { self->device = (struct dev_info *)arg0; }
            sdt:::interrupt-complete /self->device == (struct dev_info *)arg0/ {
                @[stringof(`devnamesp[self->device->devi_major].dn_name),
                  self->device->devi_instance] = count();
            }""", command="cat /run/guest/modprobe")
        rows = [row for row in result.rows if row[0].startswith("virtio")]
        self.assertTrue(rows, result)
        for name, number, _ in rows:
            self.assertTrue(os.path.isdir(f"/proc/irq/{number}/{name}"), rows)
