"""PubTator: a title line, an abstract line, and then a line for each mark or relation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ...errors import C2FError
from ..reading import Reading
from ..spans import BadRecord
from ..wording import locate, quote
from .joined_tags import has_joined_tags
from .marks import whole_number
from .standoff import Standoff, add_text

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")
_RELATION = re.compile(r"[^\t]+\t[A-Za-z]{2}[^\t]*\t[^\t]+\t[^\t]")

_Line = tuple[int, str]


def is_pubtator(path: Path, head: Sequence[str]) -> bool:
    lines = [line.strip() for line in head if line.strip()]
    for line, following in pairwise(lines):
        if (match := _TEXT.match(line)) and following.startswith(
            (f"{match[1]}|a|", f"{match[1]}\t") if match[2] == "t" else f"{match[1]}\t"
        ):
            return True
    # The file may hold only titles. But 1998|t|O can also be a token with two tags.
    first = _TEXT.match(lines[0]) if lines else None
    return bool(first and first[1].isdigit()) and not has_joined_tags(path, head)


def read_pubtator(path: Path, lines: Iterable[str], reading: Reading) -> None:
    """Read each title with its abstract as one text, which is what the offsets count."""
    for place, id, block in _iter_documents(path, lines):
        with reading.at(place):
            title, abstract, rest = _split(id, block)
            rows = []
            for number, line in rest:
                if _RELATION.match(line):
                    reading.leave_out("relation")
                else:
                    rows.append((id, number, line))
            spans = reading.sift(lambda row: _parse_mark(*row), rows)
            # Blanks after the title may or may not have been counted, and so may a CRLF.
            starts = (f"{title.rstrip()} ", f"{title} ", f"{title.rstrip()}  ")
            add_text([(start + abstract).rstrip() for start in starts], spans, place, reading)


def iter_texts(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each document's place and text."""
    for place, id, block in _iter_documents(path, lines):
        try:
            title, abstract, _ = _split(id, block)
        except BadRecord as fault:
            raise C2FError(locate(place, fault)) from None
        yield place, f"{title.rstrip()} {abstract}".strip()


def _iter_documents(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, str, list[_Line]]]:
    """Each document's place, id and lines.

    A stray line stays with the document that it touches, as it may be one of its marks.
    """
    place, id, block, after_blank = "", "", list[_Line](), False
    for number, line in enumerate(lines, 1):
        if line := line.lstrip().removesuffix("\n"):
            text, line_id = _TEXT.match(line), _id_of(line)
            is_title = text and text[2] == "t"
            if not block or is_title or (line_id != id and (text or after_blank)):
                if block:
                    yield place, id, block
                id, block = line_id, []
                place = f"{path}, {f'document {id}, ' if text else ''}line {number}"
            block.append((number, line))
        after_blank = not line
    if block:
        yield place, id, block


def _id_of(line: str) -> str:
    return line.partition("\t")[0].partition("|")[0].strip()


def _split(id: str, block: Sequence[_Line]) -> tuple[str, str, Sequence[_Line]]:
    """The title, the abstract and the lines below them."""
    title, *others = (_TEXT.match(line) for _, line in block)
    if not title or title[2] != "t":
        raise BadRecord(
            f"{quote(block[0][1])} has no title above it. Begin each document with a line such as "
            "123|t|The title, and keep its lines together."
        )
    abstract = others[0] if others else None
    rest = block[2 if abstract else 1 :]
    for number, line in rest:
        if _TEXT.match(line) or line.split()[0] != id.split()[0]:
            raise BadRecord(
                f"line {number}, {quote(line)}, is out of place. Write the whole title on one "
                f"line and the whole abstract on the next, and begin each mark with {id} and a tab."
            )
    return title[3], abstract[3] if abstract else "", rest


def _parse_mark(id: str, number: int, line: str) -> Standoff:
    """Concept ids and the parts of a composite mention follow the type, and are not read."""
    cells = [cell.strip() for cell in line.split("\t")]
    offsets = [offset for offset in map(whole_number, cells[1:3]) if offset is not None]
    if len(cells) < 5 or len(offsets) < 2 or cells[0] != id:
        raise BadRecord(
            f"line {number}, {quote(line)}, is not a mark. Write {id}, the start, the end, the "
            "words and the type, with a tab between each two."
        )
    return Standoff(f"the mark on line {number}", cells[4], offsets, cells[3] or None)
