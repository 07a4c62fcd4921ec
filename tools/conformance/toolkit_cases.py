"""For each script of the DTraceToolkit: its workload, and what it must print of that.

The workloads are in samples/. The expectations are model-written, from the workloads' counts and
the scripts' formats. Counts are exact; times and samples have room for a busy host.
In a pattern a space stands for any white space, and PID for the workload's.
"""

import re
from dataclasses import dataclass
from typing import Literal, Sequence, Union

DISK = "/tmp/disk"
MEGABYTE = 1 << 20
MANY = 10**12
HISTOGRAM = r"\s*value -+ Distribution -+ count\s*\n"
DATE = r"\d{4} \w{3} \d+ \d\d:\d\d:\d\d"


@dataclass
class Total:
    """The numbers that a pattern's group matches add up to something within bounds."""
    pattern: str
    least: int
    most: int = 0


Expectation = Union[str, Total]


@dataclass
class Case:
    # "reports" when it is interrupted after the workload, "streams" until it is, or "ends" itself.
    mode: Literal["reports", "streams", "ends"]
    load: str
    expected: Sequence[Expectation]
    args: str = ""  # with {pid}, the workload starts first
    seconds: int = 0

    def unmet(self, output: str, pid: int) -> str:
        def find(pattern: str) -> list[str]:
            regex = pattern.replace(" ", r"\s+").replace("PID", rf"\b{pid}\b")
            return re.findall(regex, output, re.M)

        for want in self.expected:
            if isinstance(want, str) and not find(want):
                return f"nothing like {want!r}"
            if isinstance(want, Total):
                total = sum(map(int, find(want.pattern)))
                if not want.least <= total <= (want.most or want.least):
                    return f"{total} is not {want}"
        return ""


def reports(load: str, *expected: Expectation, args: str = "", seconds: int = 90) -> Case:
    return Case("reports", load, expected, args, seconds)


def streams(load: str, *expected: Expectation, args: str = "", seconds: int = 30) -> Case:
    return Case("streams", load, expected, args, seconds)


def ends(*expected: Expectation, load: str = "", args: str = "", seconds: int = 120) -> Case:
    return Case("ends", load, expected, args, seconds)


def column(index: int, least: int, most: int = 0, start: str = r"^\s*") -> Total:
    """Of rows that are all numbers."""
    return Total(start + r"[\d.]+[^\S\n]+" * index + r"(\d+)\b", least, most)


def bucket(heading: str, value: str, least: int, most: int = 0) -> Total:
    """The rows with that value, of the first histogram under a heading."""
    rows = r"(?:[^\S\n]*[<>=]*[^\S\n]*-?\d+[^\S\n]\|.*\n)"
    return Total(rf"{heading}{HISTOGRAM}{rows}*?\s*(?:{value}) \|@* (\d+)", least, most)


def filled(heading: str, value: str = r"\d+") -> str:
    """A histogram under a heading, in which a row with that value has a bar."""
    return rf"{heading}{HISTOGRAM}(?:.*\|.*\n)*?\s*(?:{value}) \|@"


LOAD_AVERAGE = r"load average: \d+\.\d\d, \d+\.\d\d, \d+\.\d\d"
AFTER_DATE = DATE + " "
DATA = f"{DISK}/data"
MEMORY = r"[1-9]\d{5,6}"  # in KiB, of a guest with 2 GiB

