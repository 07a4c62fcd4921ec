"""Records a command, and runs scripts on the recording."""

import shlex
import tempfile
from pathlib import Path

from .case import Case
from .process import LATE_TICKS, sonde

# What a recorder says when all is well.
RECORDED = rf"^sonde: wrote |^dtrace: .* matched|{LATE_TICKS}"


class ReplayCase(Case):
    def record(self, *words, command, but=RECORDED):
        """Returns the trace. What the recorder printed is left in `recorded`."""
        trace = Path(tempfile.mkdtemp(dir=self.folder))
        self.recorded = sonde("record", "-o", trace, *words, "--", *shlex.split(command))
        self.assertClean(self.recorded, but=but)
        return trace

    def replay_file(self, script, trace, *flags):
        result = sonde("run", "--from", trace, *flags, script, privileged=False)
        self.assertClean(result)
        return result
