"""Prints the Rust crates' public items with their signatures, without the parameters' names.

Macros make many of them, so they are read from rustdoc's pages. Usage: rust.py CRATE_FOLDER
"""
import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FIELD = re.compile(r'(?s)id="(?:structfield|variant\.\w+\.field)\.\w+".*?<code>(.*?)</code>')
# Later compilers list more of the traits that a type has by itself.
AUTOMATIC = re.compile(r"impl(?:<.*?>)? (?:Send|Sync) ")


def plain(markup):
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", re.sub(
        r'(?s)<span class="notable-traits">.*|<a[^>]*class="tooltip".*?</a>', "",
        re.sub(r'<(?:br|div|span class="where)', r" \g<0>", markup)))).split())
    text = re.sub(r"(?<=PartialEq)<.*>(?= for )|(?<=\() |,? (?=\))|,$", "", text)
    return re.sub(r"(?:(?<=\()|(?<=, ))(?:mut )?[a-z_]\w*: ", "", text)


def items(page, text):
    kind, _, name = page.stem.partition(".")
    path = "::".join([*page.parent.parts, name])
    if page.stem == "index":
        yield from (path + name for name in re.findall(r'id="reexport\.(\w+)"', text))
    if not name or 'http-equiv="refresh"' in text:
        return
    yield f"{path}: {kind}"
    if kind in ("fn", "constant", "type"):
        line = plain(re.search(r'(?s)<pre class="rust[^>]*>(.*?)</pre>', text)[1])
        yield f"{path}: {line.partition(' = ')[0] if kind == 'constant' else line}"
        return
    for field in FIELD.findall(text):
        yield f"{path}: field {plain(field)}"
    own, _, automatic = text.partition('id="blanket-implementations"')[0].partition(
        'id="synthetic-implementations"')
    for variant in re.findall(r'id="variant\.(\w+)"', own):
        yield f"{path}: variant {variant}"
    for part, is_kept in ((own, re.compile(r"pub |impl(?!.*Structural).* for ").match),
                          (automatic, AUTOMATIC.match)):
        for header in re.findall(r'(?s)class="code-header[^>]*>(.*?)</h[34]>', part):
            if is_kept(line := plain(header)):
                yield f"{path}: {line.partition(' = ')[0] if 'pub const' in line else line}"


def names(crate):
    with tempfile.TemporaryDirectory() as pages:
        subprocess.run(["rustdoc", "--edition=2021", "--crate-name=tare", "--cap-lints=allow",
                        "-o", pages, crate / "src/lib.rs"], check=True)
        for page in Path(pages, "tare").rglob("*.html"):
            yield from items(page.relative_to(pages), page.read_text())
    for feature in re.findall(r"(?m)^(\w+) = \[", (crate / "Cargo.toml").read_text()):
        yield f"tare: feature {feature}"
    # This crate has no macros, and rustdoc would need its dependency.
    for item in re.findall(r"(?m)^ *(pub [^{;]*)", (crate / "metrics/src/lib.rs").read_text()):
        yield "tare_metrics: " + plain(html.escape(item.replace("mut self", "self")))


if __name__ == "__main__":
    print(*sorted(set(names(Path(sys.argv[1])))), sep="\n")
