"""Opens the HTML pages in headless Chromium, and measures what it laid out."""
import json
import os
import random
import unittest

from harness import TareTest, needs_program
from pages import AWKWARD_NAMES, parse_html
from records import one_side, pairs, record

# The pages have no script, so this one frames them and looks in from outside.
INSPECTOR = """<!DOCTYPE html><body>%s<pre></pre><script>
function inspect(frame) {
  const page = frame.contentDocument;
  const style = element => frame.contentWindow.getComputedStyle(element);
  page.querySelectorAll('details').forEach(details => details.open = true);
  const plots = [...page.querySelectorAll('svg[role=img]')].map(e => e.getBoundingClientRect());
  return {
    name: frame.name, width: +frame.width,
    heading: page.querySelector('h1').innerText,
    names: [...page.querySelectorAll('.name b')].map(name => name.textContent),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    plots: plots.length,
    narrowest: Math.min(...plots.map(box => box.width)),
    foreign: page.querySelectorAll('script, img, link').length,
    ink: style(page.body).color, paper: style(page.body).backgroundColor,
  };
}
onload = () => document.querySelector('pre').textContent =
    JSON.stringify([...document.querySelectorAll('iframe')].map(inspect));
</script></body>"""


def brightness(colour):
    return sum(int(part) for part in colour[4:-1].split(",")) / 3


@needs_program("chromium")
class Browser(TareTest):
    def inspect(self, names, widths, *flags):
        frames = "".join(f'<iframe name="{name}" src="{name}.html" width="{width}"></iframe>'
                         for name in names for width in widths)
        path = self.write("inspector.html", INSPECTOR % frames)
        done = self.run_program(
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            f"--user-data-dir={self.dir}/profile", "--allow-file-access-from-files",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), *flags, "--dump-dom", path.as_uri())
        return json.loads(parse_html(done.stdout).texts("pre")[0])

    def write_pages(self):
        generator = random.Random(1)

        def trials(cell, factor):
            return pairs(*([scale * generator.uniform(1, 1.02) for _ in range(20)]
                           for scale in (1, factor)), cell)

        cells = AWKWARD_NAMES + [f"benchmark/{i}" for i in range(200 - len(AWKWARD_NAMES))]
        contents = {"pass": record(trials("default", 1)), "fail": record(trials("default", 2)),
                    "suite": record([t for i, cell in enumerate(cells)
                                     for t in trials(cell, 1 + (i < 3))]),
                    "one": one_side({name: [1, 2, 3] for name in AWKWARD_NAMES})}
        for name, content in contents.items():
            path = self.write(f"{name}.json", content)
            self.write(f"{name}.html", self.tare("report", path, "--format", "html").stdout)
        self.tare("history", "add", "one.json")
        self.write("history.html", self.tare("history", "show", "--format", "html").stdout)

    def test_every_page_fits_a_phone_and_a_desktop_in_light_and_dark(self):
        self.write_pages()
        expected = {"pass": ("Pass", 3), "fail": ("Fail", 3), "suite": ("Fail", 600),
                    "one": ("Measurements", 30), "history": ("History", 20)}
        views = self.inspect(expected, [360, 1200])
        self.assertEqual(len(views), 2 * len(expected))
        for view in views:
            with self.subTest(view["name"], width=view["width"]):
                heading, plots = expected[view["name"]]
                self.assertIn(heading, view["heading"])
                self.assertGreaterEqual(view["plots"], plots)
                self.assertGreater(view["narrowest"], 200)
                self.assertEqual((view["overflow"], view["foreign"]), (0, 0))
                self.assertGreater(brightness(view["paper"]) - brightness(view["ink"]), 180)
                if plots > 3:
                    self.assertLessEqual(set(AWKWARD_NAMES), set(view["names"]))
        dark, = self.inspect(["fail"], [1200], "--blink-settings=preferredColorScheme=0")
        self.assertGreater(brightness(dark["ink"]) - brightness(dark["paper"]), 180)


if __name__ == "__main__":
    unittest.main()
