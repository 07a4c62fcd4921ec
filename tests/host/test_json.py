"""--json, with scripts that need no kernel."""

from harness import Case, dtrace, sonde, stap
from harness.published import json_lines, json_table

LEAST, MOST = -2**63, 2**63 - 1
HOSTILE = r'\033[2J\n\"\\\377é'


def in_d(actions, *flags, **options):
    return dtrace(f"BEGIN {{ {actions}; exit(0); }}", "--json", *flags, **options)


def in_stap(script, *flags, **options):
    return stap(script, "--json", *flags, **options)


def said(result):
    return [(line["text"], line["values"]) for line in json_lines(result, "record")]


class Records(Case):
    def test_a_clause_is_one_record(self):
        result = in_d('printf("%s=%*d;", "a", 3, 7); trace(-2); trace("b")')
        self.assertClean(result)
        [line] = json_lines(result)
        self.assertGreater(line.pop("time"), 0)
        self.assertGreaterEqual(line.pop("cpu"), 0)
        self.assertEqual(line, {"type": "record", "probe": "dtrace:::BEGIN",
                                "text": "a=  7;-2b", "values": ["a", 7, -2, "b"]})

    def test_a_print_is_one_record(self):
        result = in_stap('probe oneshot { s = "a"; printf("%s %*d\\n", s, 2, -1); print(5) }')
        self.assertEqual(said(result), [("a -1\n", ["a", -1]), ("5", [5])])

    def test_an_empty_clause_names_its_probe(self):
        result = sonde("dtrace", "--json", "-n", "BEGIN { exit(0); } END")
        self.assertEqual([(line["probe"], line["text"]) for line in json_lines(result)],
                         [("dtrace:::BEGIN", ""), ("dtrace:::END", "")])

    def test_64_bits_are_exact(self):
        result = in_d('printf("%u %d %d", -1ul, 1ll << 63, (int)-1); @[-1ul] = sum(~(1ll << 63))')
        self.assertEqual(said(result)[0][1], [2**64 - 1, LEAST, -1])
        self.assertEqual(json_table(result, ""), {2**64 - 1: MOST})
        result = in_stap('probe oneshot { printf("%u %d", -1, 1 << 63) }')
        self.assertEqual(said(result)[0][1], [2**64 - 1, LEAST])

    def test_text_stays_text(self):
        expected = '\033[2J\n"\\\xffé'
        for result in (in_d(f's = "{HOSTILE}"; printf("%s", s); @a[s] = count()'),
                       in_stap(f'global a; probe oneshot {{ s = "{HOSTILE}"; print(s); a[s]++ }}')):
            self.assertNotIn("\033", result.out)
            self.assertEqual(said(result)[0], (expected, [expected]))
            self.assertEqual(json_table(result, "a"), {expected: 1})

    def test_bytes_are_hexadecimal(self):
        result = in_d("p = (char *)alloca(3); p[0] = 65; p[1] = 66; tracemem(p, 3)")
        self.assertEqual(said(result)[0][1], [{"hex": "414200"}])

    def test_only_committed_speculations_are_printed(self):
        result = dtrace("""
            BEGIN { a = speculation(); b = speculation(); }
            BEGIN { speculate(a); trace(1); }
            BEGIN { speculate(b); trace(2); }
            BEGIN { trace(3); }
            BEGIN { discard(a); }
            BEGIN { commit(b); }
            BEGIN { exit(0); }""", "--json", "-x", "nspec=2")
        self.assertEqual(said(result), [("3", [3]), ("2", [2])])

    def test_a_ring_keeps_whole_lines(self):
        result = dtrace("BEGIN { trace(n++); }" * 100 + "BEGIN { exit(0); }", "--json",
                        "-x", "bufpolicy=ring", "-b", "1k")
        kept = [values[0] for _, values in said(result)]
        self.assertEqual(kept, list(range(100 - len(kept), 100)))
        self.assertIn(f"overwrote {100 - len(kept)} ", json_lines(result, "warning")[0]["message"])


