"""Drives a headless Chromium through its DevTools pipe, on pages that the tests have made."""

import base64
import contextlib
import fcntl
import json
import os
import select
import shutil
import signal
import tempfile

from .process import TIMEOUT

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage",
         "--remote-debugging-pipe", *(["--no-sandbox"] if os.geteuid() == 0 else [])]

# What an action has scheduled is drawn in the next frame.
SETTLED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
SHIFT, CONTROL = 8, 2


class Browser(contextlib.AbstractContextManager):
    """One tab. Whatever a page throws, logs or tries to fetch ends up in `incidents`."""

    def __init__(self, width=1280, height=900, scale=1):
        self.incidents = []
        self._serial, self._unread, self._session, self._loaded = 0, b"", {}, False
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._start(shutil.which("chromium") or "chromium")
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def _start(self, program):
        """It reads commands from descriptor 3, and answers on 4."""
        (commands, self._commands), (self._answers, answers) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
        self._pid = os.posix_spawnp(
            program, [program, *FLAGS, f"--user-data-dir={self._profile.name}"], os.environ,
            setsid=True, file_actions=[
                (os.POSIX_SPAWN_DUP2, ends[0], 3), (os.POSIX_SPAWN_DUP2, ends[1], 4),
                *((os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3))])
        for end in commands, answers, *ends:
            os.close(end)

    def __exit__(self, *exception):
        os.killpg(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._commands)
        os.close(self._answers)
        self._profile.cleanup()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], TIMEOUT)[0], "Chromium does not answer"
            data = os.read(self._answers, 1 << 20)
            assert data, "Chromium has ended"
            self._unread += data
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self._loaded |= method == "Page.loadEventFired"
        if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded") or (
                method == "Network.requestWillBeSent" and details["type"] != "Document"):
            self.incidents.append(message)
        return message

    def send(self, method, **parameters):
        self._serial += 1
        command = {"id": self._serial, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._serial:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, (expression, answer, self.incidents)
        return answer["result"].get("value")

    def open(self, path):
        self._loaded = False
        self.send("Page.navigate", url=path.absolute().as_uri())
        while not self._loaded:
            self._receive()
        self.evaluate(SETTLED)

    def set_theme(self, theme):
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])
        self.evaluate(SETTLED)

    @staticmethod
    def _all(selector, card):
        """`card` is the start of a section's title."""
        scope = "document" if card is None else (
            "[...document.querySelectorAll('section')].find(s =>"
            f" s.querySelector('h2').textContent.startsWith({json.dumps(card)}))")
        return f"[...{scope}.querySelectorAll({json.dumps(selector)})]"

    def texts(self, selector, card=None):
        return self.evaluate(f"{self._all(selector, card)}.map(e => e.textContent)")

    def box(self, selector, text="", card=None):
        """Where the first element with such text is, once it is in sight: x, y, width, height."""
        return self.evaluate(f"""{{
            const found = {self._all(selector, card)}
                .find(e => e.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{block: 'center'}});
            const box = found.getBoundingClientRect();
            [box.x, box.y, box.width, box.height];
        }}""")

    def mouse(self, kind, x, y, **more):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)
        self.evaluate(SETTLED)

    def drag(self, start, end, modifiers=0):
        for kind, place in ("Moved", start), ("Pressed", start), ("Moved", end), ("Released", end):
            self.mouse(kind, *place, button="left", clickCount=1, modifiers=modifiers)

    def click(self, selector, text="", card=None):
        x, y, width, height = self.box(selector, text, card)
        self.drag(*[(x + width / 2, y + height / 2)] * 2)

    def type(self, text, card):
        """Replaces what a card's search box holds."""
        self.evaluate(f"{self._all('input', card)}.forEach(e => (e.focus(), e.select()))")
        self.send("Input.insertText", text=text)
        self.evaluate(SETTLED)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
