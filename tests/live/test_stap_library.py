"""SystemTap's library in kernel handlers, on processes whose state is known."""

import os
import re
import resource
import subprocess

from harness import ROOT, Case, Running, guest_only, not_in_guest, stap, workload, x86_64_only
from harness.case import excused_unless, not_emulated

same_everywhere = not_in_guest("an older kernel makes no difference to it")

SETTLED = """probe syscall.getppid {{
    if (pid() != target() || long_arg(2)) next
    task = task_current(); bytes = long_arg(1)
    {}
}}"""


class Settled(Case):
    def trace(self, script, *flags, **options):
        return stap(script, *flags, command=workload("settled", self.folder), **options)

    def values(self, *expressions, **options):
        lines = "".join(f"println({each});" for each in expressions)
        result = self.trace(SETTLED.format(lines), **options)
        self.assertClean(result)
        return result.out.splitlines()

    def assertGives(self, expected, **options):
        """Each expression matches its pattern."""
        for (expression, pattern), value in zip(expected.items(), self.values(*expected, **options),
                                                strict=True):
            self.assertRegex(value, f"^{pattern}$", expression)


class Functions(Settled):
    def test_paths(self):
        inner = re.escape(f"{self.folder.resolve()}/inner")
        file = '@cast(task_fd_lookup(task, 3), "file")'
        self.assertGives({
            "fullpath_struct_file(task, task_fd_lookup(task, 3))": f"{inner}/file",
            "fullpath_struct_file(task, task_fd_lookup(task, 4))": r"pipe:\[\d+\]",
            "fullpath_struct_file(task, task_fd_lookup(task, 5))": r"socket:\[\d+\]",
            "fullpath_struct_file(task, current_exe_file())": "/.*/workloads/settled",
            "fullpath_struct_path(task_cwd_path(task))": inner,
            "fullpath_struct_path(&task->fs->root)": "/",
            f"reverse_path_walk({file}->f_path->dentry)": "[^/].*/inner/file",
            f"d_name({file}->f_path->dentry), inode_name({file}->f_inode)": "filefile",
            f"inode_path({file}->f_inode)": "/.*/inner/file",
            f"__file_filename({file}), __file_filename(0), ppos_pos(&{file}->f_pos)":
                "fileNULL10",
            f"__file_ino({file}) == {file}->f_inode->i_ino, __file_bdev(0), bdevname(0)": "10N/A",
            f"__file_dev({file}) == rcu_dereference({file}->f_inode->i_sb->s_dev)": "1",
        })

    def test_tasks(self):
        self.assertGives({
            "task_open_file_handles(task)": "6",
            "task_max_file_handles(task) >= 64, task_fd_lookup(task, 6), task_fd_lookup(task, -1)":
                "100",
            'task_rlimit_nofile(task), task_rlimit("RLIMIT_NOFILE")': "100100",
            "pid2task(tid()) == task, pid2task(0), pid2task(1 << 30), pid2task(-1)": "1000",
            f"pid2task({os.getpid()}) == task_parent(task_parent(task))": "1",
            "pid2execname(ppid()), stp_pid() == ppid(), is_myproc(), ns_tid() == tid()": "sonde111",
            "pstrace(task)": rf" settled\(\d+\) sonde\(\d+\) .*\({os.getpid()}\).*",
            "task_ancestry(task, 0)": r"swapper/0=>.*=>sonde=>settled",
            'env_var("SECOND"), "|", env_var("SEC"), "|", strlen(env_var("FIRST"))': r"2\|\|300",
        }, env={"FIRST": "x" * 300, "SECOND": "2"})

    def test_memory_and_time(self):
        size, rss, data, shared, text, same, start, summary = self.values(
            "proc_mem_size()", "proc_mem_rss()", "proc_mem_data()", "proc_mem_shr()",
            "proc_mem_txt()", "proc_mem_size_pid(pid()) - proc_mem_size(1 << 30)",
            "task_start_time(tid()) == task->start_time && task_stime(tid()) <= task_stime()",
            'proc_mem_string(), " ", task_time_string(), " ", mem_page_size()')
        self.assertIn(int(data), range(8000, 8500))
        self.assertIn(int(size), range(int(data), 10000))
        # The kernel's counts of resident pages lag by a batch for each CPU.
        self.assertAlmostEqual(int(rss) - int(shared), 4000, delta=200 + 64 * os.cpu_count())
        self.assertIn(int(text), (1, 2))
        self.assertEqual((same, start), (size, "1"))
        self.assertRegex(summary, r"^size: [\d. ]{4}M, rss: .*, data: [\d. ]{4}M "
                         rf"usr: 0m\d+\.\d{{3}}s, sys: 0m\d+\.\d{{3}}s {resource.getpagesize()}$")

    @same_everywhere
    def test_buffers(self):
        self.assertEqual(self.values(
            "user_buffer_quoted(bytes, 5, 0)", "user_buffer_quoted(bytes, 5, 10)",
            "user_buffer_quoted(1, 5, 0)", "kernel_buffer_quoted(task->comm, 3)",
            "kernel_or_user_string_quoted(bytes), kernel_or_user_string_quoted(task->comm)",
            "user_int8_error(bytes), user_char_warn(bytes), user_string_n_nofault(1, 1)"),
            [r'"a\000\"b\n"', r'"a\000"...', "0x1", '"set"', '"a""settled"', "9797"])

    @same_everywhere
    def test_bad_variables_are_skipped(self):
        body = 'println($nothing, @cast(bytes - bytes, "task_struct")->pid, @defined($nothing))'
        self.assertPrints(self.trace(SETTLED.format(body), "--skip-badvars"), "000\n")

    @same_everywhere
    def test_the_end_reads_kernel_memory_after_an_interrupt(self):
        script = "probe begin { println(0) } probe end { println(task_execname(task_current())) }"
        with Running("stap", "-e", script) as run:
            run.wait_for("0")
            self.assertPrints(run.interrupt(), "0\nsonde\n")


