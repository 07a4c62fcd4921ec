"""SystemTap scripts with handlers in the kernel."""

from harness import SONDE, Case, guest_only, sonde, stap, workload
from harness.kernels import needs_fentry, needs_kernel_variables


def on_call(body, declarations="", *flags, calls=1):
    """Runs `body` at each getppid of one thread. `n` is the number of the call, from 0."""
    script = f"""{declarations}
        probe syscall.getppid {{ if (pid() != target()) next; n = long_arg(1); {body} }}"""
    return stap(script, *flags, command=workload("calls", 1, calls))


def once(script, *flags, **options):
    return stap(script, *flags, command=workload("kernel_calls", 1), **options)


class Language(Case):
    def test_loops_and_recursion(self):
        result = on_call('for (i = 0; i <= n + 10; i++) sum += i; println(sum, " ", down(n + 5))',
                         "function down(n) { return n ? n * down(n - 1) : 1 }")
        self.assertPrints(result, "55 120\n")

    def test_strings(self):
        result = on_call("""
            for (w = tokenize(execname() . ",b", ","); w != ""; w = tokenize(","))
                s .= "<" . w . ">"
            printdln(" ", s, strlen(s), substr(s, n + 1, 3), str_replace(s, "l", "LL"),
                     string_quoted(s . "\\n"), s =~ "^<cal+s>", s =~ "b$")""")
        self.assertPrints(result, '<calls><b> 10 cal <caLLLLs><b> "<calls><b>\\n" 1 0\n')

    def test_sprintf_as_a_key_is_what_the_host_prints(self):
        arguments = '"%d|%5d|%-4x|%#X|%06d|%.3u|%c|%7s|%.2s|%p", n - 3, n, n + 255, n + 10, ' \
                    'n - 42, n, n + 65, execname(), execname(), n'
        result = on_call(f"seen[sprintf({arguments})]++; printf({arguments}); println()",
                         "global seen probe end { foreach (k in seen) println(k) }")
        self.assertPrints(result, "-3|    0|ff  |0XA|-00042|000|A|  calls|ca|0x0\n" * 2)

    def test_foreach_and_wildcards(self):
        result = on_call("""
            a[n % 2, n] = n * 10
            if (n < 4) next
            delete a[1, *]
            foreach ([odd, k] in a- limit 2) print(a[odd, k], " ")
            println([0, *] in a, [1, *] in a)""", "global a", calls=5)
        self.assertPrints(result, "40 20 10\n")

    def test_statistics_are_read_in_the_handler(self):
        result = on_call("s <<< n; if (n == 9) printdln(\" \", @count(s), @max(s), @avg(s))",
                         "global s", calls=10)
        self.assertPrints(result, "10 9 4\n")

    def test_statistics_print_as_they_were_before_a_delete(self):
        result = on_call("""s[0] <<< n << 31; h <<< n
            if (n == 3) { println(@variance(s[0]) >> 62); print(@hist_linear(h, 0, 2, 2))
                          delete s; delete h }""", "global s, h", calls=6)
        self.assertClean(result)
        self.assertEqual([[row[0], row[-1]] for row in result.rows],
                         [["1", "1"], ["value", "count"], ["0", "2"], ["2", "2"]])

    def test_what_only_the_host_knows_is_stored_in_order(self):
        result = on_call("""
            a[n] = ctime(n)
            if (n == 1) a[n] = "later"
            if (n == 3) delete a[2]""", "global a probe end { foreach (k in a) println(a[k]) }",
                         calls=4)
        self.assertPrints(result, "Thu Jan  1 00:00:00 1970\nlater\nThu Jan  1 00:00:03 1970\n")

    def test_errors_are_caught(self):
        result = on_call("""
            try { println(1 / n) } catch (why) { println(why) }
            try { println(user_string(n)) } catch (why) { println(why) }
            println(user_string(n, "none"), " ", user_string_quoted(n))""")
        self.assertPrints(result, "division by 0\nuser read fault\nnone NULL\n")

    def test_an_error_ends_the_run(self):
        result = on_call("println(kernel_long(n + 8))",
                         'probe end { println("end") } probe error { println("error") }', calls=50)
        self.assertRefused(result, r"\AERROR: kernel read fault at 0x8 near .*'kernel_long'")
        self.assertEqual(result.out, "error\n")

    def test_an_endless_loop_is_an_error(self):
        self.assertRefused(on_call("while (n >= 0) n++"), "MAXACTION exceeded")

    def test_time_limits_can_be_lifted(self):
        result = on_call("while (n < 5000) n++; println(n)", "", "--suppress-time-limits")
        self.assertPrints(result, "5000\n")

    def test_unread_globals_are_printed(self):
        result = on_call("total += n; by[execname()]++; s <<< n", "global total, by, s", calls=100)
        self.assertPrints(result, 'total=4950\nby["calls"]=100\n'
                                  "s @count=100 @min=0 @max=99 @sum=4950 @avg=49\n")

    def test_the_task(self):
        result = on_call("""t = task_current()
            printdln(" ", task_execname(t), pexecname(), t->comm$, uid(), task_nice(t) < 20,
                     cmdline_args(1, -1, "+"), @container_of(&t->se, "task_struct", se) == t,
                     @sizeof("list_head"), @type_member_defined("list_head", prev),
                     (&t->pid)[0] > 0)""")
        self.assertPrints(result, 'calls sonde "calls" 0 1 1+1 1 16 1 1\n')

    def test_ids_are_those_of_sondes_namespace(self):
        script = """probe syscall.getppid {
            t = task_current()
            if (pid() == target())
                printdln(" ", task_pid(t) == pid(), task_tid(t) == tid(),
                         task_pid(task_parent(t)), sid())
        }"""
        result = sonde("--pid", "--fork", "--mount-proc", "setsid", SONDE, "stap", "-e", script,
                       "-c", workload("calls", 1, 1), program="unshare")
        self.assertPrints(result, "1 1 1 1\n")


