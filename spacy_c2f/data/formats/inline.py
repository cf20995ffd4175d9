"""Text with its entities marked in place, as `[mention](label)`, one text a line."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from spacy_c2f.data.reading import Reading
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.data.spans import check_text
from spacy_c2f.data.wording import quote

_MARK = re.compile(r"(?<!\\)\[((?:\\.|[^\[\]\\])*+)\]\(([^()\[\]]*+)\)")
_BROKEN_MARK = re.compile(
    r"(?<!\\)\](?:\s*+\(|\{)|(?<!\\)\[[^\[\]()]*+\([^\[\]()]*+\)(?![^\[\]]*+\])"
)
_ESCAPE = re.compile(r"\\([\[\]])")
_BULLET = re.compile(r"([-*+•]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[-=*_]{3,}|```\w*")
_OTHER_SUFFIXES = (".csv", ".tsv", ".xml", ".html", ".py")
_HEADING = re.compile(r"#{1,6}\s")
_LINK = re.compile(r"\w+://|www\.|mailto:")


def is_inline(path: Path, head: Sequence[str]) -> bool:
    suffix = path.suffix.lower()
    has_marks = any("](" in line for line in head) and suffix not in _OTHER_SUFFIXES
    return has_marks or suffix == ".md" or not "".join(head).strip()


def read_inline(path: Path, lines: Iterable[str], reading: Reading) -> None:
    is_markdown = path.suffix.lower() == ".md"
    for number, line in enumerate(map(str.strip, lines), 1):
        if is_markdown and _HEADING.match(line) and "](" not in line:
            reading.leave_out("heading")
        elif line and not _RULE.fullmatch(line):
            bullet = _BULLET.match(line) if is_markdown else None
            add_line(line[bullet.end() :] if bullet else line, f"{path}, line {number}", reading)


def add_line(line: str, place: str, reading: Reading) -> None:
    with reading.at(place):
        reading.add(_to_record(line, place, reading))


def _to_record(line: str, place: str, reading: Reading) -> Record:
    check_text(line)
    *marked, tail = _MARK.split(line)
    text = ""
    entities = []
    for before, mention, label in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
        text += _plain(before, reading)
        start = len(text)
        text += _ESCAPE.sub(r"\1", mention)
        if _LINK.match(label):
            reading.spoil(
                f"{quote(mention)} is a link to {quote(label)}. Replace it with a label, or "
                "remove the link."
            )
        else:
            entities.append(Entity(start, len(text), label))
    return Record(text + _plain(tail, reading), tuple(entities), source=place)


def _plain(text: str, reading: Reading) -> str:
    if broken := _BROKEN_MARK.search(text):
        near = text[max(0, broken.start() - 30) : broken.end() + 20]
        reading.spoil(
            f"{quote(near)} is not a whole mark. Write [mention](label), with no space between "
            "the two and no mark inside another, or put a backslash before a bracket that is "
            "part of the text."
        )
    return _ESCAPE.sub(r"\1", text)
