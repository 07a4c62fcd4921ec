"""The flags, messages and exit statuses of sonde dtrace and sonde run."""

import subprocess

from harness import SONDE, Case, Running, dtrace, sonde

TESTING = {"_DTRACE_TESTING": "t"}
HELLO = 'BEGIN { printf("hello"); exit(0); }'


def line(name, text=""):
    return f"{name:>32} {text}\n"


class Output(Case):
    def test_each_clause_that_records_shows_its_probe(self):
        result = sonde("dtrace", "-n", """
            BEGIN { unseen = 1; } BEGIN { }
            BEGIN { trace(-1); trace(1ul); trace(1l); trace((char)2); trace("text"); }
            BEGIN { exit(0); }""", env=TESTING)
        traced = f" {-1:10} {1:20} {1:19} {2:3}  {'text':33}"
        self.assertEqual(result.out, f"{'FUNCTION:NAME':>32}\n" + line(":BEGIN")
                         + line(":BEGIN", traced) + line(":BEGIN") + "\n")
        self.assertRegex(result.err, r"^dtrace: description '\s*BEGIN ' matched 4 probes\n$")

    def test_the_line_has_the_cpu_and_the_id(self):
        rows = sonde("dtrace", "-n", "BEGIN { exit(0); } END").rows
        self.assertEqual(rows[0], ["CPU", "ID", "FUNCTION:NAME"])
        self.assertEqual([row[1:] for row in rows[1:]], [["1", ":BEGIN"], ["2", ":END"]])

    def test_bytes_are_dumped(self):
        result = dtrace('BEGIN { tracemem("hello", 8, 5); exit(0); }')
        self.assertEqual(result.rows[1], ["0:", "68", "65", "6c", "6c", "6f", "hello"])

    def test_an_interrupt_runs_end_and_prints_the_aggregations(self):
        script = 'BEGIN { @ = sum(7); printf("ready\\n"); } END { printf("end"); }'
        with Running("dtrace", "-qn", script) as run:
            run.wait_for("ready")
            self.assertPrints(run.interrupt(), f"ready\n\nend\n{7:17}\n")

    def test_output_is_appended_to_a_file(self):
        path = self.write("log", "before\n")
        self.assertPrints(dtrace(HELLO, "-o", path), "")
        self.assertEqual(open(path).read(), "before\nhello\n")

    def test_output_can_be_redirected_and_emptied(self):
        path = self.folder / "other"
        result = dtrace(f"""BEGIN {{
            printf("a"); freopen("{path}"); printf("b"); ftruncate(); printf("c"); freopen("");
            printf("d"); exit(0); }}""", "-w")
        self.assertPrints(result, "ad\n")
        self.assertEqual(path.read_text(), "c")


class BufferPolicies(Case):
    # A record of one number counts as 24 bytes.
    SCRIPT = """tick-1ms /n++ < 20/ { printf("%d ", n); } tick-1ms /n == 20/ { exit(3); }
                END { printf("end"); }"""

    def test_a_ring_keeps_the_last_records(self):
        result = dtrace(self.SCRIPT, "-x", "bufpolicy=ring", "-b", 80)
        self.assertEqual((result.status, result.out), (3, "18 19 20 end\n"))
        self.assertIn("overwrote 17 earlier records", result.err)

    def test_a_full_buffer_ends_the_run(self):
        result = dtrace(self.SCRIPT, "-x", "bufpolicy=fill", "-b", 80)
        self.assertEqual((result.status, result.out), (0, "1 2 3 end\n"))
        self.assertIn("is full", result.err)


class Flags(Case):
    def test_what_could_only_mislead_is_refused(self):
        self.assertRefused(sonde("dtrace", "-i", "1"), "ID holds for one run")
        self.assertRefused(dtrace(HELLO, "-x", "cpu=99999"), "cpu=99999: it must be at most")

    def test_a_description_that_lacks_its_name_gets_a_hint(self):
        self.assertRefused(dtrace("syscall::read {}"), "as in syscall::read:entry")

    def test_the_status_is_that_of_exit(self):
        self.assertStatus(dtrace("BEGIN { exit(7); }"), 7)

    def test_bad_usage_has_status_2(self):
        for arguments in ["dtrace"], ["dtrace", "-Y"], ["dtrace", "-n"], ["run", "-c", "true"]:
            with self.subTest(arguments):
                self.assertStatus(sonde(*arguments), 2)

    def test_e_only_compiles(self):
        self.assertPrints(dtrace(HELLO, "-e"), "")

    def test_z_allows_a_description_that_matches_nothing(self):
        self.assertPrints(dtrace(HELLO + " dtrace:::NONE { exit(1); }", "-Z"), "hello\n")

    def test_scripts_share_their_variables(self):
        result = sonde("dtrace", "-q", "-n", "BEGIN { n = 4; }", "-n", "BEGIN { exit(n); }")
        self.assertStatus(result, 4)

    def test_l_lists_what_a_description_matches(self):
        rows = sonde("dtrace", "-l", "-P", "dtrace").rows
        self.assertEqual([row[-1] for row in rows], ["NAME", "BEGIN", "END", "ERROR"])

    def test_the_environment_sets_options(self):
        self.assertPrints(sonde("dtrace", "-n", HELLO, env={"DTRACE_OPT_QUIET": ""}), "hello\n")

    def test_an_unused_argument_is_refused(self):
        self.assertRefused(dtrace(HELLO, "extra"), r"does not use argument \$1")

    def test_map_renames_a_probe(self):
        result = dtrace("BEGIN { exit(0); } dtrace:::OLD { trace(probename); }",
                        "--map", "dtrace:::OLD=dtrace:::END")
        self.assertPrints(result, "END\n")

    def test_libraries_are_read_in_the_order_of_their_needs(self):
        self.write("a.d", "#pragma D depends_on library b.d\ninline int A = B + 1;\n")
        self.write("b.d", "inline int B = 4;\n")
        self.assertStatus(dtrace("BEGIN { exit(A); }", "-L", self.folder), 5)


