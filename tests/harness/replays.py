"""Records for a script."""

import shlex

from .process import sonde

# What a recorder says when all is well.
RECORDED = r"^sonde: wrote |^dtrace: .* matched"


def record_for(trace, *words, command, **options):
    return sonde("record", "-o", trace, *words, "--", *shlex.split(command), **options)
