"""For tests that need what Debian's kernels have on x86-64, but not on arm64."""

import functools
import platform
import re

from .case import EXCUSES
from .process import sonde


def needs_of_kernel(what, pattern, *arguments):
    """The kernel has it if sonde, given the arguments, prints the pattern."""
    reason = f"this kernel has no {what}"
    EXCUSES.add(reason)

    def decorate(test):
        @functools.wraps(test)
        def checked(self):
            if platform.machine() != "x86_64" and not re.search(pattern, sonde(*arguments).out):
                self.skipTest(reason)
            return test(self)
        return checked
    return decorate


needs_fentry = needs_of_kernel("fentry", "fentry +yes", "doctor")
needs_kernel_variables = needs_of_kernel("symbols for its variables", "variables +yes", "doctor")
needs_spinlock_functions = needs_of_kernel("functions for spinlocks, as it inlines them", "entry",
                                           "list", "fbt::_raw_spin_lock:entry")
