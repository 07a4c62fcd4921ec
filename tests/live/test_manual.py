"""Every command of the manual works, and prints what its page shows.

Each block runs in a folder of its own, with its page's files and the stand-ins of tests/manual.
A command whose output is not shown must print or write something. One that waits for Ctrl-C gets
it once a ./server and a perl have run; that server is also the process 1234.
"""

import contextlib
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, ROOT, SONDE, Case, Running, not_emulated, sonde
from harness.case import excused_unless
from harness.leftovers import await_true
from harness.made_traces import Event, perf_data
from harness.manual import PAGES, PROJECT_COMMAND, blocks_of, files_of, pattern_of

TRACES = r"\b(dtrace|stap|run|record|lock) (?!report|.*(--from|--show|--help|-[hGlL] |'BEGIN ))"
HAS_COMMAND = r" -- |(dtrace|stap|run)\b.* -c "
# What looks at other processes than its own, or puts a probe in a file that they may use.
REACHES_OUT = (rf"^(?!.*({HAS_COMMAND}| -p ))| -a\b| -e 'pid[^:]*:(?!a\.out)|process\(\"|"
               r"(dtrace|stap) (?!.*(target|process\.function)).*-[a-zA-Z]?[ne] '")

# The places of the system that a command writes to, and what stands for them in its folder.
PLACES = {"/usr/local/bin": "local", "/usr/sbin": "sbin"}
SILENT = {
    "setcap": "it only changes a file's attributes; live/capabilities uses such a file",
    "postgresql": "no server runs; live/usdt traces one",
}
TRACE = [Event(1000, 0, 1234, "sys_enter", [0, [3, 0, 0, 0, 0, 0]]),
         Event(2000, 0, 1234, "contention_begin", [0x1000, 4]),
         Event(3000, 0, 1234, "sched_switch", ["server", 1234, 120, 2, "swapper/0", 0]),
         Event(4000, 0, 0, "sched_switch", ["swapper/0", 0, 120, 0, "server", 1234]),
         Event(5000, 0, 1234, "contention_end", [0x1000, 0]),
         Event(6000, 0, 1234, "sys_exit", [0, 10])]


def has(pattern, command):
    return bool(re.search(pattern, command, re.DOTALL))


def needs_guest(example):
    return has(TRACES, example.command) and has(REACHES_OUT, example.command)


def furnish(folder, page):
    shutil.copytree(ROOT / "tests/manual", folder, dirs_exist_ok=True)
    shutil.copy(BUILD / "tests/workloads/server", folder)
    for name in "build", *PLACES.values():
        (folder / name).mkdir()
    for name in "build/sonde", "bin/sonde", "bin/dtrace":
        (folder / name).symlink_to(SONDE)
    (folder / "local/sonde").touch()
    for name in "examples", "README.md":
        (folder / name).symlink_to(ROOT / name)
    perf_data(folder / "perf.data", TRACE)
    for name, text in files_of(page).items():
        (folder / name).write_text(text)
    folder.chmod(0o755)


class Block(contextlib.ExitStack):
    def __init__(self, page):
        super().__init__()
        on_a_disk = None if "SONDE_GUEST" in os.environ else BUILD
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=on_a_disk)))
        self.options = {"cwd": self.folder, "env": {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}:/usr/sbin", "no_proxy": "*",
            "TMPDIR": str(self.folder), "MAKEFLAGS": ""}}
        furnish(self.folder, page)

    def start(self, line):
        return self.enter_context(Running("-o", "pipefail", "-c", line, program="bash",
                                          **self.options))

    def start_tracing(self, line):
        """Returns once sonde waits for events and they have come."""
        server = self.start("exec ./server wait")
        server.wait_for("ready")
        tracer = self.start("exec " + line.replace("-p 1234", f"-p {server.pid}"))
        await_true(lambda: tracer.process.poll() is not None
                   or "poll" in Path(f"/proc/{tracer.pid}/wchan").read_text())
        if "perl" in line:
            sonde("program.pl", program="perl", **self.options)
        server.finish()
        return tracer

    def run(self, example):
        """Returns what went wrong, or None."""
        line, before = example.command, set(self.folder.rglob("*"))
        for place, stand_in in PLACES.items():
            line = line.replace(place, stand_in)
        if line.endswith(" &"):
            self.callback(self.start_tracing(line[:-1]).interrupt)
            return None
        if has(TRACES, line) and not has(HAS_COMMAND, line):
            tracer = self.start_tracing(line)
            result = tracer.finish() if "-p 1234" in line else tracer.interrupt()
        else:
            result = self.start(line if example.shown is None else f"{{ {line}; }} 2>&1").finish()
        if example.shown is None:
            is_right = (result.out.strip() or set(self.folder.rglob("*")) - before
                        or any(word in line for word in SILENT))
        else:
            printed = re.sub(r"sonde: \d+ .*\n", "", result.out)  # what a busy machine loses
            is_right = re.fullmatch(pattern_of(example.shown), printed.strip(), re.DOTALL)
        status = int(" error: " in (example.shown or ""))
        return None if is_right and result.status == status else f"$ {example.command}\n{result}"


def run_block(page, examples):
    with Block(page) as block:
        return [f"{page.name}: {fault}" for example in examples if (fault := block.run(example))]


def runnable(block, in_guest):
    """Its examples for this machine. A console's stay together, as they are one story."""
    for example in block:
        example.command = re.sub(r"^tools/guest \S+ (?=build/sonde)", "", example.command)
    story = block[0].shown is not None and any(map(needs_guest, block))
    return [example for example in block if not PROJECT_COMMAND.match(example.command)
            and (story or needs_guest(example)) == in_guest]


def blocks(in_guest):
    """A guest is slow, so it does not run again what an earlier page has shown."""
    seen = set()
    for page in PAGES:
        for block in blocks_of(page):
            examples = {example.command.replace("build/", ""): example
                        for example in runnable(block, in_guest)}
            if fresh := [example for text, example in examples.items() if text not in seen]:
                yield page, fresh
            seen.update(examples if in_guest else ())


class Manual(Case):
    def check(self, in_guest, threads):
        found = list(blocks(in_guest))
        self.assertGreater(len(found), 10)
        with ThreadPoolExecutor(threads) as pool:
            faults = sum(pool.map(run_block, *zip(*found)), [])
        if faults:
            self.fail("\n".join(faults))

    @not_emulated("the guests' time is for what only they can run")
    def test_commands_that_keep_to_their_own_processes(self):
        self.check(in_guest=False, threads=3)

    @excused_unless(os.environ.get("SONDE_GUEST") == "6.12",
                    "they trace the whole system; make test-kernels runs them on Linux 6.12")
    def test_commands_that_trace_the_whole_system(self):
        # The files of procfs probes go there, and this tree may be there too.
        self.assertClean(sonde("-ec", """mount -t tmpfs none /var/tmp; mkdir -p "$PWD"
            mount --no-canonicalize --bind . "$PWD" """, program="sh"))
        self.addCleanup(sonde, "--lazy", "/var/tmp", program="umount")
        self.check(in_guest=True, threads=2)
