"""Each benchmark in each language. A bpftrace script says TARGET for the traced process,
and STAGE for the folder of the workload."""

SCRIPTS: dict[str, dict[str, str]] = {
    "count": {
        "d": "syscall::getppid:entry /pid == $target/ { @ = count(); }",
        "stap": """global n
            probe syscall.getppid { if (pid() == target()) n++ }
            probe end { println(n) }""",
        "bpftrace": "tracepoint:syscalls:sys_enter_getppid /pid == TARGET/ { @ = count(); }",
        "tuned": "count",
        "empty": "empty",
    },
    "execname": {
        "d": "syscall::getppid:entry /pid == $target/ { @[execname] = count(); }",
        "stap": r"""global n
            probe syscall.getppid { if (pid() == target()) n[execname()]++ }
            probe end { foreach (name in n) printf("%s %d\n", name, n[name]) }""",
        "bpftrace": "tracepoint:syscalls:sys_enter_getppid /pid == TARGET/ { @[comm] = count(); }",
    },
    "latency": {
        "d": """syscall::getppid:entry /pid == $target/ { self->t = timestamp; }
            syscall::getppid:return /self->t/ {
                @ = quantize(timestamp - self->t);
                self->t = 0;
            }""",
        "stap": """global t, s
            probe syscall.getppid { if (pid() == target()) t[tid()] = gettimeofday_ns() }
            probe syscall.getppid.return {
                if (tid() in t) {
                    s <<< gettimeofday_ns() - t[tid()]
                    delete t[tid()]
                }
            }
            probe end { print(@hist_log(s)) }""",
        "bpftrace": """tracepoint:syscalls:sys_enter_getppid /pid == TARGET/ { @t[tid] = nsecs; }
            tracepoint:syscalls:sys_exit_getppid /@t[tid]/ {
                @ = hist(nsecs - @t[tid]);
                delete(@t[tid]);
            }""",
        "tuned": "latency",
    },
    "perl": {
        "d": r"""perl$target:::sub-entry { self->t[++self->depth] = timestamp; }
            perl$target:::sub-return {
                this->name = copyinstr(arg0);
                @ns[this->name] = sum(timestamp - self->t[self->depth--]);
                @n[this->name] = count();
            }
            END { printa("%s %@d %@d\n", @ns, @n); }""",
        "nytprof": "stmts=0:calls=0",  # its options, for timing subs alone
    },
    "every": {
        "d": "syscall:::entry /pid == $target/ { @[probefunc] = count(); }",
        "stap": r"""global n
            probe syscall.* { if (pid() == target()) n[name]++ }
            probe end { foreach (call in n) printf("%s %d\n", call, n[call]) }""",
        "bpftrace": "tracepoint:syscalls:sys_enter_* /pid == TARGET/ { @[probe] = count(); }",
    },
    # "count", and one line that draws on several files of the library.
    "library": {
        "d": r"""syscall::getppid:entry /pid == $target/ { @ = count(); }
            syscall::exit_group:entry /pid == $target/ {
                printf("%s %s %d %d %Y\n", curpsinfo->pr_psargs, cwd, curlwpsinfo->pr_pri,
                       errno == ENOENT, walltimestamp);
            }""",
        "stap": r"""global n
            probe syscall.getppid { if (pid() == target()) n++ }
            probe nd_syscall.exit_group {
                if (pid() == target())
                    printdln(" ", cmdline_str(), task_prio(task_current()), errno_str(2), ctime(),
                             fullpath_struct_path(task_cwd_path(task_current())))
            }
            probe end { println(n) }""",
    },
    "keys": {
        "d": "syscall::lseek:entry /pid == $target/ { @[arg1] = count(); }",
        "stap": r"""global n
            probe syscall.lseek { if (pid() == target()) n[offset]++ }
            probe end { foreach (key in n) printf("%d %d\n", key, n[key]) }""",
        "bpftrace": """tracepoint:syscalls:sys_enter_lseek /pid == TARGET/ {
                @[args.offset] = count();
            }""",
    },
    "user": {
        "d": """pid$target:a.out:starts_with_*:entry, pid$target:a.out:returns:return,
            loop$target:loop::mark { @ = count(); }""",
        "bpftrace": """uprobe:STAGE/loop:starts_with_*, uretprobe:STAGE/loop:returns,
            usdt:STAGE/loop:loop:mark { @ = count(); }""",
    },
    "gain": {"d": "pid$target:libc::entry, pid$target:a.out::entry { @ = sum(arg0); }"},
    "printf": {
        "d": r'syscall::lseek:entry /pid == $target/ { printf("%d\n", arg1); }',
        "stap": r'probe syscall.lseek { if (pid() == target()) printf("%d\n", offset) }',
        "bpftrace": r"""tracepoint:syscalls:sys_enter_lseek /pid == TARGET/ {
                printf("%d\n", args.offset);
            }""",
    },
}

# What is added to a script to learn that its probes are live.
READY = {
    "d": '\nBEGIN { printf("ready\\n"); }',
    "stap": '\nprobe begin { println("ready") }',
    "bpftrace": '\nBEGIN { printf("ready\\n"); }',
}

SCRIPTS["start"] = {language: SCRIPTS["count"][language] for language in READY}
