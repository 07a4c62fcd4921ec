"""Input beyond a limit of docs/limits.md is refused by name, in little time and memory.

The limits on nesting and on what multiplies are tested with each language's command.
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
