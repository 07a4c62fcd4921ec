"""What D scripts from Solaris read of the machine, which needs no privilege."""

import os
import re
from pathlib import Path

from harness import Case, dtrace


class Machine(Case):
    def values(self, letter, *expressions):
        body = "".join(f'printf("%{letter}\\n", {each});' for each in expressions)
        result = dtrace(f"BEGIN {{ {body} exit(0); }}", privileged=False)
        self.assertClean(result)
        lines = result.out.splitlines()[:len(expressions)]
        return [int(line) for line in lines] if letter == "d" else lines

    def test_names(self):
        parts = "sysname", "nodename", "release", "version", "machine"
        found = self.values("s", *(f"`utsname.{part}" for part in parts))
        self.assertEqual(found, list(os.uname()))

    def test_sizes(self):
        page = os.sysconf("SC_PAGESIZE")
        swap = re.search(r"SwapTotal: *(\d+)", Path("/proc/meminfo").read_text())[1]
        size, cpus, total, swap_pages, free = self.values(
            "d", "`_pagesize", "unix`ncpus_online", "`physmem", "`k_anoninfo.ani_max", "`freemem")
        self.assertEqual([size, cpus, total, swap_pages],
                         [page, os.sysconf("SC_NPROCESSORS_ONLN"), os.sysconf("SC_PHYS_PAGES"),
                          int(swap) * 1024 // page])
        self.assertTrue(0 < free < total)

    def test_the_load(self):
        for _ in range(10):
            before = Path("/proc/loadavg").read_text().split()[:3]
            found = self.values("d", *(f"`hp_avenrun[{i}] * 100 / 65536" for i in range(3)))
            if before == Path("/proc/loadavg").read_text().split()[:3]:
                self.assertEqual(found, [int(load.replace(".", "")) for load in before])
                return
        self.fail("the load changed during each of ten runs")

    def test_the_cpu(self):
        number, chip, node = self.values("d", "cpu", "curcpu->cpu_chip", "curcpu->cpu_lgrp")
        folder = Path(f"/sys/devices/system/cpu/cpu{number}")
        self.assertEqual(chip, int((folder / "topology/physical_package_id").read_text()))
        self.assertIn(f"node{node}", [each.name for each in folder.glob("node*")] or ["node0"])

    def test_a_variable_can_hold_the_cpu(self):
        result = dtrace("""cpuinfo_t *none;
            BEGIN { here = curcpu; number = cpu; }
            BEGIN { printf("%d %d\\n", here->cpu_id == number, (*here).cpu_pset); }
            BEGIN { trace(none->cpu_id); }
            BEGIN { exit(0); }""")
        self.assertEqual(result.rows, [["1", "0"]])
        self.assertIn("illegal operation", result.err)

    def test_what_linux_lacks_is_refused_with_what_to_write(self):
        for script, advice in [("BEGIN { trace(ipl); }", "stack() shows"),
                               ("BEGIN { trace(curthread->t_schedflag); }", "curlwpsinfo"),
                               ("syscall::lwp_park:entry", "futex")]:
            with self.subTest(script):
                result = dtrace(script, "-e")
                self.assertStatus(result, 1)
                self.assertIn(advice, result.err)
