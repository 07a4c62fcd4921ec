"""The pages in headless Chromium, used as a person would use them."""

from harness import not_in_guest
from harness.browser import CONTROL, SHIFT, Browser
from harness.exports import ExportCase, pipeline, write_busy_trace
from harness.made_traces import Event

# Each fits in a thread's name.
HOSTILE = b"</script><b>\xff", '<!--"\\&lt;\x1b', "<img src=x>"
SHOWN = r"</script><b>\xff", r'<!--"\\&lt;\x1b', "<img src=x>"

PIXEL = """{ const canvas = document.querySelector('.plot canvas');
    const box = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext('2d');
    copy.drawImage(canvas, box.x - %d, box.y - %d);
    [...copy.getImageData(0, 0, 1, 1).data]; }"""
COLOUR = "getComputedStyle(document.body).getPropertyValue('--%s').trim()"


@not_in_guest("emulation makes a browser too slow")
class InChromium(ExportCase):
    def setUp(self):
        self.browser = self.enterContext(Browser())

    def tearDown(self):
        self.assertEqual(self.browser.incidents, [])

    def show(self, command, *arguments):
        self.page(command, *arguments)
        self.browser.open(self.html)

    def place(self, lane, share):
        """A point on a lane, that share of the way across."""
        _, y, _, height = self.browser.box(".names div", lane)
        x, width = self.browser.evaluate(
            "{ const {x, width} = document.querySelector('.plot').getBoundingClientRect();"
            " [x, width]; }")
        return x + share * width, y + height - 4

    def hint(self):
        return dict(zip(self.browser.texts(".tooltip dt"), self.browser.texts(".tooltip dd")))

    def hover(self, lane, share):
        self.browser.mouse("Moved", *self.place(lane, share))
        return self.hint()

    def column(self, card, number):
        return self.browser.texts(f"td:nth-child({number})", card)

    def assertInView(self, text):
        self.assertEqual(self.browser.texts(".ruler > span"), [f"{text} in view"])

    def test_the_timeline(self):
        browser = self.browser
        self.show("export", self.trace(pipeline()))
        self.assertEqual(self.hover("reader", 0.3), {
            "waiting": "38.0 ms", "reason": "descriptor", "on": "(descriptor 5 of process 7)",
            "woken by": "writer (8)", "from": "12.0 ms"})
        self.assertHas(self.hover("reader", 0.7), **{"woken by": "interrupt: disk"})
        self.assertHas(self.hover("CPU 0", 0.87), system="6.00 ms", thread="reader (7)")
        for theme in "dark", "light":
            browser.set_theme(theme)
            for activity, share in ("user", 0.05), ("waiting", 0.45), ("runnable", 0.52):
                pixel = browser.evaluate(PIXEL % self.place("reader", share))
                self.assertEqual("#" + bytes(pixel[:3]).hex(), browser.evaluate(COLOUR % activity))

        browser.drag(self.place("reader", 0.5), self.place("reader", 0.6))
        self.assertInView("10.0 ms")
        self.assertIn("runnable", self.hover("reader", 0.25))
        browser.drag(self.place("reader", 0.75), self.place("reader", 0.25), SHIFT)
        self.assertHas(self.hover("reader", 0.25), system="3.00 ms")
        browser.send("Input.dispatchKeyEvent", type="keyDown", key="s")
        self.hover("reader", 0.5)
        self.assertInView("15.0 ms")
        browser.click("button", "All")
        browser.mouse("Wheel", *self.place("reader", 0.3), deltaX=0, deltaY=-100, modifiers=CONTROL)
        self.assertInView("60.7 ms")
        browser.drag(*[self.place("reader", 0.3)] * 2)
        self.assertInView("38.0 ms")
        self.assertIn("runnable", self.hover("reader", 0.52))
        browser.type("writ", "Timeline")
        self.assertEqual(browser.texts(".names div"), ["writer8"])

        write_busy_trace(self.folder / "busy.dat", 1_200_000, cpus=16)
        self.show("export", self.folder / "busy.dat")
        self.assertRegex(browser.texts(".note", "Timeline")[0],
                         r"144 of 144 lanes have their short spans merged.*--begin 1\.0")
        self.assertEqual(self.hover("CPU 0", -0.05)["user"].split(" · ")[0],
                         self.column("CPUs", 3)[0])

    def test_tables_and_flame_graphs(self):
        browser = self.browser
        calls = [Event(201_000_000 + number, 1, 8, "sys_enter", [number, [0] * 6])
                 for number in range(20, 40)]
        self.show("export", self.trace(pipeline() + calls))
        self.assertIn("user 120 ms · 59.4%", browser.texts(".legend span", "Where"))
        self.assertEqual(self.column("System calls", 1)[:2], ["read", "getppid"])
        self.assertEqual(browser.texts("[aria-sort=descending]", "System calls"), ["total"])
        browser.click("th", "calls", "System calls")
        self.assertEqual(self.column("System calls", 2)[:3], ["3", "2", "1"])
        browser.click("th", "calls", "System calls")
        browser.click("button", "Show more", "System calls")
        self.assertEqual(self.column("System calls", 2), ["1"] * 20 + ["2", "3"])
        browser.type("PPID", "System calls")
        self.assertEqual(self.column("System calls", 1), ["getppid"])
        browser.click("th", "read", "Files")
        self.assertEqual(self.column("Files", 4), ["4.10 kB", "100 B"])
        self.assertEqual(self.column("Locks", 4), ["3.00 ms"])

        browser.evaluate("""{ const choice = document.querySelector('[aria-label=Graph]');
            choice.selectedIndex = 1; choice.dispatchEvent(new Event('change')); }""")
        browser.type("descriptor 6", "Flame")
        self.assertIn("9.9% matched", browser.texts(".muted", "Flame"))
        browser.click(".flame div", "waiting")
        self.assertHas(self.hint(), total="58.0 ms · 28.7%")
        widths = [browser.box(".flame div", name)[2] for name in ("all", "descriptor 5")]
        self.assertAlmostEqual(widths[1] / widths[0], 38 / 58, places=2)

        self.show("export", self.trace(pipeline()[:1]))
        self.assertIn("It covers no time.", browser.texts("div", "Timeline"))
        self.assertNotIn("NaN", browser.texts("main")[0])

    def test_traced_text_stays_text(self):
        browser, markup = self.browser, "document.querySelectorAll('b, img, script').length"
        trace = self.trace(pipeline(*HOSTILE)).rename(self.folder / "<b>\udcff")
        self.show("export", trace)
        self.assertTrue(browser.texts("h1")[0].endswith(r"/<b>\xff"))
        self.assertEqual(self.column("Threads", 3), [SHOWN[1], SHOWN[0]])
        self.assertEqual(self.hover(SHOWN[0], 0.3)["woken by"], f"{SHOWN[1]} (8)")
        self.assertEqual(self.hover(SHOWN[0], 0.7)["woken by"], f"interrupt: {SHOWN[2]}")
        self.assertEqual(browser.evaluate(markup), 2)

        self.show("dtrace", "-qn", r"""BEGIN { this->key = "</script><b>\377";
            @n[this->key] = count(); @h[this->key] = quantize(5);
            @big = sum(9007199254740993); exit(0); }""")
        self.assertEqual(self.column("@n", 1), [SHOWN[0]])
        self.assertEqual(self.column("@big", 1), ["9,007,199,254,740,993"])
        self.assertEqual(browser.texts("strong, .bars span", "@h"), [SHOWN[0], "4 … 7", "1"])
        self.assertEqual(browser.evaluate(markup), 2)
