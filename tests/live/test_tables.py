"""A table keeps every key, or says how many it refused."""

import os

from harness import Case, dtrace, stap, workload

MILLION = 1_000_000


class Tables(Case):
    def assertOneRowForEachKey(self, result, keys):
        """In an emulated guest sonde can fall behind. What it then drops must be counted."""
        self.assertClean(result, but="updates dropped" if "SONDE_GUEST" in os.environ else None)
        lines = result.out.split()
        self.assertEqual(len(lines) + result.lost("updates dropped"), keys)
        self.assertGreater(len(lines), keys // 2)
        self.assertEqual(len(set(lines) & {f"{key}:1" for key in range(keys)}), len(lines))

    def test_a_million_keys_give_a_million_rows(self):
        result = dtrace("""
            syscall::getppid:entry /pid == $target/ { @[arg0] = count(); }
            END { printa("%d:%@d\\n", @); }""", command=workload("calls", 2, MILLION // 2))
        self.assertOneRowForEachKey(result, MILLION)

    def test_a_million_keys_give_a_million_rows_in_systemtap(self):
        result = stap("""
            global seen
            probe syscall.getppid { if (pid() == target()) seen[long_arg(1)]++ }
            probe end { foreach (key in seen) printf("%d:%d\\n", key, seen[key]) }""",
                      command=workload("calls", 2, MILLION // 2))
        self.assertOneRowForEachKey(result, MILLION)

    def store_and_read_back(self, *flags):
        """Stores 10,000 keys in an array, and then counts those that it holds."""
        result = dtrace("""
            syscall::getppid:entry /pid == $target && arg0 < 10000/ { stored[arg0] = 1; }
            syscall::getppid:entry /pid == $target && arg0 >= 10000/ {
                @rows = sum(stored[arg0 - 10000]);
            }""", *flags, command=workload("calls", 1, 20000))
        self.assertStatus(result, 0)
        return int(result.out), result

    def test_an_array_holds_ten_thousand_keys_by_default(self):
        rows, result = self.store_and_read_back()
        self.assertClean(result)
        self.assertEqual(rows, 10000)

    def test_a_full_array_counts_every_drop_and_names_the_remedy(self):
        rows, result = self.store_and_read_back("-x", "dynvarsize=32k")
        self.assertTrue(0 < rows < 10000, result)
        self.assertEqual(rows + result.lost(r"\bstored\b.*dynvarsize"), 10000, result)

    def test_a_full_systemtap_array_is_an_error(self):
        for use in "stored[long_arg(1)] = 1", "if (!stored[long_arg(1)]++) fresh++":
            with self.subTest(use):
                result = stap(f"""
                    global stored[1000], fresh
                    probe syscall.getppid {{ if (pid() == target()) {{ {use} }} }}
                    probe end {{ foreach (key in stored) fresh += stored[key]; println(fresh) }}
                    """, command=workload("calls", 1, 10000))
                self.assertRefused(result, r"(?i)overflow")
                self.assertRegex(result.err.splitlines()[0], r"\bstored\b")
                self.assertRegex(result.err, r"MAXMAPENTRIES|size")

    def test_a_systemtap_array_holds_its_declared_size(self):
        result = stap("""
            global stored[1000]
            probe syscall.getppid { if (pid() == target()) stored[long_arg(1)] = 1 }
            probe end { foreach (key in stored) rows++; println(rows) }""",
                      command=workload("calls", 1, 1000))
        self.assertPrints(result, "1000\n")

    def test_a_thread_takes_its_variables_with_it(self):
        result = dtrace("""
            self int calls;
            syscall::getppid:entry /pid == $target/ {
                @[arg0, self->calls] = count();
                self->calls++;
            }""", "-x", "dynvarsize=4k", command=workload("churn", 2000))
        self.assertClean(result)
        self.assertEqual(result.rows, [["0", "0", "2000"], ["1", "1", "2000"]])
