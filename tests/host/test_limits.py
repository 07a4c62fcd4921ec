"""Input beyond a limit of docs/limits.md is refused by name, in little time and memory.

The limits on what multiplies are tested with each language's command.
"""

import functools
import os

from harness import SONDE, Case, sonde

CPU_SECONDS, MEMORY_MIB = 30, 1024
TRACE = "trace { major = 1; minor = 8; byte_order = le; };"
BYTE = "integer { size = 8; }"


@functools.cache
def is_sanitized():
    return b"__asan_init" in SONDE.read_bytes()


def capped(*arguments, mib=MEMORY_MIB):
    # A sanitizer reserves far more addresses than it uses, so it has to keep the cap itself.
    memory = [] if is_sanitized() else [f"--as={mib << 20}"]
    options = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={2 * MEMORY_MIB}"
    return sonde(f"--cpu={CPU_SECONDS}", *memory, SONDE, *arguments, program="prlimit",
                 env={"ASAN_OPTIONS": options}, privileged=False)


class Limits(Case):
    def run_script(self, name, text):
        return capped("run", self.write(name, text))

    def dump(self, metadata, stream=b"", **cap):
        self.write("metadata", TRACE + metadata)
        self.write("stream", stream)
        return capped("dump", self.folder, **cap)

    def test_the_size_of_a_script(self):
        for name, text in ("a.d", "BEGIN { exit(0); }"), ("a.stp", "probe oneshot {}"):
            self.assertStatus(self.run_script(name, text.ljust(16 << 20)), 0)
            self.assertRefused(self.run_script(name, text.ljust((16 << 20) + 1)), "16 MiB")

    def test_a_script_with_no_end(self):
        self.assertRefused(capped("dtrace", "-s", "/dev/zero"), "16 MiB")

    def test_the_size_of_a_string(self):
        d, stap = ["dtrace", "-qn", "BEGIN { exit(0); }"], ["stap", "-e", "probe oneshot {}"]
        for command, option in (d, "-xstrsize="), (stap, "-DMAXSTRINGLEN="):
            self.assertClean(capped(*command, f"{option}32768"))
            self.assertRefused(capped(*command, f"{option}32769"), "(at most|to) 32768")

    def test_the_size_of_a_variable(self):
        script = "struct s { char bytes[%d]; } x; BEGIN { x.bytes[0] = 1; exit(0); }"
        self.assertClean(capped("dtrace", "-qn", script % 65536))
        self.assertRefused(capped("dtrace", "-qn", script % 65537), "at most 65536")
        self.assertRefused(capped("dtrace", "-qn", script % (1 << 30)), "256 MiB")

    def test_the_keys_of_an_array(self):
        script = "global a probe oneshot {{ a[{0}] = 7; println(a[{0}]) }}"
        self.assertPrints(self.run_script("a.stp", script.format(",".join("1" * 9))), "7\n")
        self.assertRefused(self.run_script("a.stp", script.format(",".join("1" * 10))),
                           "at most 9 keys")

    def test_nesting(self):
        shapes = {450: lambda n: "x = " + "(" * n + "7" + ")" * n + ";",
                  240: lambda n: "if (x) {" * n + "x = 7;" + "}" * n,
                  480: lambda n: "if (!x) x = 2; else " * n + "x = 7;"}
        for name, text in (("a.d", "BEGIN { x = 1; %s trace(x); exit(0); }"),
                           ("a.stp", "probe oneshot { x = 1; %s println(x) }")):
            for most, shape in shapes.items():
                with self.subTest(name, most=most):
                    self.assertEqual(self.run_script(name, text % shape(most)).rows[-1][-1], "7")
                    self.assertRefused(self.run_script(name, text % shape(501)), "500 deep")

    def test_a_chain_of_aliases(self):
        def chain(count):
            aliases = "".join(f"probe a{n + 1} = a{n} {{}}\n" for n in range(count - 1))
            return self.run_script("a.stp", f"probe a0 = begin {{}} {aliases}"
                                            f"probe a{count - 1} {{ println(7) exit() }}")

        self.assertPrints(chain(50), "7\n")
        self.assertRefused(chain(51), "more than 50 others")

    def test_a_regular_expression(self):
        script = 'probe oneshot { println("a%s" =~ "a.{%d}b") }'
        self.assertPrints(self.run_script("a.stp", script % ("b" * 13, 12)), "1\n")
        self.assertRefused(self.run_script("a.stp", script % ("", 100)), "too large")

    def test_the_probes_of_a_description(self):
        def listing(functions):
            source = self.write("many.s", ".globl main\nmain: ret\n" + "".join(
                f".type f{n}, %function\nf{n}: ret\n.size f{n}, . - f{n}\n"
                for n in range(functions)))
            self.assertStatus(sonde("-o", "many", source, program="cc", cwd=self.folder), 0)
            return capped("dtrace", "-ln", "pid$target:a.out:f[0-9]*:entry",
                          "-c", self.folder / "many")

        self.assertEqual(len(listing(250_000).rows), 1 + 250_000)
        self.assertRefused(listing(250_001), "more than 250000 probes")

    def test_the_size_of_metadata(self):
        os.truncate(self.write("metadata", TRACE), (256 << 20) + 1)
        self.assertRefused(capped("dump", self.folder), "256 MiB")

    def test_fields_that_multiply(self):
        doublings = "".join(f"struct s{n + 1} {{ struct s{n} a; struct s{n} b; }};"
                            for n in range(40))
        self.assertRefused(self.dump(f"struct s0 {{ {BYTE} x; }}; {doublings}"
                                     "event { name = a; fields := struct s40; };", mib=64),
                           "2097152")

    def test_the_values_of_an_event(self):
        event = "event { name = a; fields := struct { struct { } many[4000][4000]; %s x; }; };"
        self.assertRefused(self.dump(event % BYTE, b"\1"), "values")