class Arguments(Settled):
    CALLS = r"""
        write(-1, "a\000\"b\n", 5)
        connect(-1, {AF_INET, 10.0.0.1, 80}, 16)
        connect(-1, {AF_INET6, 0000:0000:0000:0000:0000:0000:0000:0001, 443}, 28)
        bind(-1, {AF_UNIX, /no/socket}, 110)
        socket(PF_INET6, SOCK_STREAM|SOCK_CLOEXEC, -1)
        faccessat(AT_FDCWD, "/no/such", R_OK|X_OK)
        mmap(0x0, 0, PROT_READ, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0x0)
        futex(0x0, FUTEX_WAKE_PRIVATE, 1, 0x0, 0x0, 0)
        clock_nanosleep(CLOCK_MONOTONIC, 0, [0.000000005], 0x0)
        fcntl(-1, F_GETFL, 0x0)
        lseek(-1, -2, SEEK_END)"""
    LINES = [line.strip() for line in CALLS.strip().splitlines()]

    def assertShown(self, points, body):
        result = self.trace(f"""global on
            probe syscall.getppid {{ if (pid() == target()) on = !long_arg(2) }}
            probe {points} {{ if (pid() == target() && on && name != "getppid") {{ {body} }} }}""")
        self.assertPrints(result, "".join(line + "\n" for line in self.LINES))

    @same_everywhere
    def test_argstr_of_named_calls(self):
        names = ",".join({line.split("(")[0] for line in self.LINES})
        self.assertShown(f"syscall.{{{names}}}", 'printf("%s(%s)\\n", name, argstr)')

    @not_emulated("emulation takes many seconds to verify it")
    def test_argstr_of_every_call_as_the_kernel_makes_it(self):
        self.assertShown("syscall.*", 'if (argstr != "") println(name, "(", argstr, ")")')

    @same_everywhere
    def test_argstr_of_every_call_as_the_host_makes_it(self):
        self.assertShown("syscall.*", 'printf("%s(%s)\\n", name, argstr)')

    @same_everywhere
    def test_socket_addresses(self):
        result = self.trace("""probe syscall.connect, syscall.send, syscall.compat_nanosleep {
            if (pid() == target()) printdln(" ", s, uaddr_af, substr(uaddr_ip, 0, 8), uaddr_ip_port)
        }""")
        self.assertPrints(result, "-1 AF_INET 10.0.0.1 80\n-1 AF_INET6 0000:000 443\n")


