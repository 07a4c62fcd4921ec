"""A SystemTap script's own files and standard input, and the flags about its parts and output."""

import contextlib
import getpass
import json
import os
import pty
import subprocess
import termios
from pathlib import Path

from harness import SONDE, Case, Running, stap


class Files(Case):
    @contextlib.contextmanager
    def running(self, script):
        """Gives the run, and the folder of its files, which must be gone after it."""
        folder = Path(f"/var/tmp/systemtap-{getpass.getuser()}/{self.folder.name}")
        with Running("stap", "-m", folder.name, "-E", 'probe begin { println("ready") }', "-e",
                     script, privileged=False) as run:
            run.wait_for("ready")
            yield run, folder
            self.assertClean(run.interrupt())
        self.assertFalse(folder.exists())

    def test_each_read_runs_the_handler(self):
        with self.running("""global n
            probe procfs("count").read { $value = "lost"; $value = sprint(++n); $value .= "!" }
            probe procfs.umask(0).read { for (i = 0; i < 100000; i++) $value .= "x" }
        """) as (_, folder):
            self.assertEqual([(folder / "count").read_text() for _ in "123"], ["1!", "2!", "3!"])
            self.assertEqual((folder / "command").read_text(), "x" * 100000)
            self.assertEqual({path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()},
                             {"count": 0o400, "command": 0o444})

    def test_each_line_written_runs_the_handler(self):
        with self.running("""global kept
            probe procfs("a").write, procfs("b").write { print("<", kept = $value, ">") }
            probe procfs("b").read { $value = kept }
        """) as (run, folder):
            (folder / "a").write_text("1\n2\n")
            run.wait_for("<1\n><2\n>")
            (folder / "b.write").write_text("3")
            run.wait_for("<3>")
            self.assertEqual((folder / "b").read_text(), "3")

    def test_prometheus(self):
        with self.running(r"""global one, three
            function twice(n) { return sprint(2 * n) }
            probe begin { one["a\"\n"] = 1; one["b"] = 2; three[1, "x", 3] = 4 }
            probe prometheus {
                @prometheus_dump_array1(one, "m", "k")
                @prometheus_dump_array3_map(three, "n", "a", "b", "c", twice, sprint, sprint, twice)
                @prometheus_dump_array3_map_unquoted(three, "o", "a", "b", "c", sprint, sprint,
                                                     string_quoted, sprint)
            }
        """) as (_, folder):
            self.assertEqual((folder / "__prometheus").read_text().splitlines(), [
                r'm{k="a\"\n"} 1', 'm{k="b"} 2', 'n{a="1",b="x",c="6"} 8', 'o{a=1,b="x",c=3} 4'])

    def test_json(self):
        with self.running(r"""
            probe begin {
                json_set_prefix("p"); json_add_string_metric("s", ""); json_add_array("a", "all")
                json_add_array_numeric_metric("a", "n", "", "bytes")
            }
            probe json_data {
                @json_output_data_start
                @json_output_array_numeric_value("a", "x", "n", 1)
                @json_output_array_string_value("a", "x", "t", "u")
                @json_output_array_numeric_value("a", "y", "n", 2)
                @json_output_string_value("s", "\"\\\n")
                @json_output_numeric_value("m", -3)
                @json_output_data_end
            }
        """) as (_, folder):
            self.assertEqual(json.loads((folder / "data.json").read_text()), {
                "a": [{"__id": "x", "n": 1, "t": "u"}, {"__id": "y", "n": 2}],
                "s": '"\\\n', "m": -3})
            self.assertEqual(json.loads((folder / "metadata.json").read_text()), {
                "prefix": "p", "metrics": [
                    {"name": "s", "pointer": "/s", "type": "string"},
                    {"name": "a", "pointer": "/a", "type": "array", "description": "all",
                     "index": "/__id", "metrics": [
                         {"name": "n", "pointer": "/n", "type": "integer", "units": "bytes"}]}]})

    def test_names_stay_in_the_folder(self):
        self.assertRefused(stap('probe procfs("../x").read {}'), "a file's name cannot")
        self.assertRefused(stap("probe procfs.read {}", "-m", "a/b"), "-m takes a name")

    def test_a_folder_that_leads_elsewhere_is_refused(self):
        link = Path(f"/var/tmp/systemtap-{getpass.getuser()}/{self.folder.name}")
        link.parent.mkdir(0o755, exist_ok=True)
        link.symlink_to(self.folder)
        self.addCleanup(link.unlink)
        self.assertRefused(stap("probe procfs.read {}", "-m", link.name), "only this user")


class Input(Case):
    def test_characters_and_lines(self):
        result = stap("""probe input.char { print("<", char, ">") }
            probe input.line { print(line); if (line == "c\\n") exit() }""", stdin="ab\nc\nd")
        self.assertPrints(result, "<a><b><\n>ab\n<c><\n>c\n")

    def test_a_terminal_sends_keys_at_once_and_is_restored(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        before = termios.tcgetattr(terminal)
        script = "probe begin { println(0) } probe input.char { print(char); exit() }"
        with subprocess.Popen([SONDE, "stap", "-T60", "-e", script], stdin=terminal,
                              stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            os.write(keyboard, b"k")
            self.assertEqual(process.stdout.read(), b"k")
        self.assertEqual(termios.tcgetattr(terminal), before)


class Flags(Case):
    def test_more_scripts_share_globals_and_functions(self):
        result = stap("global n = 2 probe oneshot { println(twice()) }", "-E",
                      "function twice() { return 2 * n }", "-E", "probe end { println(n) }")
        self.assertPrints(result, "4\n2\n")

    def test_warnings_can_be_errors(self):
        self.assertRefused(stap("probe oneshot { println(unset) }", "-W"), "-W makes a warning")

    def test_unread_globals_can_be_left_out(self):
        self.assertPrints(stap("global n probe oneshot { n++ }", "--no-global-var-display"), "")

    def test_the_output_moves_to_the_next_file(self):
        script = "probe oneshot { print(0) switch_file() print(1) switch_file() print(2) }"
        self.assertPrints(stap(script, "-o", self.folder / "out"), "")
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()},
                         {"out": "0", "out.1": "1", "out.2": "2"})

    def test_an_interrupt_during_a_command_ends_the_run(self):
        script = 'probe begin { system("kill -INT $PPID") } probe end { println("end") }'
        self.assertPrints(stap(script, "-g"), "end\n")

    def test_the_time_zone(self):
        result = stap("probe oneshot { println(tz_gmtoff()) }", env={"TZ": "XYZ3:30"})
        self.assertPrints(result, "12600\n")
