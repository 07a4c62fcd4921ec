"""No way of printing lets a computed string act on a terminal."""

import os
import pty
import subprocess

from harness import SONDE, Case, dtrace, stap
from harness.programs import PROGRAMS

# The scripts work the character out, so that it is not their own literal text.
D_TEXT = 'this->s = (char *)alloca(3); this->s[0] = 27; this->s[1] = 65; s = stringof(this->s);'
D_PRINTS = ['printf("%s", s)', 'printf("%-9.5s", s)', 'printf("%c", s[0])', 'printf("%S", s)',
            "trace(s)", "@[s] = count()", '@[s] = count(); printa("%s %@d", @)',
            '@[s[0]] = count(); printa("%c %@d", @)', "@[s] = quantize(1)", "tracemem(this->s, 2)",
            'printf("%s", strjoin("a", s))', 'printf("%s", pid ? s : "a")', "setopt(s)"]
STAP_TEXT = 's = sprintf("%cA", 27 + !pid());'
STAP_PRINTS = ["print(s)", 'printdln(",", s, s)', 'printf("%9s", s)', "log(s)", "warn(s)",
               'printf("%c", stringat(s, 0))', 'printf("%1b", stringat(s, 0))', "error(s)",
               "unread = s", "unread[s] = 1", "unread[s] <<< 1", 'print(sprint(s) . "a")']


def on_terminal(*arguments):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as reader:
        subprocess.run([SONDE, *arguments], stdout=terminal, stderr=terminal, timeout=120)
        os.write(terminal, b"<over>")
        shown = b""
        while not shown.endswith(b"<over>"):
            shown += reader.read(4096)
    os.close(terminal)
    return shown


class Terminal(Case):
    def assertEscaped(self, shown):
        self.assertNotIn(b"\x1b", shown)
        self.assertRegex(shown, rb"\\x1b|\\033|1b 41")

    def test_d(self):
        for statement in D_PRINTS:
            with self.subTest(statement):
                self.assertEscaped(
                    on_terminal("dtrace", "-qn", f"BEGIN {{ {D_TEXT} {statement}; exit(0); }}"))

    def test_systemtap(self):
        for statement in STAP_PRINTS:
            with self.subTest(statement):
                declaration = "global unread" if "unread" in statement else ""
                self.assertEscaped(on_terminal(
                    "stap", "-e", f"{declaration} probe oneshot {{ {STAP_TEXT} {statement} }}"))

    def test_a_programs_names_in_a_listing(self):
        program = self.write("program", (PROGRAMS / "functions").read_bytes().replace(
            b"measure\0", b"me\x1bsure\0"))
        program.chmod(0o755)
        self.assertEscaped(on_terminal("stap", "-l", f'process("{program}").function("me*")'))
        self.assertEscaped(on_terminal("dtrace", "-c", program, "-ln", "pid$target::me*:entry"))

    def test_a_pipe_gets_the_bytes_as_they_are(self):
        self.assertPrints(dtrace(f'BEGIN {{ {D_TEXT} printf("%s", s); exit(0); }}'), "\x1bA\n")
        self.assertPrints(stap(f'probe oneshot {{ {STAP_TEXT} printf("%s", s) }}'), "\x1bA")

    def test_a_scripts_own_text_is_left_alone(self):
        self.assertIn(b"\x1b[H", on_terminal("dtrace", "-qn",
                                             r'BEGIN { printf("%s", "\033[H"); exit(0); }'))
        self.assertIn(b"\x1b[H", on_terminal("stap", "-e", r'probe oneshot { print("\033[H") }'))