def on_calls(count, body, rest=""):
    """`n` counts the calls from 0, and `day` is a string that only the host can make."""
    return stap(f"""{rest} probe syscall.getppid {{
        if (pid() != target()) next
        n = long_arg(1); day = substr(ctime(n * 86400), 0, 3)
        {body}
    }}""", command=workload("calls", 1, count))


class HostValues(Case):
    def test_branches(self):
        result = on_calls(7, """
            if (day == "Sat") next
            kind = 1
            if (isinstr(day, "T")) { kind = 2; if (n) print("later ") }
            else if (day < "N") kind = 3
            else total += n
            println(day, kind)""", "global total probe end { println(total) }")
        self.assertPrints(result, "Thu2\nFri3\nSun1\nMon3\nlater Tue2\nWed1\n9\n")

    @same_everywhere
    def test_a_fault_that_the_branch_skips_is_none(self):
        result = on_calls(2, 'println(day); if (day == "Mon") println(kernel_int(n))')
        self.assertPrints(result, "Thu\nFri\n")

    @same_everywhere
    def test_an_array_of_them_is_read_back(self):
        result = on_calls(9, """
            if ((n - 7) in days) println(days[n - 7], day); else days[n] = day
            if (n == 7) delete days[1]""", "global days probe end { println(days[8]) }")
        self.assertPrints(result, "ThuThu\nFri\n")

    @same_everywhere
    def test_one_cannot_steer_a_loop(self):
        self.assertRefused(on_calls(1, 'while (day != "") day = substr(day, 1, 3); println(day)'),
                           "the result of ctime is not known")

    @same_everywhere
    def test_speculation_and_queues(self):
        result = on_calls(6, """
            id = speculation(); speculate(id, day); speculate(id, sprintln(n))
            if (n % 2) commit(id); else discard(id)
            qs_wait("q"); qs_run("q"); qs_done("q")""", """probe end {
                served = qsq_throughput("q", 1 << 40)
                println(served > 0, qsq_utilization("q", 100) < 100, qsq_throughput("other", 1000))
            }""")
        self.assertPrints(result, "Fri1\nSun3\nTue5\n110\n")


class Processes(Case):
    def test_lifetimes_of_processes(self):
        result = stap("""global n
            probe process.begin, process.end { n[pn(), pid() == target()]++ }
            probe process("/bin/sh").begin { println("not this program") }
            probe end { foreach ([point, own] in n+) printdln(" ", point, own, n[point, own]) }""",
                      command=workload("family"))
        self.assertClean(result)
        self.assertEqual(sorted(result.out.splitlines()), [
            "process.begin 0 3", "process.begin 1 1", "process.end 0 3", "process.end 1 1"])

    def test_threads_that_end_together_with_their_process(self):
        loop = f"for i in $(seq 100); do {workload('calls', 4, 1)}; done"
        result = stap("global n probe process.thread.end { n++ } probe end { println(n) }",
                      command=f"sh {self.write('loop.sh', loop)}")
        self.assertPrints(result, "400\n")

    @same_everywhere
    def test_lifetimes_of_threads_and_an_exec(self):
        path = workload("calls").split()[0]
        result = stap(f"""global begun, ended
            probe process("{path}").begin {{ println(execname()) }}
            probe process("{path}").thread.begin {{ begun++ }}
            probe process.thread.end {{ ended++ }}
            probe end {{ println(begun, ended) }}""", command=f"env {workload('calls', 4, 1)}")
        self.assertPrints(result, "calls\n44\n")

    @x86_64_only
    @same_everywhere
    def test_registers_and_callers(self):
        result = stap("""probe process.function("greet") {
            if (pid() == target())
                printdln(" ", register("rdi") == long_arg(1), u_register("ip") == uaddr(),
                         register("eip") == u_register("eip") << 32 >> 32, registers_valid(),
                         sprint_syms(ucallers(1)))
        }""", command=workload("family"))
        self.assertClean(result)
        self.assertRegex(result.out, r"^1 1 1 1 greet\+0x0 \[family\]\nmain\+0x\w+ \[family\]\n\n$")

    @same_everywhere
    def test_source_lines(self):
        result = stap("""probe process.function("greet") {
            if (pid() != target()) next
            printdln(" ", usymfile(uaddr()), usymline(uaddr()), usymfileline(uaddr()), usymline(1))
            print_ubacktrace_fileline()
        }""", command=workload("family"))
        self.assertClean(result)
        self.assertRegex(result.out,
                         r"^(\S*family\.c) (9|10) \1:\2 0x1\n.* greet\+0x0\S+ at \1:\2 ")

    @same_everywhere
    def test_a_library_is_found_from_the_folder_that_scripts_name(self):
        result = stap("", "-l", 'process("/lib64/libc.so.6").function("getppid")')
        self.assertRegex(result.out, r'process\(".*-linux-gnu/libc\.so\.6"\)')


