"""Stacks are whole and have names: without frame pointers, and after their process is gone."""

import os
import random
import re
import shlex
import shutil
import signal
import subprocess

from harness import Case, Running, dtrace, guest_only, not_in_guest, sonde, stap, workload

CHAINS = shlex.split(workload("chains"))[0]
LIBRARY = CHAINS.replace("workloads/chains", "workloads/libchains.so")
AT_GETPPID = "syscall::getppid:entry /pid == $target/"
IN_STAP = "probe syscall.getppid { if (pid() != target()) next;"
COUNT_STACKS = '{ @[ustack()] = count(); printf("seen\\n"); }'
PLAIN = "main;a;b;c"
SORTED = "main;sort;compare;c"


def own_frames(line):
    """What is left of a folded stack without the C library, whose names differ among versions."""
    own = ("_start main a b c sort compare descend interrupted on_signal realigned sized in_thread "
           "in_library spin [unknown] [incomplete]").split()
    return ";".join(name for name in line.split(";") if name in own)


def folded(out):
    lines = [line.rsplit(" ", 1) for line in out.splitlines()]
    return [(own_frames(stack), int(count)) for stack, count in lines]


def functions(out):
    """The functions of the workload in what D has printed, in order."""
    return re.findall(r"^ +\w*chains\w*`(\w+)", out, re.MULTILINE)


class Unwinding(Case):
    def test_the_caller_is_there_at_entry_even_under_return_probes(self):
        result = dtrace("""pid$target:a.out:a:return, pid$target:a.out:b:return { n++; }
            pid$target:a.out:c:entry { ustack(4); }""", command=workload("chains", "plain", 1))
        self.assertClean(result)
        self.assertRegex(result.out, r"\A\n {14}chains`c(\+0x\w+)?\n {14}chains`b\+0x\w+\n"
                         r" {14}chains`a\+0x\w+\n {14}chains`main\+0x\w+\n\n\Z")

    def test_a_program_with_only_frame_pointers_from_an_entry(self):
        result = dtrace("pid$target:a.out:c:entry { ustack(); }",
                        command=workload("chains_framed", "both", 1))
        self.assertClean(result)
        self.assertEqual(functions(result.out),
                         "c b a main _start c compare sort main _start".split())

    def test_a_library_loaded_later_under_a_return_probe_loses_no_sample(self):
        result = dtrace("pid$target:a.out:main:return { n++; }"
                        + AT_GETPPID + "{ @[ustack()] = count(); }", "--folded",
                        command=workload("chains", "library", 200, LIBRARY))
        self.assertClean(result)
        self.assertEqual(folded(result.out), [("_start;main;in_library;c", 200)])

    def test_only_the_default_limit_makes_a_stack_incomplete(self):
        result = dtrace(AT_GETPPID + """{ ustack(); trace("--"); ustack(5); trace("--");
            ustack(200); trace(ustackdepth); }""", command=workload("chains", "deep", 1))
        self.assertClean(result)
        default, five, whole = (part.split() for part in result.out.split("--"))
        self.assertEqual((len(default), default[-1]), (101, "[incomplete]"))
        self.assertEqual(five, default[:5])
        self.assertEqual(functions(result.out)[-154:],
                         ["c"] + 151 * ["descend"] + ["main", "_start"])
        self.assertEqual(int(whole[-1]), len(whole) - 1)

    def test_every_sample_is_whole(self):
        """They fall in the dynamic linker, the PLT, the C library and the vDSO too."""
        result = dtrace("profile-499 /pid == $target/ { @[ustack()] = count(); }", "--folded",
                        command=workload("chains", "spin", 500))
        self.assertClean(result)
        self.assertNotIn("[incomplete]", result.out)
        self.assertEqual({stack for stack, _ in folded(result.out) if "spin" in stack},
                         {"_start;main;spin"})

    def test_in_a_loop_with_many_values_at_hand(self):
        """All the functions of a handler share 512 bytes of stack."""
        values = [f"v{i}" for i in range(30)]
        result = stap(IN_STAP + "".join(f"{value} = randint(1) + 1;" for value in values)
                      + f"""for (i = 0; i < 3; i++)
                          println(usymname(ustack(i + 1)), {" + ".join(values)}) }}""",
                      command=workload("chains", "plain", 1))
        self.assertPrints(result, "c30\nb30\na30\n")


