"""What each of SystemTap's examples must print, given a workload of stap_loads.py.

A row is a regular expression, matched against the output with one blank between words. <pid> is
the workload's process. An example that is not here has no workload, and fails.
"""

from dataclasses import dataclass


@dataclass
class Example:
    load: str
    rows: tuple[str, ...]
    words: str  # more of the command line
    waits: bool  # its rows come from a timer
    procfs: str  # a file of the script's to read, which counts as output
    typed: str


def on(load: str, *rows: str, words: str = "", waits: bool = False, procfs: str = "",
       typed: str = "") -> Example:
    return Example(load, rows, words, waits, procfs, typed)


def timed(load: str, *rows: str, words: str = "") -> Example:
    return on(load, *rows, words=words, waits=True)


def targeted(load: str, *rows: str, words: str = "") -> Example:
    return on(load, *rows, words=f"-x <pid> {words}")


def command(words: str, *rows: str) -> Example:
    return on("idle", *rows, words=words)


def metrics(load: str, *rows: str) -> Example:
    return on(load, *rows, procfs="__prometheus")


N = r"[1-9]\d*"
BAR = rf"^\d+ \|@+ {N}$"
DATE = r"\w{3} \w{3} \d+ \d\d:\d\d:\d\d \d{4}"
FRAME = r"\+0x[0-9a-f]+"
LOOPBACK = r"127\.0\.0\.1"
CHECK = "'process(\"subject\").function(\"check\")'"
WORK = "'process(\"subject\").function(\"work\")'"
RTNL = "--map lock_kernel=rtnl_lock --map unlock_kernel=rtnl_unlock"
SID_LOADER = "<sid>/libc6/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path /usr/lib64"

