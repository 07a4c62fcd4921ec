"""What `make install` gives, and that its pages and completions keep in step with --help."""

import os
import re

from harness import BUILD, ROOT, SONDE, Case, sonde


def commands():
    names = re.findall(r"^  ([a-z]+) ", sonde("--help").out, re.MULTILINE)
    return [name for name in names if name not in ("help", "version")]


def options_in_help(*command):
    result = sonde(*command, "--help")
    text = result.out if command else re.sub(r"(?m)^  [a-z].*", "", result.out)
    return set(re.findall(r"(?<=[ \[])--?[a-zA-Z][a-z-]*", text))


def options_in_page(name):
    section = re.search(r"^# OPTIONS$[^#]*", (ROOT / f"man/{name}.1.scd").read_text(), re.MULTILINE)
    return set(re.findall(r"\*(-[\w-]+)\*", section[0] if section else ""))


class Pages(Case):
    def test_each_page_has_the_options_of_its_help(self):
        for command in [[]] + [[name] for name in commands()]:
            name = "-".join(["sonde", *command])
            with self.subTest(f"man/{name}.1.scd"):
                self.assertEqual(options_in_page(name), options_in_help(*command))

    def test_the_first_page_names_every_command(self):
        named = re.findall(r"^\*sonde-(\w+)\*\(1\)$", (ROOT / "man/sonde.1.scd").read_text(),
                           re.MULTILINE)
        self.assertCountEqual(named, commands())


class Completion(Case):
    def complete(self, *words):
        steps = """source packaging/completions/sonde.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                   _sonde "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        result = sonde("-c", steps, "bash", SONDE, *words, program="bash")
        self.assertClean(result)
        return result.out.split()

    def test_bash_completes_commands_and_their_options(self):
        self.assertEqual(self.complete("rec"), ["record"])
        self.assertEqual(self.complete("--max-cpu", "5", "rec"), ["record"])
        self.assertEqual(self.complete("--as"), ["--as-caller"])
        self.assertEqual(self.complete("--user", "root", "record", "--ri"), ["--ring"])
        self.assertEqual(self.complete("record", "a-file"), [])


class Install(Case):
    def test_it_goes_under_destdir_and_keeps_its_links_off_the_path(self):
        self.assertStatus(sonde("install", "--no-rebuild", "--quiet", "-C", BUILD,
                                "--destdir", self.folder, program="meson"), 0)
        [program] = self.folder.glob("**/bin/sonde")
        prefix = program.parents[1]
        self.assertEqual(os.listdir(prefix / "bin"), ["sonde"])
        for name in [f"share/man/man1/sonde-{command}.1" for command in commands()] + [
                "share/man/man1/sonde.1", "share/bash-completion/completions/sonde",
                "share/zsh/site-functions/_sonde", "share/fish/vendor_completions.d/sonde.fish",
                "share/doc/sonde/docs/install.md", "share/doc/sonde/examples/syscalls.d"]:
            self.assertGreater((prefix / name).stat().st_size, 0)
        self.assertPrints(sonde("-qn", "BEGIN { trace(6 * 7); exit(0); }", cwd=self.folder,
                                program=prefix / "libexec/sonde/dtrace"), "42\n")
        self.assertPrints(sonde("-e", "probe oneshot { println(6 * 7) }", cwd=self.folder,
                                program=prefix / "libexec/sonde/stap"), "42\n")
