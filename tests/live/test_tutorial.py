"""Every command of docs/tutorial.md prints what the page says that it does.

A block whose first line is a comment with a file's name is that file. In a console block, numbers,
spaces and the bars of histograms may differ, and ... stands for anything.
"""

import os
import re
import tempfile
from pathlib import Path

from harness import BUILD, ROOT, Case, not_in_guest, sonde

BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text(),
                    re.MULTILINE | re.DOTALL)


def pattern_of(shown):
    parts = re.split(r"(\s*\.\.\.\s*|\|@* *|0x[\da-f]+|\d+|\s+)", shown.strip())
    loose = (".*" if "..." in part else r"\|@* *" if part[0] == "|" else r"\s+" if part.isspace()
             else r"[\dxa-f]+" for part in parts[1::2])
    return re.escape(parts[0]) + "".join(a + re.escape(b) for a, b in zip(loose, parts[2::2]))


@not_in_guest("live/toolbox runs the tools there")
class Tutorial(Case):
    def test_every_command(self):
        # One command needs its files to be on a disk, as /tmp may not be.
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=BUILD)))
        for language, text in BLOCKS:
            if language != "console":
                (folder / re.match(r"(?:#|//) (\S+\.\w+)\n", text)[1]).write_text(text)
                continue
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
                with self.subTest(command):
                    self.check(command, shown, folder)

    def check(self, command, shown, folder):
        environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "no_proxy": "*"}
        result = sonde("-o", "pipefail", "-c", f"{{ {command.removeprefix('sudo ')}; }} 2>&1",
                       program="bash", cwd=folder, env=environment)
        self.assertClean(result)
        printed = re.sub(r"sonde: \d+ .*\n", "", result.out).strip()  # what a busy machine loses
        self.assertTrue(re.fullmatch(pattern_of(shown), printed, re.DOTALL), result)
