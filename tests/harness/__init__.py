"""What tests written in Python import. docs/testing.md shows how they are used."""

from .case import (Case, guest_only, may_have_events_hidden, needs_shared, not_emulated,
                   not_in_guest, x86_64_only)
from .paths import BUILD, EXAMPLES, ROOT, SHARED, SONDE, workload
from .process import LATE_TICKS, Result, Running, dtrace, sonde, stap

__all__ = [
    "BUILD", "EXAMPLES", "LATE_TICKS", "ROOT", "SHARED", "SONDE", "Case", "Result", "Running",
    "dtrace", "guest_only", "needs_shared", "not_in_guest", "sonde", "stap", "workload",
    "may_have_events_hidden", "not_emulated", "x86_64_only",
]
