"""Runs the manual's examples, and checks its links and every help screen.

On one page, in order and in one folder: a block that starts with `# file: NAME` is saved, a C
block with a `main` is compiled and run, an `sh` block is run, and a `json` block is parsed.
A `console` block is a transcript, of which only the flags are checked.
"""
import os
import re
import unittest

from harness import BUILD, SANITIZER, SOURCE, TareTest, strict_json

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
FLAGS = [line.split() for line in (BUILD / "manual" / "flags.txt").read_text().splitlines()]
COMMANDS = [words[0] for words in FLAGS if len(words) == 1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@unittest.skipIf(SANITIZER, "the examples link the library as a user would, with no sanitizer")
class Examples(TareTest):
    def run_page(self, page):
        self.env.update(PATH=f"{BUILD}:{BUILD}/examples:{os.environ['PATH']}",
                        PKG_CONFIG_PATH=str(BUILD))
        for language, text in BLOCK.findall(page.read_text()):
            if named := re.match(r"(?:#|/\*|//) file: (\S+)", text):
                self.write(named[1], text)
            if language in ("c", "cpp") and "int main(" in text:
                self.write(f"example.{language}", text)
                self.run_program("sh", "-ec", f"{'cc' if language == 'c' else 'c++'} -Wall -Werror "
                                 f"example.{language} $(pkg-config --cflags --libs tare) -o example"
                                 + ("" if named else "; ./example"))
            elif language == "sh":
                self.run_program("sh", "-ec", text)
            elif language == "json":
                strict_json(text)


for each in PAGES:
    setattr(Examples, "test_" + each.stem, lambda self, page=each: self.run_page(page))


class Reference(TareTest):
    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page.name)

    def test_transcripts_use_flags_that_exist(self):
        known = {tuple(words[:2]) for words in FLAGS}
        for page in PAGES:
            text = page.read_text().replace("\\\n", " ")
            for command, rest in re.findall(rf"\btare ({'|'.join(COMMANDS)}) ([^`|\n]*)", text):
                for flag in re.findall(r"(?<= )--[a-z-]+", " " + re.sub(r"'.*?'| -- .*", "", rest)):
                    if not flag.startswith("--help"):
                        self.assertIn((command, flag), known, page.name)

    def test_every_flag_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        self.assertEqual({words[1] for words in FLAGS if len(words) == 3
                          and not re.search(words[1] + r"(?![\w-])", manual)}, set())

    def test_each_help_fits_a_screen_and_has_an_example(self):
        self.assertEqual(len(COMMANDS), 10)
        for command in ((), *((name,) for name in COMMANDS)):
            lines = self.tare(*command, "--help").stdout.splitlines()
            self.assertLessEqual(len(lines), 24, command)
            self.assertTrue(any(line.startswith("Example: ") for line in lines), command)
            for line in lines + self.tare(*command, "--help-all").stdout.splitlines():
                self.assertLessEqual(len(line), 80, line)


if __name__ == "__main__":
    unittest.main()
