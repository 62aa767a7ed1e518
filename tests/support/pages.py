"""Reads the HTML that tare writes, and what a Markdown renderer makes of its Markdown."""
from html.parser import HTMLParser

AWKWARD_NAMES = ["<script>", "=1+1", "a|b", "'; DROP TABLE", "</td></table><img src=x>",
                 "*a* _b_ `c` ~~d~~ [e](f) $g$", "a\\|b\\", 'say "hi" &amp; ]]>',
                 "@someone #12 :tada: https://example.com", "x" * 299 + "1", "x" * 299 + "2"]


class Element:
    def __init__(self, tag, attributes, parent):
        self.tag, self.attributes, self.parent, self.children = tag, attributes, parent, []

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def all(self, tag=None, class_=None):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                if tag in (None, child.tag) and (
                        not class_ or class_ in child.attributes.get("class", "").split()):
                    found.append(child)
                found += child.all(tag, class_)
        return found

    def texts(self, tag=None, class_=None):
        return [element.text.strip() for element in self.all(tag, class_)]

    def rows(self):
        return [row.texts("td") for row in self.all("tr") if row.all("td")]


class StrictParser(HTMLParser):
    """Refuses elements that are not closed in order, which a browser would forgive."""

    def __init__(self):
        super().__init__()
        self.open = Element("", {}, None)

    def handle_starttag(self, tag, attrs):
        self.open.children.append(Element(tag, dict(attrs), self.open))
        if tag != "meta":
            self.open = self.open.children[-1]

    def handle_endtag(self, tag):
        assert tag == self.open.tag, f"</{tag}> closes <{self.open.tag}> at {self.getpos()}"
        self.open = self.open.parent

    def handle_data(self, data):
        self.open.children.append(data)


def parse_html(text):
    parser = StrictParser()
    parser.feed(text)
    assert parser.open.parent is None, f"<{parser.open.tag}> is never closed"
    return parser.open
