"""Runs sonde, and reads what it printed."""

import contextlib
import os
import re
import selectors
import signal
import subprocess
import time
from dataclasses import dataclass

from .paths import ROOT, SONDE

# Only a hang should ever reach this, even under emulation on a loaded machine.
TIMEOUT = 300 if "SONDE_GUEST" in os.environ else 120

# Keeps the user, so that the tree stays readable wherever it lies.
DROP_PRIVILEGE = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

# A busy machine may delay sonde past a tick. That loses no event.
LATE_TICKS = "timer ticks merged"

LOSS = re.compile(r"^sonde: (\d+) (.*)$", re.MULTILINE)


def decode(data):
    return data.decode(errors="surrogateescape")


def tail(text):
    return text if len(text) <= 2000 else "..." + text[-2000:]


@dataclass
class Result:
    status: int
    out: str
    err: str

    def __str__(self):
        return f"status {self.status}\n-- stdout\n{tail(self.out)}\n-- stderr\n{tail(self.err)}"

    @property
    def rows(self):
        """The words of each line of the output that has any."""
        return [line.split() for line in self.out.splitlines() if line.strip()]

    def lost(self, pattern=""):
        """The total of the lines `sonde: COUNT TEXT` on stderr whose text matches."""
        return sum(int(count) for count, text in LOSS.findall(self.err) if re.search(pattern, text))


class Running(contextlib.AbstractContextManager):
    """A process to talk to while it runs. Leaving the `with` ends it and its children."""

    def __init__(self, *arguments, program=SONDE, privileged=True, cwd=ROOT, env=None,
                 timeout=TIMEOUT):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*([] if privileged else DROP_PRIVILEGE), program, *map(str, arguments)],
            stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, cwd=cwd,
            env={**os.environ, **(env or {})}, start_new_session=True)
        self.pid = self.process.pid
        self._deadline = time.monotonic() + timeout
        self._out, self._err = bytearray(), bytearray()
        self._matched = {"out": 0, "err": 0}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self.process.stdout, selectors.EVENT_READ, self._out)
        self._selector.register(self.process.stderr, selectors.EVENT_READ, self._err)

    def __exit__(self, *exception):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._selector.close()
        self.process.__exit__(*exception)

    def send(self, text="\n"):
        """Writes to the standard input, which a command given to -c inherits."""
        self.process.stdin.write(text.encode())

    def wait_for(self, pattern, stream="out"):
        """Waits until "out" or "err" matches, after its previous match, and returns the match."""
        expression = re.compile(pattern, re.MULTILINE)
        while not (match := expression.search(getattr(self._so_far(), stream),
                                              self._matched[stream])):
            if not self._read():
                raise AssertionError(f"ended without printing {pattern!r}: {self.finish()}")
        self._matched[stream] = match.end()
        return match

    def finish(self):
        """Closes the standard input and waits for the end."""
        self.process.stdin.close()
        while self._read():
            pass
        self.process.wait(TIMEOUT)
        return self._so_far()

    def interrupt(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.finish()

    def _so_far(self):
        return Result(self.process.returncode, decode(self._out), decode(self._err))

    def _read(self):
        """Takes in more output. Returns False once both streams have ended."""
        if not self._selector.get_map():
            return False
        remaining = self._deadline - time.monotonic()
        if remaining <= 0:
            raise AssertionError(f"timed out: {self._so_far()}")
        for key, _ in self._selector.select(remaining):
            if data := os.read(key.fd, 1 << 20):
                key.data.extend(data)
            else:
                self._selector.unregister(key.fileobj)
        return True


def sonde(*arguments, stdin="", **options):
    """Runs sonde to its end. The options are those of Running."""
    with Running(*arguments, **options) as running:
        if stdin:
            running.send(stdin)
        return running.finish()


def dtrace(script, *flags, command=None, **options):
    """Runs a D script quietly, tracing `command` if there is one."""
    target = ["-c", command] if command else []
    return sonde("dtrace", "-q", *target, "-n", script, *flags, **options)


def stap(script, *flags, command=None, **options):
    """Runs a SystemTap script, tracing `command` if there is one."""
    target = ["-c", command] if command else []
    return sonde("stap", *target, "-e", script, *flags, **options)
