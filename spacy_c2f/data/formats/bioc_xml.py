"""BioC's XML, whose documents are put in the shape of its JSON."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from ...errors import C2FError
from ..reading import Reading
from . import bioc

# A file is BioC if it has all three, which prose that merely names an element does not.
_SIGNS = (
    re.compile(r"^[ \t]*<(\?xml|!|collection\b|document\b)", re.MULTILINE),
    re.compile(r"<(!DOCTYPE )?(collection|document)[\s>]"),
    re.compile(r"<(passage|infon|source)[\s/>]|BioC\.dtd"),
)


def is_bioc_xml(path: Path, head: Sequence[str]) -> bool:
    start = "".join(head)
    return all(sign.search(start) for sign in _SIGNS)


def read_bioc_xml(path: Path, lines: Iterable[str], reading: Reading) -> None:
    for place, document in iter_documents(path, lines):
        with reading.at(place):
            bioc.add_document(document, place, reading)


def iter_documents(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Stream the documents, each with its place."""
    number = 0
    for element in _iter_elements(path, lines):
        if element.tag.rpartition("}")[2] == "document":
            number += 1
            passages = [
                _level(passage) | {"sentences": list(map(_level, passage.findall("{*}sentence")))}
                for passage in element.findall("{*}passage")
            ]
            id = element.findtext("{*}id", "").strip()
            yield f"{path}, document {number}", _level(element) | {"id": id, "passages": passages}
            element.clear()
    if not number:
        raise C2FError(f"{path} has no <document> element. Export it as BioC, with its documents.")


def _iter_elements(path: Path, lines: Iterable[str]) -> Iterator[Element]:
    """Each element as it ends. ElementTree loads no DTD and no external entity."""
    parser: Any = XMLPullParser()
    has_begun, blank_lines = False, 0
    try:
        for line in lines:
            # XML allows nothing before its declaration, but pasted files often have a blank line.
            if has_begun or line.strip():
                parser.feed(line if has_begun else line.lstrip())
                has_begun = True
                yield from (element for _, element in parser.read_events())
            else:
                blank_lines += 1
        parser.close()
        yield from (element for _, element in parser.read_events())
    except ParseError as error:
        number, column = error.position
        raise C2FError(
            f"{path} is not XML ({ErrorString(error.code)} at line {number + blank_lines}, column "
            f"{column + 1}). Correct it, or export the file again if it was cut off. In a text, "
            "write & as &amp;, < as &lt; and other characters as they are."
        ) from None


def _level(element: Element) -> dict[str, Any]:
    """What a document, a passage and a sentence have in common."""
    return {
        "offset": element.findtext("{*}offset"),
        "text": _text(element),
        "annotations": list(map(_annotation, element.findall("{*}annotation"))),
        "relations": [relation.attrib for relation in element.findall("{*}relation")],
    }


def _annotation(element: Element) -> dict[str, Any]:
    infons = element.findall("{*}infon")
    return {
        "id": element.get("id"),
        "infons": {infon.get("key"): (infon.text or "").strip() for infon in infons},
        "locations": [location.attrib for location in element.findall("{*}location")],
        "text": _text(element),
    }


def _text(element: Element) -> str:
    return "".join(part for text in element.findall("{*}text") for part in text.itertext())
