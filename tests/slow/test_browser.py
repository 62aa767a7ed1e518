"""Opens the HTML pages in headless Chromium, and measures what it laid out."""
import json
import os
import random
import unittest
from pathlib import Path

from harness import TareTest, needs_program
from pages import AWKWARD_NAMES, parse_html
from records import one_side, pairs, record

# This page frames the others, and looks in from outside.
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

# Uses a flame graph as a reader would.
FLAME_READER = """<!DOCTYPE html><body>%s<pre></pre><script>
onload = () => {
  const graph = document.querySelector('iframe').contentDocument.querySelector('.flame');
  const boxes = () => Object.fromEntries([...graph.querySelectorAll('button')].map(box =>
      [box.textContent, [parseFloat(box.style.width), box.className, box.title]]));
  const click = name =>
      [...graph.querySelectorAll('button')].find(box => box.textContent === name).click();
  const enter = (control, value, kind) => {
    control.value = value;
    control.dispatchEvent(new Event(kind));
  };
  const seen = {whole: boxes()};
  click('parse');
  seen.zoomed = boxes();
  click('all');
  enter(graph.querySelector('input'), 'PARS', 'input');
  seen.searched = boxes();
  seen.found = graph.querySelector('output').textContent;
  enter(graph.querySelector('select'), '0', 'change');
  seen.reference = boxes();
  document.querySelector('pre').textContent = JSON.stringify(seen);
};
</script></body>"""


def brightness(colour):
    return sum(int(part) for part in colour[4:-1].split(",")) / 3


@needs_program("chromium")
@unittest.skipIf(Path("/snap/bin/chromium").exists(),
                 "chromium is a snap, which can't read the test's folder")
class Browser(TareTest):
    def inspect(self, names, widths, *flags, inspector=INSPECTOR):
        frames = "".join(f'<iframe name="{name}" src="{name}.html" width="{width}"></iframe>'
                         for name in names for width in widths)
        path = self.write("inspector.html", inspector % frames)
        done = self.run_program(
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            f"--user-data-dir={self.dir}/profile", "--allow-file-access-from-files",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), *flags, "--dump-dom", path.as_uri())
        return json.loads(parse_html(done.stdout).texts("pre")[0])

    def test_a_flame_graph_zooms_and_searches_and_its_names_stay_text(self):
        odd = "</script></li><img src=x>"
        content = record(pairs([1] * 10, [2] * 10))
        content["profiles"] = [{
            "cell": "default", "measure": "microseconds", "method": "ptrace", "runs": 1,
            "paired": True,
            "frames": [{"name": "app", "kind": "program"}] + [
                {"name": name, "kind": "own"} for name in ("parse", odd, "print", "gone")],
            "stacks": [{"frames": frames, "reference": [old], "candidate": [new]}
                       for frames, old, new in (([0, 1], 1000, 3000), ([0, 1, 2], 1000, 3000),
                                                ([0, 3], 2500, 2000), ([0, 4], 500, 0))]}]
        self.write("flame.json", json.dumps(content))
        self.write("flame.html", self.tare("report", "flame.json", "--format", "html").stdout)
        seen = self.inspect(["flame"], [1200], inspector=FLAME_READER)
        self.assertEqual(seen["whole"]["parse"], [75, "", "parse: 2 ms to 6 ms (+4 ms)"])
        self.assertEqual(seen["whole"]["print"][:2], [25, "lost"])
        self.assertEqual({name: box[0] for name, box in seen["zoomed"].items()},
                         {"all": 100, "app": 100, "parse": 100, odd: 50})
        self.assertEqual([name for name, box in seen["searched"].items() if "match" in box[1]],
                         ["parse"])
        self.assertEqual(seen["found"], "2 ms to 6 ms (+4 ms)")
        self.assertNotIn("gone", seen["whole"])
        self.assertEqual(seen["reference"]["gone"][0], 10)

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
