"""The scripts of the benchmark `wide`: large and awkward ones, and one for each provider.

In a bpftrace script, TARGET and STAGE are as in scripts.py. Where a peer's default settings would
drop keys or probes, its script raises them, so that all do the same work. It uses no raw
tracepoints, which bpftrace refuses on a kernel without ftrace.
"""

from dataclasses import dataclass
from typing import Any

MINE = "/pid == $target/"
THEIRS = "/pid == TARGET/"
SLOW_TO_START = "its start alone takes longer than bpftrace's whole run"
TOO_SLOW = "it takes over 30 s"
ROOMY_D = "#pragma D option aggsize=128m\n#pragma D option dynvarsize=64m\n"


@dataclass
class Job:
    name: str
    order: str  # for loop.c
    d: str
    bpftrace: str
    stap: str = ""
    events: int = 0  # that the counts in the output add up to, if not the number in the order
    is_exact: bool = True  # if not, the kernel adds some and hides some: at least 90% must be there
    needs_kprobes: bool = False
    why_not_dtrace: str = ""
    has_peers_only_in_guest: bool = False  # one that fails could stall the machine

    def script(self, language: str, is_peer: bool) -> str:
        script: str = getattr(self, language)
        return ROOMY_D + script if is_peer and language == "d" and self in SHAPES else script


def roomy(keys: int) -> str:
    return f"config = {{ max_map_keys = {keys}; max_strlen = 256; }}\n"


def stap_counts(point: str, key: str, show: str = "print(key)") -> str:
    return rf"""global n
        probe {point} {{ if (pid() == target()) n[{key}]++ }}
        probe end {{ foreach (key in n+) {{ {show}; printf(" %d\n", n[key]) }} }}"""


# The first is the one that the workload makes.
CALLS = """lseek read write close ioctl pread64 pwrite64 readv writev dup dup3 fcntl flock fsync
    fdatasync ftruncate fchdir fchmod fchown getdents64""".split()


def clauses(clause: str, call: str) -> str:
    return "".join(clause.replace("CALL", call).replace("NUMBER", str(100 * n)) for n in range(20))


def long_script(clause: str, end: str = "") -> str:
    """2,000 lines: 20 clauses of five lines on each of 20 system calls."""
    return "".join(clauses(clause, call) for call in CALLS) + end


def long_bpftrace_script() -> str:
    """A call's clauses are in one probe, since it attaches and detaches each apart."""
    test = 'if ($fd + 1 == NUMBER) { @CALL[comm, "NUMBER"] = count(); }\n'
    names = {"dup": "fildes", "dup3": "oldfd"}
    return "".join(f"t:syscalls:sys_enter_{call} {THEIRS} {{"
                   f" $fd = (int32)args.{names.get(call, 'fd')}; {clauses(test, call)} }}\n"
                   for call in CALLS)