class ProcessesThatSondeDidNotStart(Case):
    """No table is loaded beforehand, so their first stacks are unwound from copies."""

    def trace(self, clauses, action, *flags):
        script = f"""BEGIN {{ printf("ready\\n"); }}
            syscall::getppid:entry /progenyof({os.getpid()}) && execname == "chains"/ {clauses}"""
        with Running("dtrace", "-q", *flags, "-n", script) as running:
            running.wait_for("ready")
            action(running)
            result = running.interrupt()
        self.assertClean(result)
        return re.sub("(?m)^(ready|seen)\n", "", result.out)

    def test_each_shape_is_the_same_from_a_copy_and_in_the_kernel(self):
        shapes = {
            "sorted": "_start;" + SORTED,
            "signal": "_start;main;interrupted;on_signal;c",
            "aligned": "_start;main;realigned;sized;c",
            "thread": "in_thread;a;b;c",
            "library": "_start;main;in_library;c",
            "jit": "_start;main;[unknown];c",
            "lost": "[incomplete];[unknown];c",
            "deep": "_start;main;" + 151 * "descend;" + "c",
        }

        def run_all():
            for shape in shapes:
                library = [LIBRARY] if shape == "library" else []
                subprocess.run([CHAINS, shape, "1", *library], check=True)

        def before_and_after_loading(running):
            running.process.send_signal(signal.SIGSTOP)
            run_all()
            running.process.send_signal(signal.SIGCONT)
            running.wait_for(f"(seen\n){{{len(shapes)}}}")
            run_all()

        # Folding adds up rows that read the same, so the END clause shows that there were no more.
        out = self.trace(COUNT_STACKS + f"END {{ trunc(@, {len(shapes)}); }}",
                         before_and_after_loading, "--folded")
        self.assertCountEqual(folded(out), [(stack, 2) for stack in shapes.values()])

    def test_short_lives_make_one_row_whose_names_outlive_their_file(self):
        program = self.folder / "chains"
        shutil.copy(CHAINS, program)

        def run_and_overwrite(running):
            subprocess.run([program, "children", "10"], check=True)
            running.wait_for("seen")
            program.write_bytes(b"")
            program.unlink()

        out = self.trace(COUNT_STACKS, run_and_overwrite)
        self.assertEqual(functions(out), "c b a main _start".split())
        self.assertEqual(out.split()[-1], "10")

    def test_damaged_tables_spoil_only_their_own_stacks(self):
        with open(CHAINS, "rb") as original:
            image = original.read()
        first_entry = image.index(b"\0\0\0\0\1zR\0")
        chance = random.Random(1)

        def run_damaged(_):
            for number in range(6):
                damaged = bytearray(image)
                for at in chance.sample(range(first_entry, first_entry + 700), 10 * number):
                    damaged[at] = chance.randrange(256)
                (self.folder / str(number)).mkdir()
                program = self.write(f"{number}/chains", bytes(damaged))
                program.chmod(0o700)
                subprocess.run([program, "both", "1"], check=True)

        out = self.trace("{ ustack(); }", run_damaged)
        self.assertEqual(len(re.findall(r"`getppid\S+\n +chains`c\+", out)), 12)
        self.assertEqual(functions(out)[:5], "c b a main _start".split())


