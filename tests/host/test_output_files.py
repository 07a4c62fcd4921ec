"""A file that sonde writes is whole or absent, and never takes the place of an input."""

import os
import shutil
import signal

from harness import ROOT, SONDE, Running, sonde
from harness.exports import ExportCase, Page, pipeline

WRITERS = [["export", "--html"], ["export", "--perfetto"], ["export", "--folded"],
           ["stats", "--html"], ["lock", "report", "--html"]]


class Files(ExportCase):
    def test_an_input_is_spared_under_any_name(self):
        trace = self.trace(pipeline())
        before = trace.read_bytes()
        (self.folder / "link").symlink_to(trace)
        for writer in WRITERS:
            self.assertRefused(sonde(*writer, self.folder / "link", trace), "would be overwritten")
        self.assertEqual(trace.read_bytes(), before)
        for name, text in ("a.d", "BEGIN { exit(0); }"), ("a.stp", "probe begin { exit() }"):
            script = self.write(name, text)
            self.assertRefused(sonde("run", "--html", script, script), "would be overwritten")
            self.assertEqual(script.read_text(), text)

    def test_the_kernels_symbols_are_an_input(self):
        symbols = self.write("kallsyms", "ffffffff81000000 T _text\n")
        for name, text in ("a.d", "BEGIN { exit(0); }"), ("a.stp", "probe begin { exit() }"):
            for flag in "-o", "--html":
                self.assertRefused(sonde("run", "--from", self.trace(pipeline()), "--kallsyms",
                                         symbols, flag, symbols, self.write(name, text)),
                                   "would be overwritten")
        self.assertEqual(symbols.read_text(), "ffffffff81000000 T _text\n")

    def test_nothing_is_written_among_a_trace_s_streams(self):
        trace = shutil.copytree(ROOT / "tests/recordings/format-1", self.folder / "trace")
        for name in "metadata", "new.html":
            self.assertRefused(sonde("export", "--html", trace / "kernel" / name, trace), "damage")
        self.assertClean(sonde("export", "--html", trace / "beside.html", trace))

    def test_one_file_cannot_have_two_formats(self):
        result = sonde("export", "--html", "x", "--folded", "./x", self.trace(pipeline()),
                       cwd=self.folder)
        self.assertRefused(result, "two formats")
        self.assertEqual(os.listdir(self.folder), ["trace.dat"])

    def test_a_full_disk_is_an_error(self):
        trace = self.trace(pipeline())
        for writer in WRITERS:
            self.assertRefused(sonde(*writer, "/dev/full", trace), "/dev/full: No space left")
        self.assertRefused(sonde("dtrace", "--html", "/dev/full", "-qn", "BEGIN { exit(0); }"),
                           "No space left")

    def test_a_failure_leaves_the_old_file_and_nothing_else(self):
        trace, old = self.trace(pipeline()), self.write("old", "as it was")
        for writer in WRITERS:
            self.assertRefused(sonde(*writer, old, self.folder / "absent"), "No such file")
        for trap, status in ("trap '' XFSZ;", 1), ("", -signal.SIGXFSZ):
            with Running("-c", f'ulimit -f 8; {trap} exec "$@"', "sh", SONDE, "export", "--html",
                         old, trace, program="sh") as limited:
                self.assertStatus(limited.finish(), status)
        self.assertEqual(old.read_text(), "as it was")
        self.assertEqual(sorted(os.listdir(self.folder)), ["old", "trace.dat"])

    def test_a_link_and_a_private_mode_are_kept(self):
        target = self.write("target", "")
        target.chmod(0o600)
        (self.folder / "page.html").symlink_to(target)
        self.page("stats", self.trace(pipeline()))
        self.assertTrue(Page(target).rows(key="cpus"))
        self.assertEqual(target.stat().st_mode & 0o777, 0o600)

    def test_a_bad_path_is_refused_before_the_command_runs(self):
        result = sonde("stats", "--html", "no/page.html", "--", "touch", "ran", cwd=self.folder)
        self.assertRefused(result, "cannot write no/page.html: No such file")
        self.assertEqual(os.listdir(self.folder), [])
