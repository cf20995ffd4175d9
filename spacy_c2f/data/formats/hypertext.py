"""The text of an HTML page, and where a browser's XPaths and offsets lie in it."""

import re
from collections import Counter
from html.parser import HTMLParser

from .. import limits
from ..spans import BadRecord

_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_HIDDEN = {"script", "style", "template", "title"}
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|caption|d[dlt]|div|figcaption|figure|footer|h[1-6r]|header"
    "|li|main|nav|[ou]l|p|pre|section|t[dhr]|table"
)
# A browser adds these elements where the page lacks them.
_IMPLIED = re.compile(r"/(html|body|tbody)\[1\]")
# These end where the next of their kind begins.
_SELF_ENDING = {"dd", "dt", "li", "p", "td", "th", "tr"}


class Page(HTMLParser):
    """`text` has a line for each block, and one space for each run of white space."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._characters: list[str] = []
        # The place in the text of each UTF-16 unit, which is what a browser counts.
        self._units: list[int] = []
        self._first_units = {"": 0}
        self._open: list[tuple[str, str]] = []  # each element's tag and path
        self._children = Counter[tuple[str, str]]()
        self._in_text = False
        # To a browser, <![ begins a comment. Python's parser takes it for SGML, and can fail.
        self.feed(html.replace("\r\n", "\n").replace("<![", "<!("))
        self.close()
        self.text = "".join(self._characters).rstrip()

    def locate(self, path: str, units: int) -> int | None:
        """The place in `text` of an offset in a node, or None if the page has no such place."""
        first = self._first_units.get(_IMPLIED.sub("", path.lower()).rstrip("/"))
        if first is None or not 0 <= units <= len(self._units) - first:
            return None
        is_last = first + units == len(self._units)
        return len(self.text) if is_last else min(self._units[first + units], len(self.text))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _SELF_ENDING and self._open and self._open[-1][0] == tag:
            self._open.pop()
        path = self._add_node(tag)
        if not _VOID.fullmatch(tag):
            self._open.append((tag, path))
        if len(self._open) > limits.MAX_NESTING:
            raise BadRecord(
                f"has HTML nested over the limit of {limits.MAX_NESTING} levels. Close its tags."
            )
        self._pass_tag(tag)

    def handle_endtag(self, tag: str) -> None:
        while any(open_tag == tag for open_tag, _ in self._open) and self._open.pop()[0] != tag:
            pass
        self._pass_tag(tag)

    def handle_comment(self, data: str) -> None:
        self._in_text = False

    def handle_data(self, data: str) -> None:
        if not self._in_text:
            self._add_node("text()")
        self._in_text = True
        if any(tag in _HIDDEN for tag, _ in self._open):
            return
        for char in data:
            self._units += [len(self._characters)] * (1 + (char > "\uffff"))
            if char not in " \t\n\r\f":
                self._characters.append(char)
            elif self._characters and self._characters[-1] not in " \n":
                self._characters.append(" ")

    def _add_node(self, name: str) -> str:
        parent = self._open[-1][1] if self._open else ""
        self._children[parent, name] += 1
        path = parent + _IMPLIED.sub("", f"/{name}[{self._children[parent, name]}]")
        self._first_units.setdefault(path, len(self._units))
        return path

    def _pass_tag(self, tag: str) -> None:
        self._in_text = False
        if _BLOCK.fullmatch(tag) and self._characters:
            if self._characters[-1] in " \n":
                self._characters.pop()
            self._characters.append("\n")