SHAPES = [
    Job("50,000 paths as keys", "paths 200000",
        f"syscall::faccessat:entry {MINE} {{ @[execname, copyinstr(arg1)] = count(); }}",
        roomy(65536) + f"t:syscalls:sys_enter_faccessat {THEIRS}"
        " { @[comm, str(args.filename)] = count(); }",
        stap_counts("syscall.faccessat", 'execname() . " " . user_string($filename)'),
        why_not_dtrace=TOO_SLOW),
    Job("paths in an array that is read back", "paths 200000",
        f"""int seen[string];
        syscall::faccessat:entry {MINE} {{ @[seen[copyinstr(arg1)]++] = count(); }}""",
        roomy(65536) + f"""t:syscalls:sys_enter_faccessat {THEIRS} {{
            $path = str(args.filename); $n = @seen[$path]; @seen[$path] = $n + 1; @[$n] = count();
        }} END {{ clear(@seen); }}""",
        "global seen[65536] " + stap_counts("syscall.faccessat", "seen[user_string($filename)]++")),
    Job("paths, printed", "paths 20000",
        rf"""syscall::faccessat:entry {MINE} {{
            printf("%-16s %6d %s 1\n", execname, tid, copyinstr(arg1)); }}""",
        roomy(1) + rf"""t:syscalls:sys_enter_faccessat {THEIRS} {{
            printf("%-16s %6d %s 1\n", comm, tid, str(args.filename)); }}""",
        r"""probe syscall.faccessat { if (pid() == target())
            printf("%-16s %6d %s 1\n", execname(), tid(), user_string($filename)) }"""),
    Job("kernel stacks as keys", "signals 50000",
        f"rawtp:signal::signal_generate {MINE} {{ @[stack()] = count(); }}",
        f"t:signal:signal_generate {THEIRS} {{ @[kstack] = count(); }}",
        stap_counts('kernel.trace("signal_generate")', "backtrace()", "print_stack(key)"),
        is_exact=False),
    Job("4,096 user stacks as keys", "stacks 100000",
        f"syscall::getppid:entry {MINE} {{ @[ustack()] = count(); }}",
        roomy(8192) + f"t:syscalls:sys_enter_getppid {THEIRS} {{ @[ustack] = count(); }}",
        stap_counts("syscall.getppid", "ubacktrace()", "print_ustack(key)")),
    Job("a million keys", "seeks 1000000",
        f"syscall::lseek:entry {MINE} {{ @[arg1] = count(); }}",
        roomy(1 << 20) + f"t:syscalls:sys_enter_lseek {THEIRS} {{ @[args.offset] = count(); }}",
        stap_counts("syscall.lseek", "offset"), why_not_dtrace=TOO_SLOW),
    Job("5,000 histograms", "seeks 200000",
        f"syscall::lseek:entry {MINE} {{ @[arg1 % 5000] = quantize(arg1); }}",
        roomy(65536) + f"t:syscalls:sys_enter_lseek {THEIRS}"
        " { @[args.offset % 5000] = hist(args.offset); }",
        """global s probe syscall.lseek { if (pid() == target()) s[offset % 5000] <<< offset }
        probe end { foreach (key in s+) print(@hist_log(s[key])) }"""),
    Job("5,000 probes", "many 100000",
        "pid$target:a.out:many_*:entry { @[probefunc] = count(); }",
        "config = { max_probes = 8192; max_map_keys = 8192; }\n"
        "uprobe:STAGE/loop:many_* { @[func] = count(); }",
        stap_counts('process.function("many_*")', "ppfunc()"), has_peers_only_in_guest=True,
        why_not_dtrace="the kernel takes most of an hour to remove its probes one by one"),
    Job("111 probes", "many 1000000",
        "pid$target:a.out:many_10*:entry { @[probefunc] = count(); }",
        "uprobe:STAGE/loop:many_10* { @[func] = count(); }",
        stap_counts('process.function("many_10*")', "ppfunc()"), events=22200,
        why_not_dtrace="the kernel removes its probes one by one"),
    Job("a script of 2,000 lines", "seeks 100000",
        long_script("syscall::CALL:entry\n/pid == $target && arg0 + 1 == NUMBER/\n{\n"
                    '    @CALL[execname, "NUMBER"] = count();\n}\n'),
        long_bpftrace_script(),
        "global " + ", ".join(f"n_{call}" for call in CALLS) + "\n"
        + long_script("probe syscall.CALL\n{\n"
                      "    if (pid() == target() && int_arg(1) + 1 == NUMBER)\n"
                      '        n_CALL[execname(), "NUMBER"]++\n}\n',
                      'probe end { foreach ([a, b] in n_lseek) println(n_lseek[a, b]) }'),
        why_not_dtrace=SLOW_TO_START),
]


def provider(order: str, d: tuple[str, str], bpftrace: tuple[str, str],
             stap: tuple[str, str] | None = None, **more: Any) -> Job:
    """Each language has a probe, and a key to count it by."""
    return Job(d[0].replace("$target", ""), order, f"{d[0]} {MINE} {{ @[{d[1]}] = count(); }}",
               f"{bpftrace[0]} {THEIRS} {{ @[{bpftrace[1]}] = count(); }}",
               stap_counts(*stap) if stap else "", why_not_dtrace=SLOW_TO_START, **more)


PACKET = "((struct sk_buff *)args.skbaddr)"
PORT = f"*(uint16 *)({PACKET}->head + {PACKET}->transport_header)"
SENT = "t:net:net_dev_queue"
FAULT = "t:exceptions:page_fault_user"

