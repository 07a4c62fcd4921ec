"""A string from a traced process is whole, or sonde says that it is not."""

from harness import Case, dtrace, stap, workload

OPENS = "syscall::openat:entry /pid == $target && (int)arg0 == -77/"
PRINT_PATH = OPENS + '{ printf("<%s>\\n", copyinstr(arg1)); }'
LONG_PATH = "/" + "abcdefgh/" * 111


class UserStrings(Case):
    def open_untouched(self, script):
        page = self.write("page", "/no/such/file\0")
        return dtrace(script, command=workload("paths", "untouched", page))

    def test_an_absent_page_gives_the_string_or_a_fault_at_entry(self):
        result = self.open_untouched(PRINT_PATH + 'ERROR { printf("fault\\n"); }')
        if result.out == "fault\n\n":
            self.assertStatus(result, 0)
            self.assertRegex(result.err, r"invalid address")
            self.assertRegex(result.err, r"\breturn\b", "the hint is to read it at the return")
        else:
            self.assertPrints(result, "</no/such/file>\n\n")

    def test_an_absent_page_gives_the_string_at_return(self):
        result = self.open_untouched(OPENS + """{ self->path = arg1; }
            syscall::openat:return /self->path/ {
                printf("<%s>\\n", copyinstr(self->path));
                self->path = 0;
            }""")
        self.assertPrints(result, "</no/such/file>\n\n")

    def test_systemtap_gets_a_fault_and_the_same_remedy(self):
        script = """probe syscall.openat%s {
            if (pid() == target() && $dfd == -77) println(user_string($filename)) }"""
        command = workload("paths", "untouched", self.write("page", "/no/such/file\0"))
        self.assertRefused(stap(script % "", command=command),
                           r"ERROR: user read fault at 0x.*\nhint: .* \.return probe")
        self.assertPrints(stap(script % ".return", command=command), "/no/such/file\n")

    def test_a_long_path_is_whole_under_a_larger_limit(self):
        self.assertEqual(len(LONG_PATH), 1000)
        result = dtrace(PRINT_PATH, "-xstrsize=4096", command=workload("paths", "plain", LONG_PATH))
        self.assertPrints(result, f"<{LONG_PATH}>\n\n")

    def test_an_empty_path_is_no_fault(self):
        result = dtrace(PRINT_PATH, command=workload("paths", "plain", ""))
        self.assertPrints(result, "<>\n\n")

    def test_a_cut_path_is_reported(self):
        result = dtrace(PRINT_PATH, command=workload("paths", "plain", LONG_PATH))
        self.assertClean(result, but="strings cut.*strsize")
        self.assertEqual(result.out, f"<{LONG_PATH[:255]}>\n\n")
        self.assertEqual(result.lost("strings cut"), 1)

    def test_a_path_that_just_fits_is_not_reported(self):
        result = dtrace(PRINT_PATH, command=workload("paths", "plain", LONG_PATH[:255]))
        self.assertPrints(result, f"<{LONG_PATH[:255]}>\n\n")

    def test_bytes_after_the_terminator_do_not_split_a_key(self):
        for key in "copyinstr(arg1)", "stringof((char *)copyin(arg1, 64))":
            with self.subTest(key):
                result = dtrace(f"{OPENS} {{ @[{key}] = count(); }}",
                                command=workload("paths", "tails", "word"))
                self.assertClean(result)
                self.assertEqual(result.rows, [["word", "100"]])

    def test_bytes_after_the_terminator_do_not_split_an_element(self):
        result = dtrace(OPENS + "{ @ = max(++seen[copyinstr(arg1)]); }",
                        command=workload("paths", "tails", "word"))
        self.assertClean(result)
        self.assertEqual(result.rows, [["100"]])
