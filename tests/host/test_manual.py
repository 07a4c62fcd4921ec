"""What the manual names exists: its links, its commands and their options, and its tables.

live/manual runs the commands of its blocks, but for those that build, install or test sonde.
"""

import functools
import re
import shlex
import shutil

from harness import BUILD, ROOT, SONDE, Case, sonde
from harness.manual import (BLOCK, PAGES, PREFIX, PROJECT_COMMAND, blocks_of, code_spans_of,
                            prose_of)
from harness.suites import find_tests, is_named

MARKDOWN = [page for page in PAGES if page.suffix == ".md"]
SPANS = sorted({span for page in MARKDOWN for span in code_spans_of(page)})


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


class Pages(Case):
    def test_every_link_leads_somewhere(self):
        for page in MARKDOWN:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                target = page.parent / path if path else page
                with self.subTest(page.name, path=path):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        listed = re.findall(r"^\| \[.*?\]\((docs/\S+\.md)\)", prose_of(PAGES[0]), re.MULTILINE)
        self.assertEqual({ROOT / path for path in listed}, set(MARKDOWN[1:]))

    def test_no_command_is_in_a_block_that_is_not_run(self):
        for page in MARKDOWN:
            for language, text in BLOCK.findall(page.read_text()):
                if language not in ("sh", "console"):
                    self.assertNotRegex(text, rf"(?m)^(\$ |{PREFIX}(\S*/)?(sonde|make) )", page)

    def test_the_catalogue_is_up_to_date(self):
        result = sonde(SONDE, program=ROOT / "tools/catalogue")
        self.assertClean(result)
        self.assertEqual((ROOT / "docs/catalogue.md").read_text(), result.out, "run make docs")

    def test_a_folder_includes_only_those_above_it(self):
        rows = re.findall(r"^\| (`[a-z]+`)[^|]*\|[^|]*\|[^|]*\|$",
                          prose_of(ROOT / "docs/architecture.md"), re.MULTILINE)
        folders = [row.strip("`") for row in rows]
        self.assertCountEqual(folders, [path.name for path in ROOT.glob("src/*/") if path.is_dir()])
        for source in ROOT.glob("src/**/*.[ch]"):
            allowed = folders[:folders.index(source.relative_to(ROOT).parts[1]) + 1]
            for folder in re.findall(r'#include "(\w+)/', source.read_text()):
                self.assertIn(folder, allowed, source)


class Commands(Case):
    def test_those_in_sentences_have_real_options(self):
        spans = [span for span in SPANS if re.match(r"sonde [a-z]", span)]
        self.assertGreater(len(spans), 20)
        usages = {name: sonde(name, "--help") for name in {span.split()[1] for span in spans}}
        for span in spans:
            with self.subTest(span):
                usage = usages[span.split()[1]]
                self.assertClean(usage)
                for option in re.findall(r" (--[a-z-]+|-[a-zA-Z])", span.split("'")[0]):
                    self.assertRegex(usage.out + " --help ", rf"[ \[]{option}\b")

    def test_those_in_sentences_that_list_probes_find_some(self):
        spans = [span for span in SPANS if re.match(r"sonde (list|stap -[lL]) '?[a-z]", span)]
        self.assertTrue(spans)
        for span in spans:
            result = sonde(*shlex.split(span)[1:])
            self.assertClean(result)
            self.assertTrue(result.out, span)

    def rehearse(self, words):
        """Checks a command that cannot run inside the suite, as far as that can be done."""
        while words[0] in ("sudo", "env") or re.match(r"[A-Z_]+=", words[0]):
            if "=" in (word := words.pop(0)):
                self.assertIsRead(word.split("=")[0])
        program, *arguments = words
        if program == "make":  # it builds and installs, or takes minutes or hours
            self.assertStatus(sonde("--dry-run", *arguments, program="make"), 0)
            for name, _, value in (word.partition("=") for word in arguments if "=" in word):
                self.assertIsRead(name)
                if name == "TESTS":
                    self.rehearse(["tests/run", *value.split()])
        elif program == "tests/run":  # it is the suite
            for name in [word for word in arguments if re.match(r"[a-z][^A-Z]*$", word)]:
                self.assertTrue(any(is_named(test, [name]) for test in self.suite), name)
        elif program == "tools/guest" and arguments:  # a guest cannot start another
            self.assertIn(arguments[0], re.search("KERNELS .= (.*)", self.read("Makefile"))[1])
            if not arguments[1].endswith("/sonde"):
                self.rehearse(arguments[1:])
        elif program == "python3":  # the outside suites are fetched, and take long
            self.rehearse([arguments[0]])
        elif program.startswith("build/tests/random"):  # live/random runs it; here, one program
            self.assertClean(sonde(*arguments, "--count=1", "--host-only",
                                   program=BUILD / program.removeprefix("build/")))
        else:  # apt would install on this machine; make try-install does so in a fresh root
            self.assertTrue(program == "apt" or list(ROOT.glob(program)) or shutil.which(program))

    @functools.cached_property
    def suite(self):
        return find_tests()

    def read(self, *patterns):
        return "".join(path.read_text(errors="replace") for pattern in patterns
                       for path in ROOT.glob(pattern) if path.is_file())

    def assertIsRead(self, variable):
        scripts = self.read("Makefile", "tools/*", "tools/*/*.py", "bench/*.py", "tests/*/*.py")
        self.assertTrue(re.search(rf"\b{variable}\b", scripts), f"nothing reads {variable}")

    def test_those_that_build_install_or_test_sonde(self):
        shown = [example.command for page in PAGES for block in blocks_of(page)
                 for example in block]
        commands = {part for line in shown + SPANS if PROJECT_COMMAND.match(line)
                    for part in line.split(" && ")}
        self.assertGreater(len(commands), 20)
        for command in sorted(commands):
            with self.subTest(command):
                self.rehearse(shlex.split(command))
