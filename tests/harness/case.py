"""The base class of tests, and the reasons for which one may be skipped."""

import contextlib
import functools
import os
import platform
import re
import tempfile
import unittest
from pathlib import Path

from .paths import SHARED

# With CI=true, a test that is skipped for any other reason fails.
EXCUSES = set()


def excused_unless(condition, reason):
    EXCUSES.add(reason)
    return unittest.skipUnless(condition, reason)


def guest_only(why):
    """For a test that needs kprobes, fentry or the whole system, or that could stall it."""
    return excused_unless("SONDE_GUEST" in os.environ, f"{why}; make test-kernels runs it")


def not_in_guest(why):
    """For a test that learns nothing from an older kernel. An arm64 guest runs it all the same."""
    return excused_unless("SONDE_GUEST" not in os.environ or platform.machine() == "aarch64", why)


def not_emulated(why):
    """For a test that emulation makes too slow."""
    return excused_unless("SONDE_GUEST" not in os.environ, why)


def may_have_events_hidden(test):
    """For a test of events that fire while some other thread runs, such as wakeups.

    Some kernels hide, from perf too, whatever fires while a protected process runs. So outside a
    guest, where the first try must pass, the test has four.
    """
    @functools.wraps(test)
    def tried(self):
        for _ in range(0 if "SONDE_GUEST" in os.environ else 3):
            with contextlib.suppress(AssertionError):
                return test(self)
            vars(self).pop("folder", None)
        return test(self)
    return tried


needs_shared = excused_unless(SHARED.is_dir(), "../shared is absent")
x86_64_only = excused_unless(platform.machine() == "x86_64", "it is about x86-64")


class Case(unittest.TestCase):
    @functools.cached_property
    def folder(self):
        """An empty folder that goes when the test ends."""
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        """Makes a file of text or bytes in the test's folder, and returns its path."""
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assertStatus(self, result, status):
        if result.status != status:
            self.fail(f"expected status {status}, got {result}")

    def assertClean(self, result, but=None):
        """Status 0, and no line on stderr but those that match `but`: no error, and no loss."""
        others = [line for line in result.err.splitlines() if not (but and re.search(but, line))]
        if result.status != 0 or others:
            self.fail(f"expected a clean run, got {result}")

    def assertPrints(self, result, expected):
        self.assertClean(result)
        self.assertEqual(result.out, expected)

    def assertRefused(self, result, pattern):
        """Status 1, and a message that matches."""
        self.assertStatus(result, 1)
        self.assertRegex(result.err, pattern)
