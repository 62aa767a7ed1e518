"""Runs the manual's examples, and checks its links and every help screen.

On one page, in order and in one folder: a block that starts with `# file: NAME` is saved, a C
block with a `main` is compiled and run, an `sh` block is run, a `json` block is parsed, and a
contract is checked. A `console` block is a transcript, of which only the flags are checked.
A page with none of these has no test of its own. The tutorial is one session, whose output is
checked too: see support/tutorial.py. The slow tests run the README's Rust, Go and Python.
"""
import os
import re
import unittest
from operator import methodcaller

from harness import BUILD, SANITIZER, SOURCE, TareTest, strict_json
from manual import BLOCK, blocks_of, file_name
from tutorial import FROM_PACKAGE, WITH_CMAKE, WITH_TOOL, TutorialTest, tutorial_blocks

PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted(SOURCE.glob("docs/*.md"))]
# A block in any other language, such as `bash` for `sh`, would go unrun without a word.
LANGUAGES = {"", "c", "cpp", "sh", "json", "yaml", "console", "text", "cmake", "ini", "promql",
             "rust", "go", "python"}
FLAGS = [line.split() for line in (BUILD / "manual" / "flags.txt").read_text().splitlines()]
COMMANDS = [words[0] for words in FLAGS if len(words) == 1]
unsanitized = unittest.skipIf(SANITIZER, "the examples link the library with no sanitizer")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def steps_of(page):
    """What the page's examples ask for, each as a function of the test."""
    for language, text in blocks_of(page.read_text()):
        if named := file_name(text):
            yield methodcaller("write", named, text)
        if language in ("c", "cpp") and "int main(" in text:
            yield methodcaller("write", f"example.{language}", text)
            yield shell(f"{'cc' if language == 'c' else 'c++'} -Wall -Werror example.{language} "
                        "$(pkg-config --cflags --libs tare) -o example"
                        + ("" if named else "; ./example"))
        elif language == "sh":
            yield shell(text)
        elif language == "json":
            yield lambda _, text=text: strict_json(text)
        elif language == "yaml" and not named and re.search("^cells:", text, re.M):
            yield methodcaller("tare", "gate", "-", "--check", input=text)


def shell(script):
    return methodcaller("run_program", "sh", "-ec", script)


@unsanitized
class Examples(TareTest):
    def follow(self, steps):
        self.env.update(PATH=f"{BUILD}:{BUILD}/examples:{os.environ['PATH']}",
                        PKG_CONFIG_PATH=str(BUILD))
        for step in steps:
            step(self)

    def test_a_broken_example_of_each_kind_fails(self):
        for language, text in (("c", "int main(void) { return 1; }"), ("sh", "tare nothing"),
                               ("json", "[NaN]"), ("yaml", "cells: [{rum: x}]")):
            page = self.write("page.md", f"1. So:\n   ```{language}\n   {text}\n   ```\n")
            with self.subTest(language), self.assertRaises((AssertionError, ValueError)):
                self.follow(steps_of(page))


for each in PAGES:
    if each.stem != "tutorial" and (found := list(steps_of(each))):
        setattr(Examples, "test_" + each.stem, lambda self, steps=found: self.follow(steps))


@unsanitized
class Tutorial(TutorialTest):
    def test_it_fails_and_names_the_function_and_the_commit(self):
        (self.dir / "build").symlink_to(BUILD)
        (self.dir / "packaging").symlink_to(SOURCE / "packaging")
        blocks = tutorial_blocks(FROM_PACKAGE, WITH_CMAKE, WITH_TOOL)
        self.assertRegex("".join(text for language, text in blocks if language == "text"),
                         "(?s)Pass.*Fail.*find_product.*order_seconds.p90.*Simplify the search")
        self.follow(blocks)

    def test_other_words_or_another_exit_code_are_noticed(self):
        for i, (commands, shown) in enumerate((("echo Pass in 3 ms", "Pass by 3 ms"),
                                               ("echo Fail", "Fail"), ("false; true", ""))):
            with self.subTest(commands), self.assertRaises(AssertionError):
                self.follow([("sh", ":\n")] * i + [("sh", commands), ("text", shown)])


class Reference(TareTest):
    def test_every_block_is_in_a_known_language(self):
        found = {language for page in PAGES for language, _ in BLOCK.findall(page.read_text())}
        self.assertIn("sh", found)
        self.assertEqual(found - LANGUAGES, set())

    def test_every_link_leads_somewhere(self):
        links = [(page, *link) for page in PAGES
                 for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())]
        self.assertGreater(len(links), len(PAGES))
        for page, path, anchor in links:
            target = page.parent / path if path else page
            self.assertTrue(target.exists(), f"{page.name}: {path}")
            if anchor:
                self.assertIn(anchor, anchors(target), page.name)

    def test_transcripts_use_flags_that_exist(self):
        text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
        used = {(command, flag)
                for command, rest in re.findall(rf"\btare ({'|'.join(COMMANDS)}) ([^`|\n]*)", text)
                for flag in re.findall(r"(?<= )--(?!help)[a-z-]+",
                                       " " + re.sub(r"'.*?'| -- .*", "", rest))}
        self.assertGreater(len(used), len(COMMANDS))
        self.assertEqual(used - {tuple(words[:2]) for words in FLAGS}, set())

    def test_every_flag_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        self.assertEqual({words[1] for words in FLAGS if len(words) == 3
                          and not re.search(words[1] + r"(?![\w-])", manual)}, set())

    def test_each_help_fits_a_screen_and_has_an_example(self):
        self.assertEqual(len(COMMANDS), 11)
        for command in ((), *((name,) for name in COMMANDS)):
            lines = self.tare(*command, "--help").stdout.splitlines()
            self.assertLessEqual(len(lines), 24, command)
            self.assertTrue(any(line.startswith("Example: ") for line in lines), command)
            for line in lines + self.tare(*command, "--help-all").stdout.splitlines():
                self.assertLessEqual(len(line), 80, line)


if __name__ == "__main__":
    unittest.main()
