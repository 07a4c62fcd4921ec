"""The Makefile's ways to install. They use the build folder, so no other test may run with them."""

from harness import Case, not_emulated, sonde


@not_emulated("a guest does not build")
class Install(Case):
    def install_links(self):
        return sonde("install-links", f"DESTDIR={self.folder}", program="make")

    def test_the_links_run_their_languages(self):
        self.assertStatus(self.install_links(), 0)
        programs = self.folder / "usr/local/bin"
        self.assertPrints(sonde("-qn", "BEGIN { trace(7); exit(0); }", program=programs / "dtrace"),
                          "7\n")
        self.assertPrints(sonde("-e", "probe oneshot { print(7) }", program=programs / "stap"), "7")

    def test_a_link_replaces_no_program(self):
        (self.folder / "usr/local/bin").mkdir(parents=True)
        theirs = self.write("usr/local/bin/stap", "theirs")
        self.assertIn("File exists", self.install_links().err)
        self.assertEqual(theirs.read_text(), "theirs")
