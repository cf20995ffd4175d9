"""The leads, links and redirects of a dump of the English Wikipedia."""

import bz2
import re
from collections.abc import Iterator
from pathlib import Path
from sys import intern
from xml.etree.ElementTree import Element, ParseError, iterparse

import mwparserfromhell
import typer
from mwparserfromhell.definitions import is_visible
from mwparserfromhell.nodes import Node, Tag, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from ..wiki.passages import Page, split_sentences, tokenise
from .wiki import Wiki

_COMMENT = re.compile(r"\n *<!--(?:(?!-->).)*+--> *(?=\n)|<!--.*?(?:-->|\Z)", re.S)
_HEADING = re.compile(r"^=.+=[ \t]*$", re.M)
_DISAMBIGUATION = re.compile(r"\{\{\s*(?:[\w -]*disamb\w*|dab|geodis|hndis)\s*[|}]", re.I)
_TO_SECTION = re.compile(r"[^\[]*\[\[[^\]|]*#")
_HIDDEN = re.compile(r"[\s:]*(?:file|image|category) *:", re.I)
# Another wiki's prefix, such as wikt or de, is in lower case, unlike the start of `Ode: Part 2`.
_ELSEWHERE = re.compile(
    r"[a-z-]+:\S|(?i:category|draft|file|help|image|portal|special|template|user|wikipedia|wp"
    r"|wiktionary|(?:\w+ )?talk) ?:"
)
# Bold and italic marks, switches such as __NOTOC__, and the lines of lists and broken tables.
_NOT_PROSE = re.compile(r"''+(?='s\b)|''+|__[A-Z]+__|^ *[*#:;|!{}].*", re.M)
# What removed templates leave behind: `( ; born 1970)`, `(ARU, )` and `( )`.
_STRAY_MARKS = re.compile(r"(?<=\()[\s,;:]+|[,;:][\s,;:]*(?=[,;)])|\([\s,;:]*\)")
_LEAST_WORDS = 3


def read_dump(path: Path) -> Wiki:
    """From enwiki-...-pages-articles.xml.bz2, multistream or not, or from the unpacked file.

    Links come from the whole lead, including its infobox, captions and references.
    """
    pages, bodies, links = [], [], list[tuple[str, str]]()
    for page in _articles(path):
        title = intern(page.findtext("{*}title", ""))
        text = _COMMENT.sub("", page.findtext("{*}revision/{*}text", ""))
        if (redirect := page.find("{*}redirect")) is not None:
            # The element's title omits the section, so only the wikitext shows one.
            if not _TO_SECTION.match(text):
                links += _link(title, redirect.get("title", ""))
        elif not (title.endswith("(disambiguation)") or _DISAMBIGUATION.search(text)):
            # An unclosed italic mark would otherwise make the parser read its template as text.
            lead = mwparserfromhell.parse(_HEADING.split(text, maxsplit=1)[0], skip_style_tags=True)
            if paragraphs := list(_paragraphs(lead)):
                pages.append(Page([title], paragraphs[0]))
                bodies += paragraphs[1:]
                for link in lead.ifilter_wikilinks():
                    links += _link(re.sub("''+", "", _shown(link)), link.title.strip_code())
    return Wiki(pages, links, bodies)


def _articles(path: Path) -> Iterator[Element]:
    """The pages of namespace 0, including redirects."""
    try:
        with bz2.open(path) if path.suffix == ".bz2" else path.open("rb") as file:
            events = iterparse(file, ("start", "end"))
            _, root = next(events)
            if (name := root.tag.rpartition("}")[2]) != "mediawiki":
                raise ParseError(f"its root element is <{name}>, not <mediawiki>")
            for event, element in events:
                if event == "end" and element.tag.rpartition("}")[2] == "page":
                    if element.findtext("{*}ns") == "0":
                        yield element
                    root.clear()
    except (OSError, EOFError, ParseError) as error:
        raise typer.BadParameter(
            f"{path} cannot be read as a whole Wikipedia dump: {error}. "
            "Download enwiki-latest-pages-articles.xml.bz2 in full from dumps.wikimedia.org."
        ) from error


def _link(text: str, target: str) -> Iterator[tuple[str, str]]:
    """The link's text and its target's title, or nothing if the target is no article."""
    title = " ".join(target.partition("#")[0].replace("_", " ").split()).lstrip(": ")
    if title and text.strip() and not _ELSEWHERE.match(title):
        yield intern(" ".join(text.split())), intern(title)


def _paragraphs(lead: Wikicode) -> Iterator[list[str]]:
    for text in re.split(r"\n\s*\n", _NOT_PROSE.sub("", "".join(map(_shown, lead.nodes)))):
        words = tokenise(_STRAY_MARKS.sub("", text))
        if sum(map(str.isalpha, words)) >= _LEAST_WORDS:
            yield split_sentences(" ".join(words))


def _shown(node: Node) -> str:
    """The node's prose. The library's `strip_code` would keep captions, references and tables."""
    if isinstance(node, Text):
        return node.value
    if isinstance(node, Wikilink):
        hidden = _HIDDEN.match(str(node.title))
        return "" if hidden else "".join(map(_shown, (node.text or node.title).nodes))
    if isinstance(node, Tag):
        if (name := str(node.tag).lower()) in ("li", "dt", "dd", "br"):
            return " " if name == "br" else "*"
        if name in ("ref", "references", "table") or not is_visible(name):
            return ""
        return "".join(map(_shown, node.contents.nodes))
    return Wikicode([node]).strip_code()
