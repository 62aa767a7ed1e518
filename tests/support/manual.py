"""Reads the examples out of the manual's pages."""
import re
import textwrap

from harness import SOURCE

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def blocks_of(markdown):
    """The language and the text of each fenced block."""
    return [(language, textwrap.dedent(text)) for language, text in BLOCK.findall(markdown)]


def file_name(text):
    """The NAME of a block that starts with the comment `file: NAME`, or None."""
    named = re.match(r"(?:#|/\*|//) file: (\S+)", text)
    return named and named[1]


def way_in(language):
    """The README's program in this language, and the command before it, which installs the
    package from the folder $CHECKOUT."""
    blocks = blocks_of((SOURCE / "README.md").read_text())
    [at] = [i for i, block in enumerate(blocks) if block[0] == language]
    return blocks[at - 1][1].removeprefix("$ "), blocks[at][1]