@guest_only("it probes kernel functions")
class Files(Settled):
    def test_opens_pipes_and_vectors(self):
        result = self.trace("""
            probe vfs.open.return { if (pid() == target() && pathname =~ "/file$") println(ret) }
            probe kernel.function("create_pipe_files").return { // of a pointer to a pointer
                if (pid() == target())
                    println(fullpath_struct_file(task_current(), kernel_pointer($res)) =~ "^pipe:")
            }
            probe vfs.writev.return {
                if (pid() == target()) printdln(" ", pathname, vlen, bytes_to_write, bytes_written)
            }""")
        self.assertPrints(result, f"0\n1\n{self.folder}/inner/file 2 10 10\n")


@guest_only("it probes kernel functions")
@excused_unless("SLOW" in os.environ, "an emulated guest loads its modules slowly; SLOW=1 runs it")
class Modules(Case):
    def test_the_nfs_server(self):
        served, mounted = self.folder / "served", self.folder / "mounted"
        subprocess.check_call([ROOT / "tests/workloads/serve-nfs", served, mounted])
        self.addCleanup(subprocess.check_call, ["umount", "-l", mounted, served])
        result = stap("""
            probe nfsd.proc.create, nfsd.proc.remove, nfsd.unlink {
                printdln(" ", name, client_ip =~ "^127.0.0.1:", version, filename)
            }
            probe nfsd.proc.write, nfsd.write { printdln(" ", name, offset, size) }
            probe nfsd.proc.entries ?, nfsd.entries ?, nfsd.dispatch { if (0) println(argstr) }""",
                      command=f"sh -c 'cd {mounted}; mkdir d; echo 1234 >d/f; rm d/f'")
        self.assertPrints(result, "nfsd.proc4.create 1 4 d\nnfsd.proc4.write 0 5\nnfsd.write 0 5\n"
                          "nfsd.proc4.remove 1 4 f\nnfsd.unlink 1 4 f\n")

    def test_a_bridge_announces_itself(self):
        subprocess.check_call("""ip link add v0 type veth peer name v1; ip link set v1 up
            ip link add b0 address 02:00:00:00:00:07 type bridge stp_state 1 max_age 1000
            ip link add b1 type bridge; ip link set v0 master b0 up; ip link set v1 master b1
            ip link set b0 up; ip link set b1 up""", shell=True)
        self.addCleanup(subprocess.check_call, "ip link del b0; ip link del b1; ip link del v0",
                        shell=True)
        result = stap("""probe netfilter.bridge.pre_routing {
            if (protocol != llcproto_stp) next
            printdln(" ", pf, indev_name, br_mac, br_rmac, br_cost, br_max / 256); exit()
        }""")
        self.assertPrints(result, "bridge v1 02:00:00:00:00:07 02:00:00:00:00:07 0 10\n")
