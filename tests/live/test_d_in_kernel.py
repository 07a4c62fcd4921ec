"""The scripts of tests/d print the same when their BEGIN clauses run in the kernel instead."""

import re
from pathlib import Path

from harness import Case, dtrace, not_in_guest, workload

SCRIPTS = Path(__file__).resolve().parents[1] / "d"
NAMES = ["aggregations", "histograms", "integers", "kept_text", "later_strsize", "network",
         "numbers_as_text", "printa", "printf", "scratch", "speculation", "strings", "translators",
         "types", "variables", "widening"]


def in_kernel(script):
    def clause(match):
        return f"syscall::getppid:entry /pid == $target && ({match[1] or 1})/"
    return re.sub(r"^BEGIN(?:\s*/(.*)/$)?", clause, script, flags=re.MULTILINE)


class InKernel(Case):
    def test_output_is_the_same(self):
        for name in NAMES:
            with self.subTest(name):
                script = in_kernel((SCRIPTS / f"{name}.d").read_text())
                result = dtrace(script, command=workload("pairs", 0, 0), env={"TZ": "UTC"})
                self.assertStatus(result, 0)
                self.assertEqual(result.out, (SCRIPTS / f"{name}.out").read_text())


@not_in_guest("the host does this with the records, whatever the kernel")
class Actions(Case):
    CALL = "syscall::getppid:entry /pid == $target/"
    FIVE = workload("pairs", *[number for n in range(1, 6) for number in (n, 0)])

    def test_a_ring_keeps_the_last_records_and_a_full_buffer_the_first(self):
        for policy, kept in ("ring", "345"), ("fill", "123"):
            result = dtrace(self.CALL + "{ trace(arg0); }", "-x", f"bufpolicy={policy}", "-b", 80,
                            command=self.FIVE)
            self.assertEqual(result.rows, [[kept]])

    def test_memory_is_dumped(self):
        result = dtrace(self.CALL + """{
                this->bytes = (char *)alloca(16);
                bcopy("abc", this->bytes, 3);
                this->bytes[3] = arg0;
                tracemem(this->bytes, 16, 4);
            }""", command=workload("pairs", 0x21, 0))
        self.assertEqual(result.rows[-1], ["0:", "61", "62", "63", "21", "abc!"])

    def test_commands_run_in_order_and_only_with_permission(self):
        script = self.CALL + '{ printf("<"); system("printf %d", arg0); }'
        self.assertPrints(dtrace(script, "-w", command=self.FIVE), "<1<2<3<4<5\n")
        self.assertRefused(dtrace(script, command=self.FIVE), "give -w")

    def test_stop_stops_the_process(self):
        script = """syscall::*nanosleep:entry /pid == $target/ {
                stop();
                system("until grep -q '^State:.T' /proc/%d/status; do sleep 0.01; done", pid);
                system("echo stopped; kill -KILL %d", pid);
            }"""
        result = dtrace(script, "-w", command="sleep 1000")
        self.assertPrints(result, "stopped\n\n")
