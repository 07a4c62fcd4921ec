"""Every command of docs/tutorial.md prints what the page says that it does.

A block whose first line is a comment with a file's name is that file. In a console block, numbers,
spaces and the bars of histograms may differ, and ... stands for anything.
"""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, ROOT, Case, not_in_guest, sonde

BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text(),
                    re.MULTILINE | re.DOTALL)
SESSIONS = [text for language, text in BLOCKS if language == "console"]
FILES = [text for language, text in BLOCKS if language != "console"]


def pattern_of(shown):
    parts = re.split(r"(\s*\.\.\.\s*|\|@* *|0x[\da-f]+|\d+|\s+)", shown.strip())
    loose = (".*" if "..." in part else r"\|@* *" if part[0] == "|" else r"\s+" if part.isspace()
             else r"[\dxa-f]+" for part in parts[1::2])
    return re.escape(parts[0]) + "".join(a + re.escape(b) for a, b in zip(loose, parts[2::2]))


def run_block(text):
    """Runs it in a folder of its own, on a disk as /tmp may not be. Returns what went otherwise."""
    environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "no_proxy": "*"}
    faults = []
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        for file in FILES:
            Path(folder, re.match(r"(?:#|//) (\S+\.\w+)\n", file)[1]).write_text(file)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
            result = sonde("-o", "pipefail", "-c", f"{{ {command.removeprefix('sudo ')}; }} 2>&1",
                           program="bash", cwd=folder, env=environment)
            printed = re.sub(r"sonde: \d+ .*\n", "", result.out)  # what a busy machine loses
            if result.status or not re.fullmatch(pattern_of(shown), printed.strip(), re.DOTALL):
                faults.append(f"$ {command}\n{result}")
    return faults


@not_in_guest("live/toolbox runs the tools there")
class Tutorial(Case):
    def test_every_command(self):
        self.assertGreater(len(SESSIONS), 10)
        with ThreadPoolExecutor(3) as pool:
            faults = sum(pool.map(run_block, SESSIONS), [])
        self.assertFalse(faults, "\n".join(faults))