class Kernel(Case):
    def test_a_stack_starts_at_the_probe_and_is_folded_under_the_user_stack(self):
        script = self.write("flames.d", r"""rawtp:::sched_process_exit /pid == $target/ {
            stack(); printf("%d %a ", stackdepth, caller); mod(caller); printf("\n--\n"); }"""
                            + AT_GETPPID + "{ @[stack(), ustack(), execname] = count(); }")
        result = sonde("run", "--folded", "-c", workload("chains", "both", 40), script)
        self.assertClean(result)
        at_exit, flames = result.out.split("--\n")
        *frames, depth, caller, module = at_exit.split()
        self.assertRegex(frames[0], r"^vmlinux`do_exit\+0x")
        self.assertRegex(frames[1], r"^vmlinux`do_group_exit\+0x")
        self.assertEqual((int(depth), caller, module), (len(frames), frames[1], "vmlinux"))
        self.check_flames(flames)

    def test_tracepoints_that_take_turns_each_start_at_their_own_caller(self):
        clause = "/pid == $target && arg0 == SIGUSR1/ { @[probename, stack(1)] = count(); }"
        result = dtrace(f"rawtp:::signal_generate, rawtp:::signal_deliver {clause}", "--folded",
                        command="bash -c 'trap : USR1; for i in {1..20}; do kill -USR1 $$; done'")
        self.assertClean(result)
        self.assertRegex(result.out, r"\Asignal_deliver;\S*get_signal 20\n"
                                     r"signal_generate;\S*send_signal\S* 20\n\Z")

    def check_flames(self, out):
        self.assertEqual(folded(out), [("_start;" + PLAIN, 40), ("_start;" + SORTED, 40)])
        for line in out.splitlines():
            self.assertRegex(line, r"^chains;_start;.*;c;getppid;"
                                   r"(entry_SYSCALL\w+;do_syscall_64|el0t_64_sync;)")

    @guest_only("it needs fentry and a module")
    def test_a_function_with_its_caller_and_its_module(self):
        result = dtrace("""fbt::__task_pid_nr_ns:entry, fbt::__task_pid_nr_ns:return
            /pid == $target/ { @[func(caller), stack(2)] = count(); }
            fbt::v9fs_file_open:entry /pid == $target/ { stack(1); }""", "--folded",
                        command=workload("chains", "plain", 50))
        self.assertClean(result)
        # Without fexit, the stack of a return starts in the caller.
        count = 100 if re.search("fentry +yes", sonde("doctor").out) else 50
        self.assertRegex(result.out,
                         rf"(?m)^vmlinux`(\w*sys_getppid);\1;__task_pid_nr_ns {count}$")
        self.assertRegex(result.rows[0][0], r"^9p`v9fs_file_open")

    def test_systemtap_keeps_a_backtrace_and_folds_those_of_an_array(self):
        result = stap("global kept, stacks, calls " + IN_STAP + """
                stacks[backtrace(), ubacktrace(), execname()] <<< 1
                if (!calls[pid()]++) { kept[tid()] = backtrace(); print_backtrace(); println("--") }
            }
            probe syscall.getppid.return {
                if (tid() in kept) { print_stack(kept[tid()]); println("--"); delete kept[tid()] }
            }""", "--folded", command=workload("chains", "both", 40))
        self.assertClean(result)
        at_once, later, flames = result.out.split("--\n")
        self.assertEqual(at_once, later)
        self.assertRegex(later, r"\A( 0xffff\w{12} : [\w.]+\+0x\w+/0x\w+ \[kernel\]\n){2,}\Z")
        self.assertNotIn("bpf", later)
        self.check_flames(flames)


