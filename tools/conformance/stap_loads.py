"""Workloads for SystemTap's examples. They change the whole system, so they are for a guest only.

Each is a generator: it prepares, yields, and then does a known amount of work in a process named
"load", which lives on until the example has ended. Calls that the C library no longer makes, such
as open and nanosleep, are made by number.
"""

import ctypes
import fcntl
import mmap
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Iterator

from common import ROOT, SONDE

LIBC = ctypes.CDLL(None)
DISK = Path("/tmp/disk")
DATA = DISK / "data"
ADDRESS = ("127.0.0.1", 7777)
HUGE = 2 << 20
CALLS = dict(open=2, select=23, nanosleep=35, semget=64, semop=65, futex=202, io_setup=206,
             io_submit=209)
Steps = Iterator[None]


def shell(command: str) -> None:
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)


def call(name: str, *args: object) -> int:
    words = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    return int(LIBC.syscall(CALLS[name], *words))


def address_of(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def prepare_guest() -> None:
    """Programs that the examples run are stand-ins that say how they were called."""
    assert os.environ["SONDE_GUEST"]
    shell(f"""mount -t tmpfs none /var/tmp && mkdir /tmp/bin {DISK}
        ln -s {SONDE} /tmp/bin/stap && cp subject /tmp/bin && modprobe -a loop ext4 crc32c_generic
        mount --bind "$(dirname $SID/../*/linux-image*/boot/config-$(uname -r))" /boot
        truncate -s 48M /tmp/image && losetup /dev/loop0 /tmp/image
        mkfs.ext4 -q -b 4096 /dev/loop0 && mount /dev/loop0 {DISK} && touch {DATA}
        echo mq-deadline >/sys/block/loop0/queue/scheduler
        printf '#!/bin/sh\\necho "${{0##*/}} $*" >>$CALLS\\n' >/tmp/bin/play
        chmod +x /tmp/bin/play""")
    os.environ.update(PATH="/run/guest:/tmp/bin:/usr/bin:/usr/sbin", USE_ZEND_DTRACE="1")


class Load:
    """The process of a workload. It stops itself before the work and after it."""

    def __init__(self, name: str) -> None:
        self.pid = os.fork()
        if self.pid == 0:
            self.live(name)
        self.wait()

    @staticmethod
    def live(name: str) -> None:
        try:
            LIBC.prctl(15, b"load")
            for _ in globals()[name]():
                os.kill(os.getpid(), signal.SIGSTOP)
            os.kill(os.getpid(), signal.SIGSTOP)
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def wait(self) -> None:
        if not os.WIFSTOPPED(os.waitpid(self.pid, os.WUNTRACED)[1]):
            raise ChildProcessError("it has ended")

    def run(self) -> None:
        os.kill(self.pid, signal.SIGCONT)
        self.wait()

    def fill(self, text: str) -> str:
        """Replaces <pid>, <inode>, <sid> and <&SYMBOL>."""
        if text.startswith("<&"):
            return "0x" + subprocess.check_output(["grep", "-w", text[2:-1], "/proc/kallsyms"],
                                                  text=True).split()[0]
        return (text.replace("<pid>", str(self.pid)).replace("<sid>", os.environ["SID"])
                .replace("<inode>", str(DATA.stat().st_ino)))

    def __enter__(self) -> "Load":
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


def idle() -> Steps:
    yield


def calls() -> Steps:
    yield
    for _ in range(5000):
        os.getppid()
    for _ in range(300):
        LIBC.chdir(b"/no/such")


def spin() -> Steps:
    yield
    with open("/dev/urandom", "rb", 0) as source:
        end = time.monotonic() + 2
        while time.monotonic() < end:
            source.read(1 << 16)


def spin_in_program() -> Steps:
    yield
    subprocess.run(["subject", "spin"])


def sleeps() -> Steps:
    yield
    pause = struct.pack("qq", 0, 20_000_000)
    for _ in range(5):
        call("nanosleep", pause, 0)
    for _ in range(3):
        call("select", 0, 0, 0, 0, ctypes.create_string_buffer(struct.pack("qq", 0, 1000)))


def long_sleep() -> Steps:
    """The example runs pstack by its full path."""
    shell("""mkdir -p /tmp/over && cp /tmp/bin/play /tmp/over/pstack
          mount -t overlay -o lowerdir=/tmp/over:/usr/bin none /usr/bin""")
    yield
    call("nanosleep", struct.pack("qq", 2, 0), 0)


def slow_call() -> Steps:
    yield
    for nanoseconds in [1000] * 110 + [2_000_000_000 - 1]:
        call("nanosleep", struct.pack("qq", *divmod(nanoseconds, 10**9)), 0)


def hops() -> Steps:
    yield
    for cpu in 0, 1, 0, 1:
        os.sched_setaffinity(0, {cpu})
        time.sleep(0.02)


def files() -> Steps:
    """It writes 1 MiB in 16 calls, and reads 512 KiB in 32."""
    yield
    fd = call("open", bytes(DATA), os.O_RDWR)
    for _ in range(16):
        os.write(fd, bytes(1 << 16))
    os.fsync(fd)
    os.lseek(fd, 0, os.SEEK_SET)
    for _ in range(32):
        os.read(fd, 1 << 14)
    os.fchmod(fd, 0o640)
    with suppress(OSError):
        fcntl.ioctl(fd, 0x80086601, bytes(8))  # FS_IOC_GETFLAGS
    os.close(fd)
    call("open", b"/no/such.tar.gz", os.O_RDONLY)


def new_file() -> Steps:
    yield
    with unnamed_file() as file:
        file.write(bytes(100 * 4096))


def unnamed_file() -> BinaryIO:
    return open(os.open(DISK, os.O_TMPFILE | os.O_RDWR), "wb", 0)


def blocks() -> Steps:
    """Eight reads of 4 KiB, a MiB apart."""
    fd, page = os.open("/dev/loop0", os.O_RDONLY | os.O_DIRECT), mmap.mmap(-1, 4096)
    yield
    for i in range(8):
        os.preadv(fd, [page], i << 20)


def full_disk() -> Steps:
    yield
    with unnamed_file() as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, 1 << 30)


