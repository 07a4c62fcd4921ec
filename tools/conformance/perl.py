"""Runs the Perl provider's tests on the perls of newer Debian suites, and checks their layouts."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import LIBRARIES, ROOT, debian_package, use_libraries

SUITES = "trixie", "sid"


def layouts(text: str) -> list[tuple[str, ...]]:
    """The columns of layouts.inc."""
    return list(zip(*(row.split(", ") for row in re.findall(r"^FACT\(\w+, (.*)\)", text, re.M))))


def check(suite: str, stage: Path) -> bool:
    base = debian_package("perl-base", suite)
    version = next(base.glob("usr/bin/perl5.*")).name.removeprefix("perl").rsplit(".", 1)[0]
    library = debian_package(f"libperl{version}", suite) / LIBRARIES / "perl" / version
    modules = debian_package(f"perl-modules-{version}", suite) / "usr/share/perl" / version
    print(f"Perl {version} of Debian {suite}", flush=True)

    found = subprocess.check_output([ROOT / "tools/perl-layout", library / "CORE"], text=True)
    if layouts(found)[0] not in layouts((ROOT / "src/probe/perl/layouts.inc").read_text()):
        print("Its layout is not in src/probe/perl/layouts.inc; tools/perl-layout writes that.")
        return False

    perl = shutil.copy(base / "usr/bin/perl", stage / "perl")
    use_libraries(perl, suite, "libc6", "libcrypt1")
    environment = {**os.environ, "PERL": str(perl), "PERL5LIB": f"{library}:{modules}"}
    return subprocess.run([ROOT / "tests/run", "live/perl"], env=environment).returncode == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as stage:
        return 0 if all([check(suite, Path(stage)) for suite in SUITES]) else 1


if __name__ == "__main__":
    sys.exit(main())