class SystemCalls(Case):
    def test_named_arguments_and_results(self):
        result = stap("""
            probe syscall.openat {
                if (pid() == target() && dfd == -77) printdln("|", name, filename_unquoted, argstr)
            }
            probe nd_syscall.openat.return {
                if (pid() == target() && $dfd == -77)
                    printdln("|", pn(), retval, retstr,
                             @entry(pid() == target() ? user_string($filename) : ""))
            }""", command=workload("paths", "plain", "/no/such"))
        self.assertPrints(result, 'openat|/no/such|-77, "/no/such", O_RDONLY, 00\n'
                                  "nd_syscall.openat.return|-2|-2 (ENOENT)|/no/such\n")

    def test_an_error_on_entry_counts_only_if_the_value_is_used(self):
        result = stap("""probe syscall.getppid.return {
            if (pid() != target() || @entry(pid() == target() ? long_arg(1) : 0) == 0) next
            try { println(@entry(pid() == target() ? 6 / (long_arg(1) % 2) : 0)) }
            catch (why) { println(why) }
        }""", command=workload("calls", 1, 4))
        self.assertPrints(result, "6\nthis could not be worked out on entry\n6\n")

    def test_argstr_can_be_kept_until_the_return(self):
        result = stap("""global text
            probe syscall.*at { if (pid() == target()) text[tid()] = argstr }
            probe syscall.*at.return {
                if (pid() == target() && isinstr(text[tid()], "-77"))
                    printf("%s(%s) = %s\\n", name, text[tid()], retstr)
            }""", command=workload("paths", "plain", "/no/\u00e9"))
        self.assertPrints(result, 'openat(-77, "/no/\\u00E9", O_RDONLY, 00) = -2 (ENOENT)\n')

    def test_the_arguments_of_execve(self):
        result = stap("probe syscall.execve { if (pid() == target()) println(filename, args) }",
                      command="""sh -c 'exec /bin/true "a\tb" c'""")
        self.assertPrints(result, '"/bin/true"["/bin/true", "a\\tb", "c"]\n')

    def test_a_local_may_have_the_name_of_an_argument(self):
        result = stap("""probe syscall.openat {
            if (pid() != target() || dfd != -77) next
            if (mode) flags = "some" else flags = "none"
            if (mode) dfd = 0
            println(flags, dfd)
        }""", command=workload("paths", "plain", "/no/such"))
        self.assertPrints(result, "none-77\n")

    def test_a_wildcard_tells_calls_apart(self):
        result = stap("""
            global by_name, by_number, paired
            probe syscall.* { if (pid() == target()) by_name[name]++ }
            probe syscall_any { if (pid() == target()) by_number[syscall_nr]++ }
            probe syscall.get*.return {
                if (pid() == target()) paired[name] += ktime_get_ns() >= @entry(ktime_get_ns())
            }
            probe end {
                printdln(" ", by_name["getppid"], by_number[syscall_num("getppid")],
                         paired["getppid"])
            }""", command=workload("calls", 4, 1000))
        self.assertPrints(result, "4000 4000 4000\n")

    def test_indentation_follows_calls(self):
        result = on_call("println(thread_indent(n < 2 ? 1 : -1), n)", calls=4)
        self.assertClean(result)
        self.assertEqual([line.split(":")[1] for line in result.out.splitlines()],
                         ["0", " 1", " 2", "3"])

    def test_the_target_set_has_descendants(self):
        result = stap("global n probe syscall.getppid { if (target_set_pid(pid())) "
                      'n += execname() == "calls" }',
                      command=f"sh -c '{workload('calls', 2, 5)}; {workload('calls', 1, 3)}; :'")
        self.assertPrints(result, "n=13\n")


