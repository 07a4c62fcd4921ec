"""Listing the probes of a file needs no privilege, and a damaged file gets a message."""

import subprocess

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


class Builds(Case):
    """Programs that are compiled and linked in less usual ways."""

    def build(self, command, **sources):
        for name, text in sources.items():
            self.write(f"{name}.c", text)
        subprocess.run(command, shell=True, check=True, cwd=self.folder)
        return self.folder / "a.out"

    def test_split_dwarf(self):
        for version in 4, 5:
            path = self.build(f"gcc -gdwarf-{version} -gsplit-dwarf a.c",
                              a="int main(int count)\n{\n    return count;\n}\n")
            self.assertRegex(listing(path, 'function("main")').out, r"a\.c:1\"\) \$count:int")
            self.assertRegex(listing(path, 'statement("*@a.c:3")').out, r"a\.c:3\"\) \$count:int")

    def test_the_debug_file_of_another_build_is_not_taken(self):
        path = self.build("gcc -g -Wl,--build-id=none a.c -o a.debug && strip -o a.out a.debug &&"
                          "objcopy --add-gnu-debuglink=a.debug a.out",
                          a="void first(void) {} int main(void) {}")
        self.assertIn('"first@', listing(path, 'function("*")').out)
        self.build("gcc -g -Wl,--build-id=none a.c -o a.debug", a="void later(void){} int main(){}")
        self.assertNotRegex(listing(path, 'function("*")').out, "first|later")

    def test_a_cast_takes_the_type_of_the_probed_source_file(self):
        path = self.build("gcc -g a.c b.c", a="struct node { int in_a; } x; int main(void) {}",
                          b="struct node { long in_b; } y; void other(void) {}")
        for function, member in ("main", "in_a"), ("other", "in_b"):
            self.assertStatus(sonde("stap", "-p2", "-e", f"""
                probe process("{path}").function("{function}") {{
                    println(@cast(0, "node")->{member}) }}""", privileged=False), 0)

    def test_libraries_are_found_in_the_loaders_order(self):
        self.build("mkdir own set && gcc -shared f.c -o own/libf.so && cp own/libf.so set",
                   f="void f(void) {}", a="void f(void); int main(void) { f(); }")
        for tags, folder in ("disable", "own"), ("enable", "set"):
            path = self.build(f"gcc a.c -Lown -lf '-Wl,--{tags}-new-dtags,-rpath,${{ORIGIN}}/own'")
            result = sonde("stap", "-l", f'process("{path}").library("libf.so").function("f")',
                           env={"LD_LIBRARY_PATH": str(self.folder / "set")})
            self.assertIn(f"/{folder}/libf.so", result.out)