def writeback() -> Steps:
    shell("echo 65536 >/proc/sys/vm/dirty_bytes")
    yield
    with unnamed_file() as file:
        for _ in range(64):
            file.write(bytes(1 << 16))
    shell("echo 20 >/proc/sys/vm/dirty_ratio")


def aio() -> Steps:
    """A buffered read of 4 KiB, which has to wait for the disk."""
    context, page = ctypes.c_ulong(), mmap.mmap(-1, 4096)
    call("io_setup", 1, ctypes.byref(context))
    fd = os.open("/dev/loop0", os.O_RDONLY)
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
    os.sched_setaffinity(0, {0})
    request = ctypes.create_string_buffer(
        struct.pack("QIIHhIQQqQII", 0, 0, 0, 0, 0, fd, address_of(page), 4096, 40 << 20, 0, 0, 0))
    yield
    call("io_submit", context.value, 1, struct.pack("Q", ctypes.addressof(request)))


def slow_disk() -> Steps:
    """A write that waits for a frozen file system."""
    fd = os.open(DATA, os.O_WRONLY)
    yield
    shell(f"fsfreeze -f {DISK}; (sleep 1; fsfreeze -u {DISK}) &")
    os.write(fd, bytes(1234))


def completion() -> Steps:
    """Taking a CPU off line and on again waits for completions."""
    yield
    shell("for i in 1 2 3; do echo 0 >/sys/devices/system/cpu/cpu1/online;"
          "echo 1 >/sys/devices/system/cpu/cpu1/online; done")


def processes() -> Steps:
    yield
    for _ in range(3):
        child = os.fork()
        if child == 0:
            os.execv("/bin/sh", ["sh", "-c", "exit 3"])
        os.waitpid(child, 0)


def modules() -> Steps:
    shell("modprobe -r dummy")
    yield
    shell("modprobe dummy numdummies=0; rmmod dummy")


def signals() -> Steps:
    signal.signal(signal.SIGUSR1, lambda *_: None)
    yield
    for _ in range(5):
        os.kill(os.getpid(), signal.SIGUSR1)
    child = os.fork()
    if child == 0:
        signal.pause()
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


def futexes() -> Steps:
    """Three waits on a shared word, which time out."""
    word = mmap.mmap(-1, 4096)
    yield
    for _ in range(3):
        call("futex", address_of(word), 0, 0, struct.pack("qq", 0, 20_000_000))