class Aggregations(Case):
    def test_every_function_of_d(self):
        names = ["sum", "avg", "min", "max", "stddev"]
        result = in_d("; ".join(f"@{name}_ = {name}({n})" for name in names for n in (2, 10))
                      + "; @n = count()")
        self.assertEqual([(line["measure"], line["value"]) for line in json_lines(result)],
                         [*zip(names, [12, 6, 2, 10, 4]), ("count", 1)])

    def test_keys_are_named_after_what_gave_them(self):
        result = in_d('self->v = 4; @a[probename, self->v, 1 + 1, strlen("abc"), self->v] = sum(1)')
        self.assertEqual(json_lines(result)[0]["keys"],
                         {"probename": "BEGIN", "v": 4, "key3": 2, "strlen": 3, "key5": 4})
        result = in_stap('global a; probe oneshot { n = 2; a[n, strlen("x"), "y"] <<< 1 }')
        self.assertEqual(json_lines(result, "aggregation")[0]["keys"],
                         {"n": 2, "strlen": 1, "key3": "y"})

    def test_buckets_have_their_bounds(self):
        result = in_d("@p = quantize(-5); @p = quantize(0); @p = quantize(5, 3);"
                      "@l = lquantize(-1, 0, 20, 10); @l = lquantize(19, 0, 20, 10);"
                      "@l = lquantize(20, 0, 20, 10); @g = llquantize(250, 10, 0, 3, 10)")
        self.assertEqual({line["name"]: (line["value"], [tuple(bucket.values())
                                                         for bucket in line["buckets"]])
                          for line in json_lines(result)},
                         {"p": (5, [(-7, -4, 1), (0, 0, 1), (4, 7, 3)]),
                          "l": (3, [(LEAST, -1, 1), (10, 19, 1), (20, MOST, 1)]),
                          "g": (1, [(200, 299, 1)])})

    def test_printa_comes_in_its_place_and_order(self):
        result = in_d('@a["x"] = sum(3000); @a["y"] = sum(2000); normalize(@a, 1000);'
                      'printf("before"); printa("%s %@d", @a); printf("after")')
        self.assertEqual([line.get("text") or (line["keys"]["key1"], line["value"], line["divisor"])
                          for line in json_lines(result)],
                         ["before", ("y", 2, 1000), ("x", 3, 1000), "after"])

    def test_statistics_and_arrays_come_at_the_end(self):
        result = in_stap("""global s, n, step = 7
            probe oneshot { s["a"] <<< 3; s["a"] <<< 12; n[1] += 2; n[2] += step }
            probe end { print(@hist_linear(s["a"], 0, 10, 5)); x = @sum(s["a"]) + @max(s["a"]) }""")
        buckets = [{"min": 0, "max": 4, "count": 1}, {"min": 10, "max": 14, "count": 1}]
        self.assertEqual(said(result)[0][1], [{"buckets": buckets}])
        first = json_lines(result, "aggregation")[0]
        del first["time"]
        self.assertEqual(first, {"type": "aggregation", "name": "s", "measure": "samples",
                                 "keys": {"key1": "a"}, "value": 2, "sum": 15, "max": 12,
                                 "buckets": buckets})
        self.assertEqual(list(json_table(result, "n").items()), [(2, 7), (1, 2)])


class Troubles(Case):
    def test_losses(self):
        result = in_d("@a[1] = count(); @a[2] = count(); @a[3] = count()", "-x", "aggsize=20")
        [loss] = json_lines(result, "loss")
        self.assertEqual((loss["kind"], loss["variable"], loss["count"]), ("elements", "@a", 2))
        self.assertEqual(result.lost("no room in @a"), 2)

    def test_errors_and_warnings(self):
        result = dtrace("BEGIN { n = 0; trace(1 / n); } BEGIN { exit(0); }", "--json")
        self.assertRegex(json_lines(result, "error")[0]["message"], "divide-by-zero")
        result = in_stap('probe begin { warn("careful"); error("wrong") }')
        self.assertStatus(result, 1)
        self.assertEqual([(line["type"], line["message"]) for line in json_lines(result)],
                         [("warning", "careful"), ("error", "wrong")])

    def test_a_script_that_does_not_compile(self):
        for name, text in ("a.d", "BEGIN {\n  1 +; }"), ("a.stp", "probe begin {\n  1 +; }"):
            path = self.write(name, text)
            result = sonde("run", "--json", path)
            self.assertStatus(result, 1)
            [line] = json_lines(result)
            self.assertEqual((line["type"], line["file"], line["line"], line["column"]),
                             ("failure", str(path), 2, 6))

    def test_commands_print_to_the_standard_error(self):
        for result in (dtrace('BEGIN { system("echo one"); }', "--json", "-w", command="echo two"),
                       in_stap('probe begin { system("echo one") }', "-g", command="echo two")):
            self.assertEqual((result.out, result.err), ("", "one\ntwo\n"))

    def test_a_file_leaves_the_standard_output_to_the_command(self):
        for run, script in (dtrace, "BEGIN { trace(1); }"), (stap, "probe begin { print(1) }"):
            path = self.folder / run.__name__
            self.assertPrints(run(script, "--json", "-o", path, command="echo two"), "two\n")
            self.assertRegex(path.read_text(), r'^\{.*"values":\[1\]\}\n$')

    def test_other_forms_of_output_are_refused(self):
        for words in ["dtrace", "-l"], ["stap", "-l", "begin"], ["dtrace", "--folded", "-n", "END"]:
            result = sonde(*words, "--json")
            self.assertRefused(result, "cannot be used with --json")
            self.assertEqual([line["type"] for line in json_lines(result)], ["failure"])
