"""A script as editors and web pages leave it runs like a clean one."""

from harness import Case, sonde

NO_BREAK_SPACE = "\u00a0"

FORMS = {
    "clean": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "no-break spaces": lambda text: text.replace(" ", NO_BREAK_SPACE),
}

D = """\
#!/usr/sbin/dtrace -s
#pragma D option quiet
/* A comment
 * of two lines. */
BEGIN
/1 != 0/
{
    printf("%d and %s", 1 + 2, "a b"); /* DTrace ends with a newline of its own. */
    exit(0);
}
"""

STAP = """\
#!/usr/bin/stap
# A comment.
probe begin {
    printf("%d and %s\\n", 1 + 2, "a b") // Another.
    exit()
}
# A last one.
"""


def all_at_once(text):
    for form in FORMS.values():
        text = form(text)
    return text


class SavedScripts(Case):
    def each_form(self, name, text, check):
        for label, form in {**FORMS, "all at once": all_at_once}.items():
            with self.subTest(label):
                check(sonde("run", self.write(name, form(text)), privileged=False))

    def assertRuns(self, result):
        self.assertPrints(result, "3 and a b\n")

    def test_typographic_quotes_are_named(self):
        for flags in ["dtrace", "-n", "BEGIN { trace(“a”); }"], ["stap", "-e", "probe end { “a” }"]:
            self.assertRefused(sonde(*flags), "typographic quote")

    def test_d(self):
        self.each_form("script.d", D, self.assertRuns)

    def test_systemtap(self):
        self.each_form("script.stp", STAP, self.assertRuns)

    def test_the_first_line_chooses_the_language(self):
        for text in D, STAP:
            self.each_form("script", text, self.assertRuns)

    def test_an_error_keeps_its_line_and_column(self):
        def check(result):
            self.assertRefused(result, r"script\.d:8:29: ")
            line, caret = result.err.splitlines()[1:3]
            self.assertTrue(line[caret.index("^"):].startswith("unknown"), result)

        self.each_form("script.d", D.replace("1 + 2", "1 + unknown"), check)