class Scripts(Case):
    SCRIPT = "BEGIN, dtrace:::NONE { trace(N + $1); exit(0); }\n"

    def test_run_takes_the_flags_of_the_first_line(self):
        path = self.write("script", "#!/usr/sbin/dtrace -C -DN=40 -qZs\n" + self.SCRIPT)
        self.assertPrints(sonde("run", path, "2"), "42\n")

    def test_a_script_runs_through_a_link(self):
        (self.folder / "dtrace").symlink_to(SONDE)
        path = self.folder / "script"
        path.write_text(f"#!{self.folder}/dtrace -C -DN=40 -qZs\n" + self.SCRIPT)
        path.chmod(0o755)
        self.assertEqual(subprocess.check_output([path, "2"], text=True), "42\n")

    def test_run_refuses_to_guess_the_language(self):
        self.assertRefused(sonde("run", self.write("script", HELLO)), "which language")


class Limits(Case):
    def assertTooMuch(self, script, pattern):
        self.assertRefused(sonde("dtrace", "-s", self.write("big.d", script)), pattern)

    def test_deep_nesting_is_refused(self):
        many = 100000
        for script in ("BEGIN { " + "(" * many, "BEGIN " + "{" * many, "BEGIN { " + "-!" * many,
                       "BEGIN { " + "if (1) " * many, "BEGIN { " + "x = " * many,
                       "int " + "*" * many, "struct { " * many):
            with self.subTest(script[:12]):
                self.assertTooMuch(script, "nested more than")

    def test_a_long_chain_is_refused(self):
        self.assertTooMuch("BEGIN { trace(pid" + " + pid" * 100000 + "); }", "levels deep")

    def test_a_struct_with_too_many_members_is_refused(self):
        members = "".join(f"int m{n};" for n in range(100000))
        self.assertTooMuch("struct s {" + members + "};", "at most 4096 members")

    def test_inlines_cannot_multiply_without_end(self):
        doublings = "".join(f"inline int i{n + 1} = i{n} + i{n};\n" for n in range(60))
        self.assertTooMuch("inline int i0 = pid;\n" + doublings, "expressions")


class Commands(Case):
    NAME = "a,b  *;echo c"

    def shell(self, script):
        """What the script prints in a process that is called NAME."""
        link = self.folder / self.NAME
        link.unlink(missing_ok=True)
        link.symlink_to(SONDE)
        result = sonde("dtrace", "-wqn", f"{script} BEGIN {{ exit(0); }}", program=link)
        self.assertClean(result)
        return result.out.rstrip()

    def test_traced_text_stays_text_however_it_is_passed_on(self):
        for script in (
                'string v[2]; BEGIN { *(v + 1) = execname; system("echo %s", v[1]); }',
                """struct s { string n; } v[1];
                   BEGIN { this->p = &v[0]; this->p->n = execname; system("echo %s", v[0].n); }""",
                """BEGIN { this->a = strtok(execname, ",");
                           system("echo a,%s", strtok(NULL, ",")); }"""):
            with self.subTest(script):
                self.assertEqual(self.shell(script), self.NAME)

    def test_traced_text_is_one_word_in_any_quotes(self):
        for word in ("%s", '"%s"', "'%s'", '"$(printf %%s %s)"', '"`printf %%s %s`"',
                     '"$( (printf %%s "%s") )"', '"$(true)"%s', '"$(printf %%s \'%s\')"'):
            with self.subTest(word):
                word = word.replace('"', '\\"')
                self.assertEqual(self.shell(f'BEGIN {{ system("printf :%%s {word}", execname); }}'),
                                 f":{self.NAME}")

    def test_the_scripts_own_text_is_a_command(self):
        self.assertEqual(self.shell("""string v[2];
            BEGIN { v[1] = "echo 1"; system("%s; %s", v[1], strtok("echo 2,", ",")); }"""), "1\n2")


class Misspellings(Case):
    def test_a_listing_does_not_pass_over_a_word_that_lacks_its_flag(self):
        self.assertRefused(dtrace("BEGIN", "-l", "END"), "does not use argument .1, 'END'")

    def test_one_field_too_many_may_be_empty(self):
        self.assertEqual(dtrace(":dtrace:::BEGIN { trace(7); exit(0); }").rows, [["7"]])
        self.assertRefused(dtrace("x:dtrace:::BEGIN"), "too many fields")

    def test_built_ins_are_suggested(self):
        self.assertRefused(dtrace('BEGIN { prinf("a"); }'), "did you mean print")
        self.assertRefused(dtrace("BEGIN { trace(execnmae); }"), "did you mean execname")
