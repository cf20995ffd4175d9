"""Text with its entities marked in place, as `[mention](label)`, one text a line."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord, check_text
from ..wording import quote

_OBJECT = r'\{(?:"(?:\\.|[^"\\])*+"|[^{}"])*+\}'
# After the mention comes a label, or as in Rasa a JSON object or a list of them.
_MARK = re.compile(
    r"(?<!\\)\[((?:\\.|[^\[\]\\])*+)\]"
    rf"(\([^()\[\]:]*+(?::[^()]*+)?\)|{_OBJECT}|\[\s*+(?:{_OBJECT}[\s,]*+)++\])"
)
_BROKEN_MARK = re.compile(
    r"(?<!\\)\](?:\s*+\(|\[?\{|[\s\[]*+\{[^{}]*?entity)"
    r"|(?<!\\)\[[^\[\]()]*+\([^\[\]()]*+\)(?![^\[\]]*+\])"
    r"|(?<!\\)\[[^\[\]{}]*+\{[^{}]*?entity"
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


def has_mark(line: str) -> bool:
    """Whether the line has a mark, even a broken one."""
    return bool(_MARK.search(line) or _BROKEN_MARK.search(line))


def add_line(line: str, place: str, reading: Reading, to_label: Callable[[str], str] = str) -> None:
    """`to_label` takes what stands between a mark's round brackets."""
    with reading.at(place):
        check_text(line)
        *marked, tail = _MARK.split(line)
        text = ""
        entities = []
        for before, mention, after in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            text += _plain(before, reading)
            start = len(text)
            text += _ESCAPE.sub(r"\1", mention)
            try:
                labels = _find_labels(mention, after, to_label)
                entities += [Entity(start, len(text), label) for label in labels]
            except BadRecord as fault:
                reading.spoil(str(fault))
        reading.add(Record(text + _plain(tail, reading), tuple(entities), source=place))


def _find_labels(mention: str, after: str, to_label: Callable[[str], str]) -> list[str]:
    if after.startswith("("):
        if _LINK.match(label := after[1:-1]):
            raise BadRecord(
                f"{quote(mention)} is a link to {quote(label)}. Replace it with a label, or "
                "remove the link."
            )
        return [to_label(label)]
    try:
        labels = [json.loads(item).get("entity") for item in re.findall(_OBJECT, after)]
    except (ValueError, RecursionError):
        labels = [None]
    if not all(isinstance(label, str) for label in labels):
        raise BadRecord(
            f"{quote(mention)} is marked with {quote(after)}, which is not JSON with a label. "
            'Write {"entity": "person"}, with straight double quotes.'
        )
    return labels


def _plain(text: str, reading: Reading) -> str:
    if broken := _BROKEN_MARK.search(text):
        near = text[max(0, broken.start() - 30) : broken.end() + 20]
        reading.spoil(
            f"{quote(near)} is not a whole mark. Write [mention](label), with no space between "
            "the two and no mark inside another, or put a backslash before a bracket that is "
            "part of the text."
        )
    return _ESCAPE.sub(r"\1", text)
