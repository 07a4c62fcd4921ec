"""The scripts of tests/d print the same when their BEGIN clauses run in the kernel instead."""

import re
from pathlib import Path

from harness import Case, dtrace, workload

SCRIPTS = Path(__file__).resolve().parents[1] / "d"
NAMES = ["aggregations", "histograms", "integers", "kept_text", "network", "printa", "printf", "scratch",
         "speculation", "strings", "translators", "types", "variables", "widening"]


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
