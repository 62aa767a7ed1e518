"""Follows docs/tutorial.md in one shell, as its reader does.

A block with a `file:` comment is saved, and an `sh` block is run. A `text` block is what the block
before it prints: each of its lines must be there, in order, but for figures, hashes and `…`. Every
command must succeed, except that a block whose text has a Fail ends with exit code 1.
"""
import os
import re

from harness import SOURCE, TareTest
from manual import blocks_of, file_name

FROM_CHECKOUT, FROM_PACKAGE = "From a checkout", "From the Debian package"
WITH_CMAKE = "With CMake in place of pkg-config"
WITH_TOOL = "The tare command, fetched too"
FIGURE = re.compile(r"\b[0-9a-f]{7,40}\b|(?<![\w.:])[-+]?\d[\d.,]*(%| [nµm]?s\b| [KM]?i?B\b)?")


def tutorial_blocks(*left_out):
    """The blocks of all sections but those with these headings."""
    sections = re.split(r"(?m)^##+ (\w.*)\n", (SOURCE / "docs/tutorial.md").read_text())
    bodies = dict(zip(sections[1::2], sections[2::2]))
    assert set(left_out) <= set(bodies), left_out
    return [block for heading, body in bodies.items() if heading not in left_out
            for block in blocks_of(body)]


def shape(text):
    """The text without what differs from run to run: of two equal builds, either may be faster."""
    return " ".join(FIGURE.sub("#", text).replace("improved", "within budget").split())


class TutorialTest(TareTest):
    def setUp(self):
        super().setUp()
        self.env = {key: value for key, value in self.env.items()
                    if not key.startswith(("GIT_", "XDG_"))}
        self.env.update(HOME=str(self.dir), GIT_CONFIG_SYSTEM=os.devnull)

    def follow(self, blocks):
        script = "trap 'echo $? >> ~/failed.$block' ERR\n"
        for i, (language, text) in enumerate(blocks):
            if name := file_name(text):
                script += f"cat > {name} <<'END'\n{text}END\n"
            elif language == "sh":
                script += f"block={i}; exec > ~/printed.{i} 2>&1\n{text}"
            else:
                self.assertEqual((blocks[i - 1][0], language), ("sh", "text"))
        self.run_program("bash", self.write("session", script), code=None)
        for i, (language, text) in enumerate(blocks):
            if language == "sh":
                shown = "".join(text for kind, text in blocks[i + 1:i + 2] if kind == "text")
                self.check(text, shown, self.dir / f"printed.{i}", self.dir / f"failed.{i}")

    def check(self, commands, shown, printed, failed):
        context = f"\n{commands}\n{printed.read_text()}"
        self.assertEqual(failed.read_text().split() if failed.exists() else [],
                         ["1"] if re.search("^Fail", shown, re.M) else [], context)
        rest = shape(printed.read_text())
        for piece in filter(None, map(shape, re.split("[\n…]", shown))):
            _, found, rest = rest.partition(piece)
            self.assertTrue(found, f"it does not print: {piece}{context}")
