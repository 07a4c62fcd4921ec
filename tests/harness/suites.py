"""Finds the tests. Each kind becomes a unittest case with a name such as d/printf."""

import fnmatch
import importlib
import itertools
import json
import re
import shlex
import unittest
from dataclasses import dataclass

from .case import Case
from .paths import BUILD, TESTS
from .process import decode, sonde

SKIPPED_STATUS = 77  # Meson's convention


@dataclass
class Test:
    name: str
    case: unittest.TestCase

    @property
    def live(self):
        return self.name.startswith("live/")


class ScriptCase(Case):
    """A script beside its expected output, run without privilege in its own folder."""

    maxDiff = 4000

    def __init__(self, script):
        super().__init__()
        self.script = script

    def setting(self, name, default):
        text = decode(self.script.read_bytes())
        found = re.search(rf"^(?:/\*|//|#| \*) {name}:(.*?)(?:\*/)?$", text, re.MULTILINE)
        return shlex.split(found[1] if found else default)

    def run_script(self):
        if self.script.suffix == ".d":
            command = ["dtrace", *self.setting("flags", "-q"), "-s"]
        else:
            command = ["stap", *self.setting("flags", "")]
        return sonde(*command, self.script.name, *self.setting("args", ""),
                     cwd=self.script.parent, env={"TZ": "UTC"}, privileged=False)

    def expected(self, suffix):
        path = self.script.with_suffix(suffix)
        return decode(path.read_bytes()) if path.exists() else None

    def record(self):
        result = self.run_script()
        for suffix, text in (".out", result.out), (".err", result.err):
            if text or self.expected(suffix) is not None:
                self.script.with_suffix(suffix).write_text(text, errors="surrogateescape")

    def runTest(self):
        out, err = self.expected(".out"), self.expected(".err")
        if out is None and err is None:
            self.fail("it has neither an .out nor an .err file")
        result = self.run_script()
        self.assertStatus(result, int(*self.setting("status", "1" if out is None else "0")))
        self.assertEqual(err or "", result.err)
        self.assertEqual(out or "", result.out)


class ProgramCase(Case):
    """A program that Meson knows as a test."""

    def __init__(self, description):
        super().__init__()
        self.description = description

    def runTest(self):
        program, *arguments = self.description["cmd"]
        result = sonde(*arguments, program=program, env=self.description["env"])
        if result.status == SKIPPED_STATUS:
            self.skipTest((result.out + result.err).strip())
        self.assertStatus(result, 0)


def script_tests(language, suffix):
    for script in sorted((TESTS / language).rglob(f"*.{suffix}")):
        name = script.relative_to(TESTS).with_suffix("")
        if "data" not in name.parent.parts:
            yield Test(str(name), ScriptCase(script))


def program_tests():
    for description in json.loads((BUILD / "meson-info/intro-tests.json").read_text()):
        suite = "live" if "sonde:live" in description["suite"] else "unit"
        yield Test(f"{suite}/{description['name']}", ProgramCase(description))


def python_tests(suite):
    for path in sorted((TESTS / suite).glob("test_*.py")):
        module = importlib.import_module(f"{suite}.{path.stem}")
        folder = f"{suite}/{path.stem.removeprefix('test_')}"
        classes = [cases for cases in unittest.defaultTestLoader.loadTestsFromModule(module)
                   if cases.countTestCases()]
        for case in itertools.chain(*classes):
            within = f"{folder}/{type(case).__name__}" if len(classes) > 1 else folder
            yield Test(f"{within}/{case.id().rpartition('.test_')[2]}", case)


def find_tests():
    return [*program_tests(), *script_tests("d", "d"), *script_tests("stap", "stp"),
            *python_tests("host"), *python_tests("live")]


def is_named(test, names):
    return not names or any(
        fnmatch.fnmatch(test.name + "/", name.rstrip("/") + "/*") for name in names)