class Tracepoints(Case):
    def test_typed_arguments(self):
        result = once("""probe kernel.trace("signal_generate") {
            if (pid() == target() && $sig == 23)
                printdln(" ", $$name, kernel_string($task->comm), $task->comm[1],
                         @defined($task->nothing), isinstr($$parms, "sig=0x17 "))
        }""")
        self.assertPrints(result, "signal_generate kernel_calls 101 0 1\n")

    def test_an_unknown_variable_lists_the_known(self):
        self.assertRefused(stap('probe kernel.trace("sched_switch") { println($old) }'),
                           r"(?s)no \$old at .*\$prev \$next")


@guest_only("it probes kernel functions")
class Functions(Case):
    SCRIPT = """
        function where() { return ppfunc() }
        probe kernel.function("vfs_read") {
            if (pid() == target() && $count == 5) printdln(" ", where(), $pos[0], uint_arg(3))
        }
        probe kernel.function("vfs_read").return {
            if (pid() == target() && $count == 5)
                printdln(" ", $$return, $pos[0], kernel_long($pos), @entry(execname()))
        }
        probe kprobe.function("do_mkdirat").return { if (pid() == target()) println($return) }"""
    OUTPUT = "vfs_read 1 5\nreturn=0x5 1 6 kernel_calls\n-17\n"

    def test_arguments_keep_their_values_of_entry(self):
        self.assertPrints(once(self.SCRIPT), self.OUTPUT)

    def test_the_same_through_kprobes(self):
        self.assertPrints(once(self.SCRIPT, env={"SONDE_WITHOUT": "fentry"}), self.OUTPUT)

    def test_a_wildcard_has_each_functions_own_variables(self):
        result = once("""probe kernel.function("vfs_rea*") {
            if (pid() == target() && @choose_defined($count, 0) == 5) println(pp())
        }""")
        self.assertPrints(result, 'kernel.function("vfs_read")\n')

    def test_a_function_of_a_module(self):
        result = stap("""probe module("9p").function("v9fs_file_open") {
            if (pid() == target() && kernel_string($file->f_path->dentry->d_name->name) == "passwd")
                println(probemod(), " ", pp())
        }""", command="grep -q root /etc/passwd")
        self.assertPrints(result, '9p module("9p").function("v9fs_file_open")\n')

    @needs_fentry
    def test_maxactive_is_needed_only_by_kretprobes(self):
        script = 'probe kernel.function("do_mkdirat").return.maxactive(99) { println($return) }'
        self.assertPrints(once(script), "-17\n")
        self.assertIn("maxactive cannot be set", once(script, env={"SONDE_WITHOUT": "fentry"}).err)

    def test_a_timer_that_formats_sees_the_thread_that_it_interrupted(self):
        result = stap("""global seen
            probe timer.ms(2) { seen[sprintf("%s", execname())]++ }
            probe timer.ms(10) { foreach (name in seen) if (name != "sonde") exit() }
            probe end { foreach (name in seen) if (name != "sonde") { println("other"); break } }
            """, "-T", 20)
        self.assertEqual(result.out, "other\n")

    @needs_kernel_variables
    def test_a_kernel_variable(self):
        script = 'probe oneshot { println(@cast(&@var("init_task"), "task_struct")->comm$) }'
        self.assertPrints(once(script), '"swapper/0"\n')
        self.assertRefused(once('probe oneshot { println(@var("modules")) }'), "what type")

    def test_the_vfs_tapset(self):
        result = once("""probe vfs.read.return {
            if (pid() == target() && bytes_to_read == 5) printdln(" ", name, bytes_read, ino > 0)
        }""")
        self.assertPrints(result, "vfs.read 5 1\n")

    def test_map_carries_a_return_along(self):
        result = once("""probe syscall.nothing.return {
            if (pid() == target()) println(pp(), " ", $return)
        }""", "--map", 'syscall.nothing=kernel.function("do_mkdirat")')
        self.assertPrints(result, 'kernel.function("do_mkdirat").return -17\n')
