"""Turns a screen that `tmux capture-pane -e -p -N` printed into an SVG picture.

Blocks and lines are drawn as shapes, as terminals draw them, so that they join in any font.
"""
import html
import re
import sys
import unicodedata
from dataclasses import dataclass, replace

WIDTH, HEIGHT, MARGIN = 9, 18, 14
GROUND, INK = "#15171c", "#d5d9e0"
THEME = ["#15171c", "#ef6b73", "#8fd17f", "#f0c674", "#6ca0f5", "#d18cf0", "#62c9dd", "#d5d9e0"]

# Rectangles as (left, top, width, height) within a cell.
ACROSS, DOWN = (0, 9, 9, 1), (4, 0, 1, 18)
SHAPES: dict[str, list[tuple[float, float, float, float]]] = {
    "─": [ACROSS], "│": [DOWN], "━": [(0, 7, 9, 4)], "▌": [(0, 0, 4, 18)],
    "├": [DOWN, (4, 9, 5, 1)], "└": [(4, 0, 1, 10), (4, 9, 5, 1)],
    **{block: [(0, HEIGHT * (7 - i) / 8, WIDTH, HEIGHT * (i + 1) / 8)]
       for i, block in enumerate("▁▂▃▄▅▆▇█")},
}


@dataclass(frozen=True)
class Pen:
    ink: str = INK
    ground: str = GROUND
    bold: bool = False
    reverse: bool = False


def color(number: int) -> str:
    """One of xterm's 256."""
    if number < 16:
        return THEME[number % 8]
    if number >= 232:
        return "#" + f"{8 + (number - 232) * 10:02x}" * 3
    levels = [(number - 16) // step % 6 for step in (36, 6, 1)]
    return "#" + "".join(f"{55 + level * 40 if level else 0:02x}" for level in levels)


def change_pen(pen: Pen, parameters: str) -> Pen:
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code in (1, 22):
            pen = replace(pen, bold=code == 1)
        elif code in (7, 27):
            pen = replace(pen, reverse=code == 7)
        elif 30 <= code <= 49:
            if code % 10 == 8:
                next(codes)
                chosen = color(next(codes))
            else:
                chosen = color(code % 10) if code % 10 < 8 else INK if code < 40 else GROUND
            pen = replace(pen, ink=chosen) if code < 40 else replace(pen, ground=chosen)
    return pen


def rectangle(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}"/>'


def draw_cell(character: str, x: int, y: int, pen: Pen) -> list[str]:
    ink, ground = (pen.ground, pen.ink) if pen.reverse else (pen.ink, pen.ground)
    parts = [rectangle(x, y, WIDTH, HEIGHT, ground)] if ground != GROUND else []
    if character in SHAPES:
        parts += [rectangle(x + left, y + top, width, height, ink)
                  for left, top, width, height in SHAPES[character]]
    elif character != " ":
        weight = ' font-weight="bold"' if pen.bold else ""
        parts.append(f'<text x="{x}" y="{y + 14}" fill="{ink}"{weight}>'
                     f"{html.escape(character)}</text>")
    return parts


def picture(screen: str, columns: int) -> str:
    pen = Pen()
    parts: list[str] = []
    lines = screen.removesuffix("\n").split("\n")
    for row, line in enumerate(lines):
        column = 0
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                pen = change_pen(pen, parameters)
                continue
            parts += draw_cell(character, MARGIN + column * WIDTH, MARGIN + row * HEIGHT, pen)
            column += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    width, height = columns * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="DejaVu Sans Mono, monospace" font-size="15" shape-rendering="crispEdges">',
        rectangle(0, 0, width, height, GROUND), *parts, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit("Usage: terminal_picture.py COLUMNS < SCREEN > PICTURE.svg")
    sys.stdout.buffer.write(picture(sys.stdin.buffer.read().decode(), int(sys.argv[1])).encode())