EXPECTED = {
    # apps
    "php-trace": command("-c 'php -n -f hello.php'", r"^compile_file .*hello\.php$",
                         r"^Probe request__shutdown\nfile .*hello\.php$"),
    # general
    "alias_suffixes": on("files", rf"^intervals for open -- min:\d+us avg:{N}us .* count:2 ", BAR),
    "also_ran": metrics("processes", r'^usage_count\{path="/bin/sh"\} 3$'),
    "ansi_colors": on("idle", r"^37,1 \|( Bold){8}$"),
    "ansi_colors2": on("idle", r"^37,7 \|( Colors){8}$"),
    "callgraph": command(f"{CHECK} -c subject", r"^0 subject\(\d+\):->check$",
                         rf"^{N} subject\(\d+\):<-check$"),
    "eventcount": on("calls", r"^load\(<pid>\) 300 \([\d.]+\) syscall\.chdir$", "^Sorting by tid$",
                     words="syscall.chdir -G period=1 -G cumulative=1", typed="j", waits=True),
    "func_time_stats": on("calls", r"^intervals min:\d+us .* count:300 ", BAR,
                          words="syscall.chdir"),
    "grapher": on("keys", r"^cpu \d{13} \d+$", r"^kbd \d{13} 105\n0x69$", r"^pty \d{13} z$"),
    "graphs": timed("spin", r"^plot '-' title \"ioblock\" with lines, '-' title \"cpu\"",
                    r"^([1-9]\d|100)$"),
    "helloworld": on("idle", "^hello world$"),
    "key": timed("keys", r"(^play click\.wav\n){3}", words="-g"),
    "measureinterval": on("sleeps", r"^id=load\n5$", words="'gettimeofday_us()' 'tid()' @count "
                          "syscall.nanosleep syscall.nanosleep.return 'execname()'"),
    "para-callgraph-verbose": command(f"{CHECK} {WORK} -c subject", "->check round=3$",
                                      "<-check return=0x2$"),
    "para-callgraph": command(f"{CHECK} {WORK} -c subject", "->check round=0x3$",
                              "<-check return=0x2$"),
    "regex": on("files", r'^opened "/no/such\.tar\.gz"$', words="'tar.gz'"),
    "sizeof": command("list_head", "^type list_head byte-size: 16$"),
    "sizeof_interactive": on("idle", "^type list_head in kernel byte-size: 16$", words="-g",
                             typed="list_head kernel\n", waits=True),
    "socket-events": targeted("tcp",
                              r"^Socket \d+ connect, wait \d+ us, send 1000 bytes in \d+ us$",
                              r"recv 10 bytes in \d+ us", r"^Socket \d+ close$"),
    "stopwatches": targeted("sleeps", rf"^wall clock in user-space {N}us$",
                            r"^wall clock in kernel-space \d{6,}us$"),
    "varwatch": on("files", r'^load\[<pid>\] kernel\.function\("vfs_write"\) \$count\$:\n65536$',
                   words="'kernel.function(\"vfs_write\")' '$count$'"),
    "watchdog": timed("long_sleep", "^pstack <pid>$",
                      words="-g syscall.nanosleep syscall.nanosleep.return 300"),
    "whythefail": command("'process(\"subject\")' check '$return < 0' -c subject",
                          r"^subject\[\d+\] .*stap_subject\.c:\d+ \$\$vars: round=0x3 ",
                          "^exit-hit count: 4$", "^exit-miss count: 16$"),
    # interrupt
    "interrupts-by-dev": timed("interrupts", rf"^virtio\S+ : {N}$"),
    "scf": on("collapse", rf"^traces\[<pid>,.*\n0x\w+ : smp_call_function{FRAME}", rf"^\] = {N}$"),
    # io
    "deviceseeks": on("blocks", "^Device: loop0$", r"^1024 \|@+ 7$"),
    "disktop": timed("files", r"^0 <pid> \d+ load loop0 W \d{6,7}$"),
    "enospc": on("full_disk", r"ext4 \(7, 0\) - no space left .*\(uid: 0, load:<pid>\)$",
                 words="-g"),
    "inodewatch": on("files", r"(^load\(<pid>\) vfs_write 0x700000/<inode>\n){16}",
                     words="7 0 <inode>"),
    "inodewatch2": on("files", r"^load\(<pid>\) notify_change 0x700000/<inode> 100640 0$",
                      words="7 0 <inode>"),
    "io_submit": on("aio", rf"^{N}: 0x\w+ : schedule{FRAME}", rf"io_submit_one{FRAME}"),
    "ioblktime": on("blocks", rf"^loop0 R {N} 8 {N}$"),
    "iodevstats": on("files", "^load 7, 0 32 512 16384 16 1024 65536$"),
    "iostats": on("files", "^load 2 32 512 16384 16 1024 65536$"),
    "iotime": on("files", r'<pid> \(load\) access "/tmp/disk/data" read: 524288 write: 1048576$'),
    "iotop": timed("files", rf"^load \d+ {N}$"),
    "mbrwatch": on("blocks", r"^device loop0 sector 0 read, process load\[<pid>\]$",
                   rf"submit_bio\w*{FRAME}"),
    "slowvfs": on("files", r"^load\[<pid>\] \d+ /tmp/disk/data$", words="-G sloth=0"),
    "switchfile": timed("idle", r"(^log data\n){7}"),
    "traceaio": targeted("aio", r"io_submit\(.*, 1, 0x\w+\)$",
                         r"^iocb\[ 0\]=0x\w+, fd=\d+, opcode=0, offset=41943040, nbytes=4096, "),
    "traceio": timed("files", "^<pid> load r: 512 KiB w: 1024 KiB$"),
    "traceio2": on("files", r"(^load\(<pid>\) vfs_read 0x700000\n){32}", words="0x0700"),
    "traceio3": on("files", r"\A/tmp/disk/data\n\Z", words="disk/d"),
    # locks
    "bkl": on("rtnl", rf"(^{DATE} ?: waiting\(0\), holder: load\(<pid>\) \d+us\n){{5}}",
              words=f"{RTNL} 0"),
    "bkl_stats": on("rtnl", r"waiting statistics\n.*\n(.*\n)*load <pid> 5 \d+ \d+ \d+$",
                    r"holder statistics\n(.*\n)*load <pid> 5 \d+ \d+ \d+$", words=RTNL),
    # lwtools
    "accept2close-nd": on("tcp", rf"^{DATE} <pid> load \d+ \d+ ms$", BAR),
    "biolatency-nd": on("blocks", BAR),
    "bitesize-nd": on("blocks", r"^process name: load\n(.*\|.*\n)*4096 \|@+ 8$"),
    "execsnoop-nd": on("processes", rf"(^{DATE} 0 <pid> \d+ sh sh -c .?exit 3.?\n){{3}}"),
    "fslatency-nd": on("files", r"^FS call: vfs_read\(\)$", r"^FS call: vfs_write\(\)$", BAR),
    "fsslower-nd": on("slow_disk", r"^\d\d:\d\d:\d\d <pid> load vfs_write 1234 \d{3,}$"),
    "killsnoop-nd": on("signals", r"(^<pid> load 10 <pid> -?\d+\n){5}"),
    "opensnoop-nd": on("files", r"^0 <pid> load \d+ /tmp/disk/data$",
                       r"^0 <pid> load -2 /no/such\.tar\.gz$"),
    "rwtime-nd": on("files", r"read latency \(ns\):\n(.*\|.*\n)*.*\|@",
                    r"write latency \(ns\):\n(.*\|.*\n)*.*\|@", words="load"),
    "syscallbypid-nd": on("calls", "^<pid> load getppid 5000$"),
    # memory
    "cachestat": timed("files", rf"^{N} \d+ \d+\.\d\d%$"),
    "glibc-malloc": on("sid_libraries", r"^\d+: Created new arena$", rf"^Total sbrk: {N} bytes$",
                       words=f"-c '{SID_LOADER} /tmp/bin/subject'"),
    "hugepage_clear_delays": on("huge_pages", rf"^load\( ?<pid>\) count={N} sum\(us\)={N} "),
    "hugepage_collapse": on("collapse", r"load \(<pid>\) collapse_huge_page"),
    "hugepage_cow_delays": on("huge_pages", rf"^load\( ?<pid>\) count=1 sum\(us\)={N} "),
    "hw_watch_addr": on("dirty_ratio", r"^0x\w+ value is accessed$", rf"proc_dointvec\w*{FRAME}",
                        words="<&vm_dirty_ratio>"),
    "hw_watch_sym": on("dirty_ratio", "^vm_dirty_ratio value is accessed$",
                       rf"proc_dointvec\w*{FRAME}", words="vm_dirty_ratio"),
    "last_100_frees": command("-c subject",
                              rf"^free #{N}: subject\[\d+\], pointer 0x\w+:\n.*\nwork{FRAME}"),
    "mmfilepage": on("new_file", rf"^load <pid> {N} \d+ {N} {N}$"),
    "mmreclaim": on("reclaim", rf"^Totals 0 {N} {N} 0$"),
    "mmwriteback": on("writeback", rf"^load <pid> {N} {N} 0 0 0$"),
    "numa_faults": on("pages", r"^load <pid> \d+ [5-9]\d\d\b"),
    "overcommit": on("overcommit",
                     r"^overcommit blocked malloc, process load \(<pid>\), 268435456 "),
    "pfaults": on("pages", r"(^\d+:<pid>:\d+d:w:minor:\d+\n(.*\n)*?){500}"),
    "swapmonitor": timed("swap", rf"^{DATE} \w+ swap_write\w+ load <pid> {N}$"),
    "vm.tracepoints": timed("files", rf"^Process:load\nSlab_size:{N} Count:{N}$"),
    # network
    "connect_stat": on("tcp", rf"^{LOOPBACK}: load \(<pid>\),0,0 -> .* \(1\),0,0$",
                       words="127.0.0.1"),
    "dropwatch": timed("udp", rf"^{N} packets dropped at __udp4_lib_rcv{FRAME}.* reason: {N}$"),
    "net_xmit_json": on("udp", r'"__id": "lo",\s*"xmit_count": [1-9]', r'"xmit_latency": 12\b',
                        words="lo", procfs="data.json"),
    "netdev": on("devices", "^Registering netdev_name d0$", "^Unregistering netdev d0$",
                 "^Changing MTU on device d0 from 1500 to 1400$",
                 "^Changing MAC address on device d0 from .* to 02:00:00:00:00:07$"),
    "netfilter_summary": on("udp", rf"^{LOOPBACK} --> {LOOPBACK} : 12 packets, \d{{4}} total"),
    "netfilter_summary_json": on("udp", rf'"__id": " ?{LOOPBACK} --> {LOOPBACK}",\s*"packets": 12,',
                                 procfs="data.json"),
    "nettop": on("udp", r"^<pid> 0 lo 12 12 1 1 load$"),
    "nfsd-recent": on("nfs", rf"^{DATE} {LOOPBACK}:\d+ nfsd\S+$"),
    "nfsd-trace": on("nfs", rf"^{DATE} \w+ {LOOPBACK}:\d+ nfsd\S*remove .*/<pid>/victim$"),
    "nfsd_unlink": on("nfs", rf"^address {LOOPBACK} unlinks victim"),
    "nfsdtop": timed("nfs", "^removes : 1$", rf"^{LOOPBACK}:\d+ 1 8192$"),
    "packet_contents": on("udp", r"^Length: 128\nHex: \w*(7a){100}\nASCII: .*z{50}"),
    "sk_stream_wait_memory": on("full_socket", r"^\d+: load\(<pid>\) blocked on full send buffer$",
                                r"^\d+: load\(<pid>\) recovered from full send buffer$"),
    "stp_dump": on("bridge", "STP Protocol ID 0, Version ID 0, .* bridge-id 02:00:00:00:00:0",
                   "Max-Age 20s, Hello-time 2s, Forward-delay 15s$"),
    "tcp_connections": on("tcp", f"^0 load <pid> 7777 {LOOPBACK}$"),
    "tcp_retransmission": on("retransmission", rf"^{LOOPBACK}:\d+ => {LOOPBACK}:7777 "
                             r"STATE:TCP_ESTABLISHED RTO:\d{3} (-> \d+ )?\(ms\)$"),
    "tcp_trace": on("tcp", rf"^{LOOPBACK}:\d+ {LOOPBACK}:7777 ESTABLISHED ",
                    words="'127.0.0.1:*-127.0.0.1:*'"),
    "tcpdumplike": on("tcp", rf"^{LOOPBACK} {LOOPBACK} \d+ 7777 0 0 0 0 1 0$",
                      rf"^{LOOPBACK} {LOOPBACK} \d+ 7777 0 1 1 0 0 0$"),
    "tcpipstat": on("tcp", "^Bytes Sent = 4000\nMessages sent = 4$", rf"^OutSegs = {N}$"),
    "who_sent_it": on("udp", rf"\A(load\[<pid>\] sent packet to {LOOPBACK}:7778\n){{6}}\Z",
                      words="-G the_dport=7778"),
    # process
    "auditbt": on("audit", r"^load\[<pid>\] audit\(.*hello", rf"^0x\w+ : \w*send{FRAME}"),
    "chng_cpu": on("hops", r"^thread <pid> \(load\) context switched on cpu1 state: 0$",
                   rf"schedule{FRAME}", words="load"),
    "cycle_thief": targeted("hops", rf"^task <pid> migrated: {N}$", BAR),
    "errsnoop": timed("calls", rf'^{N} 2/ENOENT chdir load <pid> "/no/such"$', words="1 10"),
    "forktracker": on("processes", r"load \(<pid>:<pid>\) created (\d+):\1$",
                      r"load \(\d+\) is exec'ing \"/bin/sh\"$"),
    "futexes": on("futexes", r"^load\[<pid>\] lock 0x\w+ contended 3 times, \d{5,} avg us$"),
    "futexes2": on("futexes", r"^load\[<pid>\] lock INODE:\S+ contended 3 times, \d{5,} avg us$"),
    "ltrace": command("-c subject", r"^pthread_mutex_init \(0x\w+, 0, .*=0$"),
    "migrate": on("hops", r"^thread <pid> \(load\) is migrating from 0 to 1$", words="load"),
    "mutex-contention": command("-c subject", rf"^mutex 0x\w+ \(.*subject.*\) contended {N} times, "
                                rf".* init at\n.*\nmain{FRAME}"),
    "proc_snoop": on("processes", r"^\d+ <pid> <pid> load create p:(\d+) t:\1 n:load$",
                     ' load exec "/bin/sh"$', " sh exec success$", " sh exit 768$",
                     r" load remove p:\d+ t:\d+ n:sh$"),
    "procmod_watcher": on("modules", r'EXEC: \( ?\d+\) sh: file "\S+/modprobe"',
                          r"LOAD: \( ?\d+\) modprobe: module dummy with args \"numdummies",
                          r'UNLD: \( ?\d+\) rmmod: module "dummy" with flags'),
    "proctop": timed("spin", rf"^<pid> load \w+ {N} {N} {N} {N} \d+$"),
    "pstrace_exec": on("processes", r"^process traceback:\nload\(\d+\) load\(<pid>\) ",
                       words="/bin/sh"),
    "pstree": targeted("processes", r"^PID<pid>_1 -> PID(\d+)_1\n(.*\n)*PID\1_1 -> PID\1_2 ",
                       r'label="\(\d+\) /bin/sh" tooltip="sh -c .*exit 3'),
    "rlimit_nofile": on("descriptors", r"load\(<pid>\) open: 16 - max: 16 Hit: EMFILE$"),
    "sched-latency": timed("sleeps", r"^pid:<pid> prio:120\n(.*\|.*\n)*.*\|@"),
    "schedtimes": targeted("sleeps", rf"^load: <pid> {N} \d{{6,}} \d+ \d+ \d{{6,}}$"),
    "semop-watch": on("semaphores", r"^Thread <pid> took \d+us to operate on set \d+ sems 2 1$"),
    "sig_by_pid": on("signals", "^<pid> load <pid> load SIGUSR1 5$"),
    "sig_by_proc": on("signals", "^load load SIGUSR1 5$"),
    "sigkill": on("signals", r"^SIGKILL was sent to load \(pid:\d+\) by load uid:0$"),
    "sigmon": targeted("signals", "(^<pid> load <pid> load 10 SIGUSR1\n){5}", words="SIGUSR1"),
    "sleepingBeauties": on("completion", rf"^thread \d+ \(.*\) impatient after {N} ms\n0x\w+ : "
                           rf"wait_for_completion{FRAME}",
                           rf"^thread \d+ \(.*\) bored for {N} ms$"),
    "sleeptime": on("sleeps", r"(^\d+ <pid> \(load\) nanosleep: \d{5,}\n(.*\n)*?){5}"),
    "spawn_seeker": on("processes", r"^load\( ?<pid>\) 3 \( ?\d+%\)$"),
    "strace": targeted("files", rf'^{DATE}\.\d{{6}} open\("/no/such\.tar\.gz", O_RDONLY.*\) = '
                       r"-2 \(ENOENT\) <\d\.\d{6}>$", r" lseek\(\d+, 0, SEEK_SET\) = 0 ",
                       words="-G elapsed_time=1"),
    "syscalls_by_pid": on("calls", r"^53\d\d <pid>$"),
    "syscalls_by_proc": on("calls", r"^53\d\d load$"),
    "thread-business": timed("calls", rf"^load <pid> {N} .*(chdir chdir|getppid getppid)"),
    "wait4time": on("processes", rf"(^\d+ <pid> \(load\) wait4: {N} {N}\n(.*\n)*?){{3}}"),
    # profiling
    "container_check": targeted("capabilities", "^load: cap_sys_chroot$",
                                "^load, chdir = ENOENT: 1$"),
    "errno": metrics("calls", "^<pid> chdir load ENOENT 300$",
                     r'^syscall_error_count\{pid="<pid>",errno="-2",name="chdir"\} 300$'),
    "fileline-profile": on("spin_in_program", rf"^u:\S*stap_subject\.c:\d+ {N}$"),
    "fntimes": on("slow_call", r"^function \w*nanosleep well over maximum time \(\d{7} vs \d+\)",
                  words="syscall.nanosleep"),
    "functioncallcount": on("files", "^vfs_fsync_range 1$", words="'vfs_f*'"),
    "graphcall": command("subject check -c subject", rf"^call \d{{13}} check{FRAME}\nwork{FRAME}"),
    "ioctl_handler": on("files", rf"^load 1\next4_ioctl{FRAME}/\w+ \[ext4\] 1$"),
    "linetimes": command("'process(\"subject\")' check -c subject", "check call count: 20$",
                         r'^process\(.*\)\.statement\("check@.*:\d+"\) \d+ \d+$'),
    "periodic": on("spin", rf"^(work_q|kernel|process) [a-z_]\S+ {N} \d+ {N}$"),
    "pf2": timed("spin", rf"^--- {N} samples recorded:$", rf"^\w*chacha\w* {N}$"),
    "pf3": timed("spin", rf"^k:kernel:\w*chacha\w* {N}$"),
    "pf4": targeted("spin", rf"^{N} hits on cpu \d\n(.+\n)*vfs_read{FRAME}"),
    "sched_switch": on("sleeps", r"^load \d \d+ <pid>: ?\d+:S ==> ", r" \+ <pid>: ?\d+:\w? load$",
                       words="name load"),
    "syscallerrorsbypid": metrics("calls", r'^syscall_error_count\{pid="load\[<pid>\]",'
                                  r'syscall="chdir",error="ENOENT"\} 300$'),
    "syscalllatency": metrics("sleeps",
                              rf'^syscall_time\{{pid="<pid>",syscall="nanosleep"\}} \d+\.{N}$'),
    "syscallsbypid": metrics("calls",
                             r'^syscall_count\{pid="load\[<pid>\]",name="getppid"\} 5000$'),
    "syscallsrw": metrics("files", r'^count\{syscall="ksys_read"\} \d{2,}$',
                          r'^count\{syscall="ksys_write"\} \d{2,}$'),
    "thread-times": on("spin", rf"^load <pid> \d+\.\d\d% {N}\.\d\d%$"),
    "timeout": timed("sleeps", r"^<pid> \| 0 3 0 0 0 5 0\| load$"),
    "topsys": timed("calls", r"^getppid \d{3,4}$"),
    "ucalls": targeted("calls", r"^syscall\.getppid 5000 \d+$", words="syscalls latency"),
    # stapgames
    "2048": timed("keys", r"^.*Score: \d+$", words="-DMAXACTION=10000"),
    "lifegame": timed("idle", "o{100}"),
    # virtualization
    "kvm_service_time": on("virtual_machine", rf"^(0x\w{{3}}|\d+): (9|1\d) {N} \d+ \d+ {N}$"),
}