def semaphores() -> Steps:
    number = call("semget", 0, 3, 0o600)
    yield
    call("semop", number, struct.pack("HhhHhh", 2, 1, 0, 1, 1, 0), 2)


def descriptors() -> Steps:
    resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
    yield
    with suppress(OSError):
        while True:
            os.open("/dev/null", os.O_RDONLY)
    time.sleep(0.1)


def capabilities() -> Steps:
    yield
    LIBC.chroot(b"/")
    LIBC.chdir(b"/no/such")


def audit() -> Steps:
    def send(kind: int, payload: bytes) -> None:
        link.send(struct.pack("IHHII", 16 + len(payload), kind, 1, 0, 0) + payload)

    link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 9)
    send(1001, struct.pack("II32x", 1, 1))  # AUDIT_SET: enable it
    yield
    send(1005, b"hello\0")  # AUDIT_USER
    send(1001, struct.pack("II32x", 1, 0))


def pages() -> Steps:
    """It writes to 500 new pages."""
    memory = mmap.mmap(-1, 500 * 4096, mmap.MAP_PRIVATE)
    yield
    for i in range(500):
        memory[i * 4096] = 1


def overcommit() -> Steps:
    yield
    with suppress(OSError):
        mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE)


def huge_pages() -> Steps:
    """It clears a huge page, and copies it after a fork."""
    shell("echo 4 >/proc/sys/vm/nr_hugepages")
    huge = mmap.mmap(-1, HUGE, mmap.MAP_PRIVATE | 0x40000)  # MAP_HUGETLB
    yield
    huge[0] = 1
    child = os.fork()
    if child == 0:
        signal.pause()
    huge[0] = 2
    os.kill(child, signal.SIGKILL)


def collapse() -> Steps:
    """Small pages become a huge one, which takes a call on every CPU."""
    small = mmap.mmap(-1, 2 * HUGE, mmap.MAP_PRIVATE)
    small.madvise(mmap.MADV_NOHUGEPAGE)
    small.write(bytes(2 * HUGE))
    yield
    small.madvise(mmap.MADV_HUGEPAGE)
    small.madvise(25, -address_of(small) % HUGE, HUGE)  # MADV_COLLAPSE


def reclaim() -> Steps:
    """A control group gives up pages of a file."""
    group = Path("/sys/fs/cgroup/load")
    shell(f"echo +memory >{group.parent}/cgroup.subtree_control; mkdir -p {group}")
    (group / "cgroup.procs").write_text("0")
    file = unnamed_file()
    file.write(bytes(4 << 20))
    os.fsync(file.fileno())
    yield
    (group / "memory.reclaim").write_text("1M")


def swap() -> Steps:
    shell("""modprobe brd rd_nr=1 rd_size=16384; mkswap -q /dev/ram0; swapon /dev/ram0""")
    memory = mmap.mmap(-1, 50 * 4096, mmap.MAP_PRIVATE)
    memory.write(b"x" * len(memory))
    yield
    memory.madvise(21)  # MADV_PAGEOUT
    memory.find(b"y", 0)
    shell("swapoff /dev/ram0")


def dirty_ratio() -> Steps:
    yield
    Path("/proc/sys/vm/dirty_ratio").read_text()


def interrupts() -> Steps:
    yield
    for _ in range(20):
        Path("/run/guest/run").read_text()


def rtnl() -> Steps:
    yield
    for _ in range(5):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp, suppress(OSError):
            fcntl.ioctl(udp, 0x8922, struct.pack("16si20x", b"lo", 65536))  # SIOCSIFMTU


def keys() -> Steps:
    """It presses the left, right and down arrows on a keyboard of its own, and writes to a pty."""
    shell("modprobe uinput")
    fd = os.open("/dev/uinput", os.O_WRONLY)
    fcntl.ioctl(fd, 0x40045564, 1)  # UI_SET_EVBIT
    for key in 105, 106, 108:
        fcntl.ioctl(fd, 0x40045565, key)  # UI_SET_KEYBIT
    os.write(fd, b"keys".ljust(1116, b"\0"))
    fcntl.ioctl(fd, 0x5501)  # UI_DEV_CREATE
    yield
    for key in 105, 106, 108:
        for kind, code, value in (1, key, 1), (0, 0, 0), (1, key, 0), (0, 0, 0):
            os.write(fd, struct.pack("16xHHi", kind, code, value))
        time.sleep(1)
    os.write(os.openpty()[1], b"z")


