"""What a D clause can learn about the event and the process, in the kernel."""

import os
import re

from harness import Case, dtrace, sonde, workload

CALL = "syscall::getppid:entry /pid == $target/"
ONE_CALL = workload("pairs", 3, 4)


class Context(Case):
    def test_one_clause_tells_its_probes_apart(self):
        result = dtrace("""syscall::getppid:, syscall::exit_group:entry /pid == $target/ {
                printf("%s:%s:%s\\n", probeprov, probefunc, probename);
            }""", command=ONE_CALL)
        self.assertPrints(result, "syscall:getppid:entry\nsyscall:getppid:return\n"
                          "syscall:exit_group:entry\n\n")

    def test_a_failed_call_has_an_errno_and_equals_minus_one(self):
        result = dtrace("""syscall::flock:return /pid == $target/ {
                printf("%d %d %d %d\\n", arg0, errno == EAGAIN, arg0 == -1, (int)arg1 != -1);
            }""", command=workload("flock", self.write("lock", "")))
        self.assertPrints(result, "0 0 0 1\n-11 1 1 0\n\n")

    def test_the_process_describes_itself(self):
        result = dtrace(CALL + """ {
                printf("%d %d ", curpsinfo->pr_pid == pid, curpsinfo->pr_ppid == $pid);
                printf("%d %d ", curlwpsinfo->pr_lwpid == tid, curpsinfo->pr_argc);
                printf("%s %c\\n%s", curpsinfo->pr_fname, curlwpsinfo->pr_sname, execargs);
            }""", command=ONE_CALL)
        self.assertEqual(result.rows[0], ["1", "1", "1", "3", "pairs", "R"])
        self.assertEqual(result.rows[1][1:], ["3", "4"])

    def test_ancestors_are_known(self):
        result = dtrace(CALL + """ {
                printf("%d %d %d", progenyof(pid), progenyof($ppid), progenyof(pid + 1));
            }""", command=ONE_CALL)
        self.assertPrints(result, "1 1 0\n")

    def test_files_have_their_paths(self):
        path = os.path.realpath(self.write("lock", ""))
        result = dtrace("""syscall::flock:entry /pid == $target && !self->seen++/ {
                printf("%s %s %s", fds[arg0].fi_pathname, fds[arg0].fi_name, fds[900].fi_name);
            }""", command=workload("flock", path))
        self.assertPrints(result, f"{path} lock <none>\n")

    def test_vtimestamp_stands_still_in_a_sleep(self):
        result = dtrace("""
            syscall::*nanosleep:entry /pid == $target/ {
                self->v = vtimestamp;
                self->t = timestamp;
            }
            syscall::*nanosleep:return /self->v/ {
                this->on_cpu = vtimestamp - self->v;
                printf("%d", this->on_cpu > 0 && timestamp - self->t - this->on_cpu > 100000000);
            }""", command="sleep 0.3")
        self.assertPrints(result, "1\n")

    def test_a_zero_in_the_kernel_is_told_from_a_bad_address(self):
        bad = ["0x0", "0x10", "0xdead000000000000", "0xfffffffffffffff8"]
        script = "".join(f"{CALL} {{ trace(*(long *){address}); }}" for address in bad)
        script += CALL + '{ printf("%d %d", curthread->exit_state, curthread->comm[1]); }'
        for without in "", "cast":
            with self.subTest(without):
                result = dtrace(script, command=ONE_CALL, env={"SONDE_WITHOUT": without})
                self.assertEqual(result.rows, [["0", str(ord("a"))]])
                self.assertEqual(re.findall(r"invalid address \((\w+)\)", result.err), bad)

    def test_memory_is_copied_in(self):
        path = self.write("lock", "")
        result = dtrace(f"""
            syscall::openat:entry /pid == $target/ {{ self->path = arg1; }}
            syscall::openat:return /self->path && copyinstr(self->path) == "{path}" && !seen++/ {{
                this->copy = (char *)copyin(self->path + {len(str(path)) - 4}, 4);
                this->copy[0] = 'r';
                printf("%s %s", stringof(this->copy), copyinstr(self->path, 1));
            }}""", command=workload("flock", path))
        self.assertPrints(result, "rock /\n")

    def test_only_the_committed_speculation_is_printed(self):
        result = dtrace(f"""
            {CALL} {{ self->id = speculation(); speculate(self->id); trace(arg0); }}
            {CALL} {{ if (arg1) commit(self->id); else discard(self->id); }}""",
                        command=workload("pairs", 1, 0, 2, 1, 3, 0, 4, 1))
        self.assertPrints(result, "24\n")

    def test_flow_is_indented(self):
        result = sonde("dtrace", "-F", "-n", "syscall::getppid: /pid == $target/ { }", "-c",
                       ONE_CALL, env={"_DTRACE_TESTING": "t"})
        self.assertEqual(result.rows, [["FUNCTION"], ["=>", "getppid"], ["<=", "getppid"]])

    def test_raise_signals_the_process(self):
        script = "syscall::*nanosleep:entry /pid == $target/ { raise(SIGTERM); }"
        self.assertPrints(dtrace(script, "-w", command="sleep 1000"), "\n")
