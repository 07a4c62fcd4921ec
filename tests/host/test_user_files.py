"""Listing the probes of a file needs no privilege, and a damaged file gets a message."""

from harness import Case, sonde
from harness.programs import PROGRAMS


def listing(path, point):
    return sonde("stap", "-L", f'process("{path}").{point}', privileged=False)


class UserFiles(Case):
    def test_functions_are_listed_with_their_variables(self):
        result = listing(PROGRAMS / "functions", 'function("measure").return')
        self.assertClean(result)
        self.assertRegex(result.out, r'\.function\("measure@.*functions\.c:\d+"\)\.return '
                                     r"\$return:long \$shape:struct shape \* \$factor:int")

    def test_a_library_is_found_among_those_that_the_program_needs(self):
        result = listing(PROGRAMS / "functions", 'library("libc.so*").function("getppid")')
        self.assertClean(result)
        self.assertRegex(result.out, r'\.library\("/.*/libc\.so\.6"\)\.function\("getppid')

    def test_a_file_that_is_cut_short_has_no_probes(self):
        whole = (PROGRAMS / "marks").read_bytes()
        for size in 0, 20, 64, 700, len(whole) // 2:
            with self.subTest(size):
                result = listing(self.write("cut", whole[:size]), 'mark("*")')
                self.assertEqual((result.status, result.out), (1, ""))

    def test_a_line_needs_dwarf_and_a_number(self):
        for name, lines, reason in (("functions-stripped", "1", "has no DWARF"),
                                    ("functions", "x", "'x' is no line number")):
            script = f'probe process("{PROGRAMS / name}").statement("*@functions.c:{lines}") {{}}'
            self.assertRefused(sonde("stap", "-p2", "-e", script, privileged=False), reason)
