"""Finds the commands that the manual shows: README.md, docs and man.

A block of `sh` is commands. In one of `console`, a command follows "$ ", and its output follows
that. A block whose first line is a comment with only a file's name is that file.
"""

import re
import shlex
from dataclasses import dataclass

from .paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("man/*.scd"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//|/\*) (\S+\.\w+)(?: \*/)?\n")

PREFIX = r"(?:sudo |env |[A-Z_]+=\S+ )*"
# These build, install or test sonde, so a test cannot run them. host/manual goes as far as it can.
PROJECT_COMMAND = re.compile(PREFIX + r"(make|apt|python3|tests/run|tools/|\.ci/|build/tests/)")


@dataclass
class Example:
    command: str
    shown: str | None = None  # its output, if the page has that


def is_whole(text):
    try:
        shlex.split(text, comments=True)
        return True
    except ValueError:
        return False


def examples_in(text, is_console):
    examples = []
    for line in text.splitlines():
        if examples and not is_whole(examples[-1].command):
            examples[-1].command += "\n" + line
        elif is_console and not line.startswith("$ "):
            examples[-1].shown += line + "\n"
        elif line.strip():
            examples.append(Example(re.sub(r"^\$ | +# .*", "", line),
                                    "" if is_console else None))
    return examples


def blocks_of(page):
    """The examples of each block that has any."""
    return [examples_in(text, language == "console")
            for language, text in BLOCK.findall(page.read_text())
            if (language in ("sh", "console") or page.suffix == ".scd")
            and not FILE_NAME.match(text)]


def files_of(page):
    return {name[1]: text for _, text in BLOCK.findall(page.read_text())
            if (name := FILE_NAME.match(text))}


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def code_spans_of(page):
    spans = re.findall(r"(`+) ?(.+?) ?\1(?!`)", " ".join(prose_of(page).split()))
    return [text.replace(r"\|", "|") for _, text in spans]


def pattern_of(shown):
    """Numbers, spaces and the bars of histograms may differ, and ... stands for anything."""
    parts = re.split(r"(\s*\.\.\.\s*|\|@* *|0x[\da-f]+|\d+|\s+)", shown.strip())
    loose = (".*" if "..." in part else r"\|@* *" if part[0] == "|" else r"\s+" if part.isspace()
             else r"[\dxa-f]+" for part in parts[1::2])
    return re.escape(parts[0]) + "".join(a + re.escape(b) for a, b in zip(loose, parts[2::2]))
