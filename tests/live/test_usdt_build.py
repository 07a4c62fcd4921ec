"""Programs that are built with dtrace -h and -G, be that sonde's or Oracle's."""

import os
import select
import signal
import subprocess

from harness import Case, Running, dtrace, guest_only, not_in_guest, sonde
from harness.programs import program

PROVIDER = """
typedef struct { int price; } fruit_t;
provider shop {
    probe door__opened();
    probe never_fired(int);
    probe sold(int count, char *name) : (string name, int count, int count);
    probe weighed(unsigned char, const struct scale *, char label[4]);
};
#pragma D attributes Evolving/Evolving/Common provider shop provider
"""
MAIN = """
#include <stdio.h>
#include "shop.h"
void weigh(void);
int main(void) {
    SHOP_DOOR_OPENED();
    printf("%d %d %d\\n", SHOP_SOLD_ENABLED(), SHOP_WEIGHED_ENABLED(), SHOP_NEVER_FIRED_ENABLED());
    fflush(stdout);
    for (int i = -1; i < 1; i++)
        SHOP_SOLD(i, "pears");
    weigh();
}
"""
OTHER = '#include "shop.h"\nvoid weigh(void) { SHOP_WEIGHED((unsigned char)200, 0, "kg"); }\n'


class Building(Case):
    def build(self, *flags):
        return sonde("dtrace", *flags, cwd=self.folder)

    def compile(self, compiler, *arguments):
        subprocess.check_call([compiler, "-O2", "-Wall", "-Wextra", "-Werror", *arguments],
                              cwd=self.folder)

    def shop(self, compiler):
        for name, text in ("shop.d", PROVIDER), ("main.c", MAIN), ("other.c", OTHER):
            self.write(name, text)
        self.assertPrints(self.build("-h", "-s", "shop.d"), "")
        self.compile(compiler, "-c", "main.c", "other.c")
        self.assertPrints(self.build("-G", "-64", "-s", "shop.d", "main.o", "other.o"), "")
        self.compile(compiler, "-Wl,--fatal-warnings", "-o", "shop", "main.o", "other.o", "shop.o")
        return self.folder / "shop"

    @not_in_guest("the kernel makes no difference")
    def test_probes_have_their_declared_types_and_order(self):
        for compiler in "gcc", "g++":
            result = dtrace("""
                shop$target:::door-opened, shop$target:::never_fired { printf("%s\\n", probefunc); }
                shop$target:::sold { printf("%s %d %d\\n", args[0], args[1], arg2); }
                """, command=self.shop(compiler))
            self.assertClean(result)
            self.assertCountEqual(result.rows, [["1", "0", "1"], ["main"], ["pears", "-1", "-1"],
                                                ["pears", "0", "0"]])

    @not_in_guest("the kernel makes no difference")
    def test_a_listing_has_the_types_and_a_wildcard_the_pid(self):
        shop = self.shop("gcc")
        self.assertRegex(self.build("-lv", "-n", "shop*::weigh:weighed", "-c", shop).out,
                         r"(?s) shop\d+ +shop +weigh weighed\n.*args\[0\]: unsigned char\n"
                         r"\s+args\[1\]: const struct scale \*\n\s+args\[2\]: char \*\n")
        result = dtrace("""shop*:::weighed /pid == $target/ {
            printf("%d %d %s\\n", probeprov == strjoin("shop", lltostr(pid)), args[0],
                   stringof(args[2])); }""", command=shop)
        self.assertIn(["1", "200", "kg"], result.rows)

    @not_in_guest("the kernel makes no difference")
    def test_a_semaphore_in_bss_is_raised_only_for_a_process_that_is_named(self):
        self.write("main.c", """#define _SDT_HAS_SEMAPHORES 1
            #include <stdio.h>
            #include <sys/sdt.h>
            volatile unsigned short kiosk_sold_semaphore;
            int main(void) {
                puts("ready");
                while (!fflush(stdout) && getchar() > 0) {
                    STAP_PROBE(kiosk, sold);
                    printf("semaphore %d\\n", kiosk_sold_semaphore);
                }
            }""")
        self.compile("gcc", "main.c")
        with Running(program=self.folder / "a.out") as kiosk:
            kiosk.wait_for("ready")
            for which, raised in (kiosk.pid, "1"), ("*", "0"):
                script = f'BEGIN {{ printf("go\\n"); }} kiosk{which}:::sold {{ @ = count(); }}'
                with Running("dtrace", "-qn", script) as tracer:
                    tracer.wait_for("go")
                    kiosk.send()
                    self.assertEqual(kiosk.wait_for(r"semaphore (\d+)\n")[1], raised)
                    result = tracer.interrupt()
                self.assertEqual(result.rows, [["go"], ["1"]])
                self.assertEqual("sold may not fire" in result.err, which == "*")
            with Running("dtrace", "-qn", script.replace("*", str(kiosk.pid))) as tracer:
                tracer.wait_for("go")
                with open(f"/proc/{tracer.pid}/task/{tracer.pid}/children") as children:
                    keeper = os.pidfd_open(int(children.read()))
                self.addCleanup(os.close, keeper)
                tracer.interrupt(signal.SIGKILL)
            select.select([keeper], [], [], 60)
            kiosk.send()
            self.assertEqual(kiosk.wait_for(r"semaphore (\d+)\n")[1], "0")

    @not_in_guest("the kernel makes no difference")
    def test_mistakes_are_refused(self):
        self.shop("gcc")
        for probes, message in [
            ("probe weighed(int, int, int);", "fires the probe door__opened, which provider"),
            ("probe door__opened(int);", "takes 1 arguments, but main.o passes 0"),
            ("probe a(int x) : (int y);", r"bad.d:1:35: error: the program passes no such"),
            ("probe a(); probe a();", "shop:a is declared twice"),
            ("probe a(int", "the script ends here|expected"),
            (f"probe a({', '.join(['int'] * 13)});", "at most 12 arguments"),
        ]:
            self.write("bad.d", f"provider shop {{ {probes} }};")
            self.assertRefused(self.build("-G", "-s", "bad.d", "main.o"), message)
            self.assertFalse((self.folder / "bad.o").exists())


class OraclesNotes(Case):
    SCRIPT = 'shop$target:::sold { printf("%s %d %s\\n", probefunc, arg0, copyinstr(arg1)); }'

    @not_in_guest("the next test covers it")
    def test_a_probe_fires_whether_or_not_the_kernel_lets_sonde_answer(self):
        result = dtrace(self.SCRIPT, command=program("dtrace_notes"))
        self.assertClean(result, but="does not let sonde write the answer")
        self.assertEqual(result.out, f"enabled {int(not result.err)}\nmain 7 pears\n\n")

    @guest_only("some kernels let no handler write to a process")
    def test_the_program_learns_that_it_is_enabled(self):
        self.assertPrints(dtrace(self.SCRIPT, command=program("dtrace_notes")),
                          "enabled 1\nmain 7 pears\n\n")