def virtual_machine() -> Steps:
    """A guest of one page, which halts ten times."""
    shell("modprobe kvm_amd || modprobe kvm_intel")
    machine = fcntl.ioctl(os.open("/dev/kvm", os.O_RDWR), 0xAE01, 0)  # KVM_CREATE_VM
    code = mmap.mmap(-1, 4096)
    code.write(b"\xf4" * 4096)
    fcntl.ioctl(machine, 0x4020AE46, struct.pack("IIQQQ", 0, 0, 0xFFFFF000, 4096, address_of(code)))
    cpu = fcntl.ioctl(machine, 0xAE41, 0)  # KVM_CREATE_VCPU
    yield
    for _ in range(10):
        fcntl.ioctl(cpu, 0xAE80, 0)  # KVM_RUN


def connect(listener: socket.socket) -> tuple[socket.socket, socket.socket]:
    client = socket.create_connection(ADDRESS)
    return client, listener.accept()[0]


def tcp() -> Steps:
    """Four exchanges of 1,000 bytes for 10."""
    listener = socket.create_server(ADDRESS)

    def serve() -> None:
        with listener.accept()[0] as server:
            while request := server.recv(1000):
                server.send(request[:10])

    thread = threading.Thread(target=serve)
    yield
    thread.start()
    with socket.create_connection(ADDRESS) as client:
        for _ in range(4):
            client.send(bytes(1000))
            client.recv(10)
    thread.join()


def udp() -> Steps:
    """Six datagrams of 100 bytes, and three to a port that is closed."""
    receiver, sender = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in "rs")
    address = ADDRESS[0], 7778  # not that of TCP, whose closing sockets outlast their examples
    receiver.bind(address)
    yield
    for _ in range(6):
        sender.sendto(b"z" * 100, address)
        receiver.recv(100)
    for _ in range(3):
        sender.sendto(b"z" * 100, (ADDRESS[0], 9))


def full_socket() -> Steps:
    client, server = connect(socket.create_server(ADDRESS))
    client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    yield
    threading.Timer(0.5, server.recv, [1 << 20, socket.MSG_WAITALL]).start()
    client.sendall(bytes(1 << 20))


def retransmission() -> Steps:
    """The receiver's filter drops everything."""
    client, server = connect(socket.create_server(ADDRESS))
    drop = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
    server.setsockopt(socket.SOL_SOCKET, 26, struct.pack("HP", 1, ctypes.addressof(drop)))
    yield
    client.send(b"lost")
    select.select([], [], [], 2)


def devices() -> Steps:
    shell("modprobe dummy numdummies=0")
    yield
    shell("""ip link add d0 type dummy; ip link set d0 mtu 1400; ip link set d0 promisc on
          ip link set d0 address 02:00:00:00:00:07; ip link del d0""")


def bridge() -> Steps:
    """Two bridges that run the spanning tree protocol, with a cable between them."""
    shell("ip link add v0 type veth peer name v1")
    for end in "01":
        shell(f"""ip link add b{end} address 02:00:00:00:00:0{end} type bridge stp_state 1
              ip link set v{end} master b{end} up""")
    yield
    shell("ip link set b0 up; ip link set b1 up; sleep 5; ip link del b0; ip link del b1")


def nfs() -> Steps:
    shell(f"{ROOT}/tests/workloads/serve-nfs /tmp/served /tmp/mounted")
    yield
    path = Path(f"/tmp/mounted/{os.getpid()}")
    path.mkdir()
    (path / "data").write_bytes(bytes(8192))
    os.mkfifo(path / "victim")  # a file that was open a moment ago would be renamed first
    (path / "victim").unlink()


def sid_libraries() -> Steps:
    """Puts the C library of Debian sid, which has marks, where the examples look for it."""
    folder = "$SID/libc6/usr/lib/x86_64-linux-gnu"
    shell(f"mount -t overlay -o lowerdir=/usr/lib64:{folder} none /usr/lib64")
    yield