SYSTEM = {
    "Apps/httpdstat.d": streams("httpd web", column(0, 4, start=AFTER_DATE),
                                column(1, 4, start=AFTER_DATE)),
    "Apps/nfswizard.d": reports("sample disk", r"NFS I/O events: [1-9]"),
    "Apps/shellsnoop": streams("sh -c 'echo typed; /bin/echo shown; true'",
                               r"PID \d+ sh W typed", r"PID echo W shown"),
    "Apps/weblatency.d": reports("mozilla-bin web", r"NUM www.example.org 4$",
                                 Total(r"AVGTIME\(ms\) www.example.org (\d+)", 50, 2000)),
    "Cpu/cputypes.d": ends(r"^ 0 0 0 0 [1-9]\d{2,3} x86_64 yes", r"^ 1 \d 0 0 [1-9]\d+ x86_64 yes"),
    "Cpu/cpuwalk.d": reports("sample spin", filled("PID CMD: sample", "0|1")),
    "Cpu/dispqlen.d": reports("sample crowd", filled("CPU [01]", "[1-5]")),
    "Cpu/intbycpu.d": reports("sample interrupts", Total(r"^[01] (\d+)$", 100, 20000)),
    "Cpu/intoncpu.d": reports("sample interrupts", filled(r"virtio\d\S*", r"\d{3,7}")),
    "Cpu/inttimes.d": reports("sample interrupts", Total(r"virtio\d\S* (\d+)$", 10**4, 10**10)),
    "Cpu/loads.d": ends(f"{DATE}, {LOAD_AVERAGE}"),
    # It takes 1,000 samples a second for granted, of which an emulated guest may miss most.
    "Cpu/runocc.d": streams("sample crowd", r"^ [01] ([5-9]|\d\d|10\d)$"),
    "Cpu/xcallsbypid.d": reports("sample barriers", Total(r"PID sample (\d+)", 5, 10**6)),
    "Disk/bitesize.d": reports("sample disk", filled(r"PID sample disk\S*", r"\d{4,7}")),
    "Disk/diskhits": reports("sample disk", Total(r"Total RW: (\d+) KB", 2048),
                             filled(r"Location \(KB\),", "0"), args=DATA),
    "Disk/hotspot.d": reports("sample disk", filled("Disk: loop0 Major,Minor: 7,0", "0")),
    "Disk/iofile.d": reports("sample disk", Total(rf"PID sample (\d+) {DATA}", 10, 10**7)),
    "Disk/iofileb.d": reports("sample disk", Total(rf"PID sample (\d+) {DATA}", 2048)),
    "Disk/iopending": streams("sample disk", Total(r"disk_r: (\d+) KB", 1024, 1200),
                              Total(r"disk_w: (\d+) KB", 1024, 1200), r"0 \|@", args="1"),
    "Disk/seeksize.d": reports("sample disk", filled(r"PID sample disk\S*")),
    "FS/rfileio.d": streams("sample disk", f"{DATA} logical {MEGABYTE}",
                            f"{DATA} physical {MEGABYTE}"),
    "FS/rfsio.d": streams("sample disk", f"{DISK} logical {MEGABYTE}",
                          Total(rf"{DISK} physical (\d{{7}})", MEGABYTE, MEGABYTE + 65536)),
    "Kernel/cpudists": streams("sample spin", filled("sample", r"\d{6,9}"), filled("IDLE"),
                               args="-a 1"),
    "Kernel/cputimes": streams("sample spin", Total(r"sample (\d+)", 2 * 10**8, 10**10),
                               r"IDLE \d{7}", args="-a 1"),
    "Kernel/cswstat.d": streams("sample naps", column(0, 400, 10**5, AFTER_DATE),
                                column(1, 1, 10**7, AFTER_DATE)),
    "Kernel/modcalls.d": reports("sample disk", Total(r"vmlinux (\d+)", 1000, MANY),
                                 Total(r"ext4 (\d+)", 10, MANY)),
    "Kernel/priclass.d": reports("sample spin", bucket("TS", "120", 10, 10**6)),
    "Kernel/pridist.d": reports("sample spin", bucket(r"CMD: sample P.D: PID", "120", 10, 5000)),
    "Locks/lockbydist.d": reports("sample contend", filled("sample", r"\d{4,10}")),
    "Locks/lockbyproc.d": reports("sample contend", Total(r"sample (\d+)", 10**5, MANY)),
    "Mem/minfbypid.d": reports("sample faults", Total(r"PID sample (\d+)", 2000, 2300)),
    "Mem/minfbyproc.d": reports("sample faults", Total(r"sample (\d+)", 2000, 2300)),
    "Mem/pgpginbypid.d": reports("sample disk", Total(r"PID sample (\d+)", 256, 300)),
    "Mem/pgpginbyproc.d": reports("sample disk", Total(r"sample (\d+)", 256, 300)),
    "Mem/vmbypid.d": reports("sample faults", Total(r"sample PID as_fault (\d+)", 2000, 2300)),
    "Mem/vmstat-p.d": streams("sample faults disk", f"^ {MEMORY} {MEMORY} ",
                              column(3, 8000, 10**5), column(11, 1024, 10**4)),
    "Mem/vmstat.d": streams("sample faults calls naps", f"^ 0 {MEMORY} {MEMORY} ",
                            column(4, 8000, 10**5), column(10, 1200, 10**5),
                            column(11, 400, 10**5)),
    "Mem/xvmstat": streams("sample faults disk", r"^ 0 \d{3,4} \d{3,4} ", column(5, 2000, 25000),
                           column(15, 256, 2500), args="1"),
    "Misc/guess.d": streams("", r"Higher|Lower|Correct", seconds=5),
    "Misc/woof.d": streams("sample programs", r"played \S+bark.au"),
    "Misc/wpm.d": ends(Total(r"Characters typed : (\d+)", 200, 320),
                       Total(r"Words per minute : (\d+)", 40, 64), filled(r"\(letters\),", "4"),
                       load="sample typing", args="sample"),
    "Net/icmpstat.d": streams("ping -c 3 -i 0.2 127.0.0.1", Total(r"icmpInEchos (\d+)", 3),
                              Total(r"icmpOutMsgs (\d+)", 6)),
    "Net/tcpstat.d": streams("sample tcp", column(0, 100000), column(2, 100000)),
    "Net/udpstat.d": streams("sample udp", column(0, 50), column(2, 50)),
    "Proc/crash.d": streams("sample crash", "Type: SIGSEGV Program: sample Args: sample crash",
                            f"CWD: {DISK}", r"sample`crash", r"Ansestors, PID sample crash",
                            r"Stack: [1-9]\d{4,6} bytes"),
    "Proc/creatbyproc.d": streams("sample files", "creat:entry sample made"),
    "Proc/dappprof": ends(r"^leaf 5$", r"^main 1$", r"ELAPSED[\s\S]*^main \d{4,}",
                          args="-ce sample few"),
    "Proc/dapptrace": ends(r"-> leaf\(0x40,.* <- leaf", r"-> leaf\(0x44,", args="sample few"),
    "Proc/fddist": reports("sample files", bucket("EXEC: sample P.D: PID", "7", 200)),
    "Proc/filebyproc.d": streams("sample files", "sample made", "sample absent"),
    "Proc/kill.d": streams("sample signals", "PID sample 10 PID 0"),
    "Proc/lastwords": ends(r"PID sample openat fffffff\w+ 2", load="sample files", args="sample"),
    "Proc/mmapfiles.d": reports("sample files", f"^ 3 sample {DISK}/made"),
    "Proc/newproc.d": streams("sample programs", "exec-success true one two"),
    "Proc/pathopens.d": reports("sample files", f"^ 10 {DISK}/made", r"\A(?![\s\S]*absent)"),
    "Proc/pfilestat": streams("sample reading", rf"read 7 \d+% {DATA}", r"sleep\S* 0 [1-9]\d%",
                              rf"read 7 \d{{2,3}} {DATA}", args="{pid}"),
    "Proc/pidpersec.d": streams("sample programs", column(1, 6, start=AFTER_DATE),
                                DATE + r" [1-9]\d+ "),
    "Proc/readbytes.d": reports("sample files", Total(r"sample (\d+)", 50000, 55000)),
    "Proc/readdist.d": reports("sample files", bucket("sample", "256", 100)),
    "Proc/rwbbypid.d": reports("sample files", "PID sample W 100000",
                               Total(r"PID sample R (\d+)", 50000, 55000)),
    # It adds up the descriptors.
    "Proc/rwbypid.d": reports("sample files", "PID sample W 700",
                              Total(r"PID sample R (\d+)", 700, 730)),
    "Proc/rwbytype.d": reports("sample files", "PID sample reg W 100000",
                               Total(r"PID sample reg R (\d+)", 50000, 55000)),
    "Proc/sampleproc": reports("sample spin", Total(r"PID sample (\d+)(?=[\s\S]*PERCENT)", 3, 500),
                               r"PERCENT[\s\S]*PID sample [1-5]?\d$"),
    "Proc/shortlived.d": reports("sample children", Total(r"sample (\d+) ms", 1400, 2500)),
    "Proc/sigdist.d": reports("sample signals", "sample sample 10 3$"),
    "Proc/sysbypid.d": reports("sample files", "sample PID writech 100000",
                               "sample PID syswrite 100$"),
    "Proc/syscallbypid.d": reports("sample calls", "PID sample getppid 1000$"),
    "Proc/syscallbyproc.d": reports("sample calls", Total(r"sample (\d+)", 1000, 1100)),
    "Proc/threaded.d": streams("sample crowd", filled("PID CMD: sample", r"(?:>= )?\d+")),
    "Proc/topsysproc": streams("sample calls", LOAD_AVERAGE, Total(r"sample (\d+)", 1000, 1100),
                               args="1"),
    "Proc/writebytes.d": reports("sample files", "sample 100000$"),
    "Proc/writedist.d": reports("sample files", bucket("sample", "512", 100)),
    "System/sar-c.d": streams("sample files programs", column(2, 100, 300, AFTER_DATE),
                              column(3, 6, start=AFTER_DATE), column(4, 6, start=AFTER_DATE),
                              column(6, 100000, 120000, AFTER_DATE)),
    "System/syscallbysysc.d": reports("sample calls", "getppid 1000$"),
    "System/topsyscall": streams("sample calls", LOAD_AVERAGE, Total(r"getppid (\d+)", 1000)),
    "System/uname-a.d": ends(r"^Linux guest 6\.\d+\S+ #1 SMP .* x86_64 x86_64 x86_64"),
    "User/setuids.d": streams("sample become", r"^ 0 1234 \d+ PID python3 sample become"),
    "dexplorer": ends("100% Done", load="sample reading", args="-y -i 1 -d /tmp", seconds=300),
    "dtruss": ends(r'^openat\("made\S*", 0x0, \w+\) = \d', r'^openat\("absent.* = -\d Err#2',
                   r'^write\(0x7, .*, 0x3E8\) = 1000 0', args="sample files"),
    "dvmstat": ends(column(2, 8000, 9200), column(10, 1000, 1100), args="sample faults calls"),
    "errinfo": reports("sample files", r"sample openat 2 [1-9]", args="-c"),
    "execsnoop": streams("sample programs", r"global 0 \d+ PID true one two", args="-Z"),
    "hotkernel": reports("sample entropy", r"vmlinux`chacha\w+ \d+ \d\d\.\d%"),
    "hotuser": ends(r"sample`burn \d+ [5-9]\d\.\d%|sample`burn \d+ 100", args="-c 'sample spin'"),
    "iopattern": streams("sample disk", column(6, 1024, 1200), column(7, 1024, 1200)),
    "iosnoop": streams("sample disk", Total(rf"0 PID R \d+ (\d+) sample {DATA}", MEGABYTE),
                       Total(rf"0 PID W \d+ (\d+) sample {DATA}", MEGABYTE)),
    "iotop": streams("sample disk",
                     Total(r"0 PID \d+ sample loop0 7 0 R (\d+)", MEGABYTE, MEGABYTE + 65536),
                     args="-C 1"),
    "opensnoop": streams("sample files", r"0 PID sample \d 0 made", r"PID sample -\d 2 absent",
                         args="-e"),
    "procsystime": ends("getppid 1000$", r"Elapsed[\s\S]*getppid \d{5,}", args="-a sample calls"),
    "rwsnoop": streams("sample files", Total(rf"0 PID sample W (\d+) {DISK}/made", 100000),
                       Total(rf"0 PID sample R (\d+) {DISK}/made", 50000), args="-n sample"),
    "rwtop": streams("sample files", Total(r"0 PID \d+ sample W (\d+)", 100000), args="-C 1"),
    "statsnoop": streams("sample files", "0 PID sample 0 made", args="-n sample"),
}