class Symbols(Case):
    def test_all_addresses_of_a_function_or_module_are_one_row(self):
        result = dtrace(r"""pid$target:a.out:a:entry, pid$target:a.out:sort:entry {
                @calls[uaddr(ucaller)] = count();
                @functions[ufunc(ucaller), usym(ucaller)] = count();
                @modules[umod(ucaller)] = count();
            }
            END { printa("%A %@d\n", @calls); printa("%A %A %@d\n", @functions); }""",
                        command=workload("chains", "both", 10))
        self.assertClean(result)
        self.assertEqual([[re.sub(r"0x\w+", "N", word) for word in row] for row in result.rows], [
            ["chains`main+N", "10"], ["chains`main+N", "10"],
            ["chains`main", "chains`main", "20"], ["chains", "20"]])

    def test_systemtap_names_the_function_of_a_sample(self):
        result = stap("""global samples
            probe timer.profile { if (pid() == target() && user_mode()) samples[probefunc()] <<< 1 }
            probe end { foreach (name in samples) println(name) }""",
                      command=workload("chains", "spin", 500))
        self.assertClean(result)
        self.assertRegex(result.out, "clock_gettime|spin")

    def test_a_stack_is_a_value(self):
        result = dtrace(AT_GETPPID + r"""{ self->stack = ustack(3); printf("%A\n", ucaller); }
            syscall::getppid:return /pid == $target/ { printf("<%-1k>", self->stack); }""",
                        command=workload("chains", "plain", 1))
        self.assertClean(result)
        self.assertRegex(result.out,
                         r"\A(chains`c\+\w+)\n<\n libc.so.6`getppid\S+\n \1\n chains`b\+\w+\n>\n\Z")

    def test_a_stack_has_members(self):
        result = dtrace(AT_GETPPID + r"""{
            printf("%d %d %d %d\n", ustack(3).depth, ustack(3).is_user, ustack(3).pid == pid,
                   ustack(3).addrs[1] == ucaller);
            printf("%d %d %d\n", stack(1).depth, stack(1).is_user, stack(2).addrs[1] == caller);
            this->stack = ustack(4);
            this->stack.depth -= 2;
            printf("%k", this->stack); }""", command=workload("chains", "plain", 1))
        self.assertClean(result)
        self.assertRegex(result.out, r"\A3 1 1 1\n1 0 1\n\nlibc\S+getppid\S+\nchains`c\+\w+\n\n\Z")

    @not_in_guest("the kernel makes no difference")
    def test_a_depth_can_be_restored_but_not_exceeded(self):
        clauses = ['{ s = ustack(2); s.depth = 0; s.depth = 2; printf("%k", s); }',
                   "{ s.depth++; }", "{ s.depth = 1000; }", "{ trace(s.depth); }"]
        result = dtrace("".join(AT_GETPPID + clause for clause in clauses),
                        command=workload("chains", "plain", 1))
        self.assertRegex(result.out, r"\A\nlibc\S+getppid\S+\nchains`c\+\w+\n2\n\Z")
        self.assertRegex(result.err, r"(?s)size \(0x3\).*fewer frames.*size \(0x3e8\)")

    def test_systemtap_names_addresses_and_a_backtrace_whose_process_is_gone(self):
        result = stap("global seen " + IN_STAP + """
                address = ustack(1)
                println(usymname(uaddr()), " ", usymname(address), " ", usymname(8))
                println(umodname(address)); println(usymdata(address)); print(sprint_ubacktrace())
                println("--"); print_ubacktrace(); println("--")
                seen[ubacktrace()] <<< 1
            }
            probe end { foreach (trace in seen) print_ustack(trace) }""",
                      command=workload("chains", "plain", 1))
        self.assertClean(result)
        path = os.path.realpath(CHAINS)
        strings, at_once, at_the_end = result.out.split("--\n")
        names, module, data, *simple = strings.splitlines()
        self.assertEqual((names, module), ("getppid c 0x8", path))
        self.assertRegex(data, rf"^c\+0x\w+/0x\w+ \[{re.escape(path)}\]$")
        self.assertRegex(simple[2], r"^b\+0x\w+ \[chains\]$")
        self.assertRegex(at_once.splitlines()[1], rf"^ 0x\w+ : {re.escape(data)}$")
        self.assertEqual(re.findall(r" : (\w+)\+.*chains\]", at_once), "c b a main _start".split())
        self.assertEqual(at_the_end, at_once)