PROVIDERS = [
    provider("reads 200000", ("syscall::pread64:return", "arg0"),
             ("t:syscalls:sys_exit_pread64", "args.ret"), ("syscall.pread64.return", "retval")),
    provider("signals 50000", ("rawtp:signal::signal_deliver", "arg0"),
             ("t:signal:signal_deliver", "args.sig"),
             ('kernel.trace("signal_deliver")', "$sig")),
    provider("signals 50000", ("sdt:signal::signal_deliver", "arg0"),
             ("t:signal:signal_deliver", "args.sig")),
    provider("compute 200000", ("profile-4999", "cpu"), ("profile:hz:4999", "cpu"),
             ("timer.profile.freq.hz(4999)", "cpu()"), events=100, is_exact=False),
    provider("faults 50000", ("cpc:::page_faults-all-10", "cpu"),
             ("software:page-faults:10", "cpu"), ("perf.sw.page_faults.sample(10)", "cpu()"),
             events=5000, is_exact=False),
    provider("moved 20000", ("pid$target:a.out:starts_with_lea:entry", "tid"),
             ("uprobe:STAGE/loop:starts_with_lea", "tid"),
             ('process.function("starts_with_lea")', "tid()")),
    provider("usdt 100000", ("loop$target:::mark", "tid"), ("usdt:STAGE/loop:loop:mark", "tid"),
             ('process.mark("mark")', "tid()")),
    provider("threads 10000", ("proc:::lwp-create", "args[1]->pr_fname"),
             ("t:sched:sched_process_fork", "comm"), ("kprocess.create", "execname()")),
    provider("signals 50000", ("proc:::signal-send", "args[2]"),
             ("t:signal:signal_generate", "args.sig"), ("signal.send", "sig"),
             is_exact=False),
    provider("switches 30000", ("sched:::off-cpu", "args[1]->pr_pid"),
             ("t:sched:sched_switch", "args.next_pid"),
             ("scheduler.cpu_off", "task_pid(task_next)"), is_exact=False),
    provider("disk 2000", ("io:::start", "args[1]->dev_statname, args[0]->b_bcount"),
             ("t:block:block_bio_queue", "args.dev, args.nr_sector"),
             ("ioblock.request", "devname"), is_exact=False),
    provider("reads 200000", ("fsinfo:::read", "args[0]->fi_name"),
             ("fexit:vfs_read", "str(args.file->f_path.dentry->d_name.name)"),
             ("vfs.read.return", "ino"), is_exact=False, needs_kprobes=True),
    provider("faults 50000", ("vminfo:::as_fault", "execname"), (FAULT, "comm"),
             ("vm.pagefault", "execname()"), is_exact=False),
    provider("reads 200000", ("sysinfo:::readch", "arg0"),
             ("t:syscalls:sys_exit_pread64", "args.ret"), is_exact=False),
    provider("udp 50000", ("ip:::send", "args[2]->ip_daddr"),
             (SENT, f"ntop(*(uint32 *)({PACKET}->head + {PACKET}->network_header + 16))"),
             ("netfilter.ip.local_out", "daddr"), is_exact=False),
    provider("udp 50000", ("udp:::send", "args[4]->udp_sport"), (SENT, PORT), is_exact=False),
    provider("tcp 50000", ("tcp:::send", "args[4]->tcp_sport"), (SENT, PORT), is_exact=False),
    provider("udp 50000", ("mib:::udpOutDatagrams", "execname"), (SENT, "comm"), is_exact=False),
    provider("reads 200000", ("fbt::vfs_read:entry", "arg2"), ("fentry:vfs_read", "args.count"),
             ('kernel.function("vfs_read")', "$count"), is_exact=False, needs_kprobes=True),
    provider("reads 200000", ("rawfbt::vfs_read:entry", "arg2"), ("kprobe:vfs_read", "arg2"),
             is_exact=False, needs_kprobes=True),
    provider("switches 30000", ("lockstat:::adaptive-acquire", "execname"),
             ("fexit:mutex_lock", "comm"), is_exact=False, needs_kprobes=True),
]