def interpreter(prefix: str, command: str, kind: str, scope: str = "") -> dict[str, Case]:
    """The scripts that each language has. `kind` is its word for a function."""
    file = command.split()[-1]
    inner, outer = scope + "inner", scope + "outer"
    steps = [("->", outer), *3 * [("->", inner), ("<-", inner)], ("<-", outer)]
    flow = "".join(rf"(?>[\s\S]*?{file}.*{arrow} \S*{name})" for arrow, name in steps)
    flow = rf"\A{flow}"
    counted = rf"{file} \w+ {inner} 3$"
    inclusive = rf"Inclusive[\s\S]*{file} \w+ {outer} (\d+)"
    target = f"-c '{command}'"
    cases = {
        "calldist": reports(command, filled(rf"{file}, \w+, {inner}", r"\d{5,7}")),
        "calltime": reports(command, counted, Total(inclusive, 300000, 10**7)),
        "cpudist": reports(command, filled(rf"{file}, \w+, {inner}", r"\d{1,6}")),
        "cputime": reports(command, counted, Total(inclusive, 10, 10**6)),
        "flow": streams(command, flow),
        "flowinfo": streams(command, flow, rf"PID\S* \d+ {file}:[34] {kind} -> {inner}"),
        "flowtime": streams(command, flow, rf"{file} \d+ <- {inner}"),
        "malloc": ends(filled(rf"{file}, (?:\w+, )?(?:{inner}|String::\*)[^\n]*", "524288"),
                       args=target),
        "syscalls": ends(counted, r"syscall \w*(?:select|sleep|poll|futex)\w* \d", args=target),
        "syscolors": ends(flow, r"syscall -> getp?pid", args=target),
        "who": reports(command, rf"PID 0 [1-9]\d* \S*{file}"),
        "subcalls" if kind == "sub" else "funccalls":
            reports(command, rf"{file} {inner.replace('::', ' ')} 3$"),
    }
    return {f"{prefix}_{name}.d": case for name, case in cases.items()}


RUBY = "ruby --disable-gems sample.rb"

CASES = {
    **SYSTEM,
    **interpreter("Perl/pl", "perl sample.pl", "sub"),
    **interpreter("Php/php", "php -n sample.php", "func"),
    **interpreter("Ruby/rb", RUBY, "method", "Object::"),
    # It has the file and the name in each other's columns.
    "Perl/pl_syscolors.d": ends(r"inner:3 sub -> sample.pl.*\n(?:.*syscall.*\n)*?.*-> getppid",
                                r"outer:4 sub <- sample.pl", args="-c 'perl sample.pl'"),
    "Ruby/rb_calls.d": reports(RUBY, "sample.rb method Object::inner 3$",
                               "sample.rb obj-new Thing 3$"),
    "Ruby/rb_lines.d": reports(RUBY, r"sample.rb:3 [1-9]"),
    "Ruby/rb_objcpu.d": reports(RUBY, filled("Thing")),
    "Ruby/rb_objnew.d": reports(RUBY, "sample.rb Thing 3$"),
    "Ruby/rb_stat.d": streams(RUBY, column(0, 1, start=AFTER_DATE),
                              column(1, 20, 10**5, AFTER_DATE), column(2, 3, 10**5, AFTER_DATE)),
}
