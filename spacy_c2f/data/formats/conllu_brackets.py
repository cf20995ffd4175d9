"""Mentions as CorefUD and GUM mark them in CoNLL-U: `Entity=(e1-person-1`, then `Entity=e1)`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from ..reading import Reading
from ..records import Entity
from ..spans import BadRecord, iter_overlaps, outermost
from ..wording import quote

_COREFUD_FIELDS, _GUM_FIELDS = "eid-etype-head-other", "entity-GRP-identity"
_ATTRIBUTE = re.compile(r"(?:^|\|)Entity=([^|]*[()][^|]*)", re.IGNORECASE)
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_PART = re.compile(r"\[\d+/\d+\]")


class Brackets(NamedTuple):
    """A row's brackets, and the words that it stands for. An empty node stands for none."""

    value: str
    start: int
    end: int


def find_brackets(cells: Iterable[str]) -> str:
    return "".join(value for cell in cells if "=" in cell for value in _ATTRIBUTE.findall(cell))


def to_tags(
    rows: Iterable[Brackets], words: Sequence[str], fields: str | None, reading: Reading
) -> list[str]:
    """A tag for each word, from the outermost mentions. `fields` is the value of global.Entity."""
    mentions = set(_iter_mentions(rows, fields))
    worded = [mention for mention in mentions if mention.start < mention.end]
    typed = [mention for mention in worded if mention.label]
    kept = outermost(typed)
    for pair in iter_overlaps(kept):
        first, second = (f"{quote(' '.join(words[a:b]))} ({label})" for a, b, label in pair)
        raise BadRecord(f"{first} overlaps {second}. A token can have one entity, so keep one.")
    reading.leave_out("empty-node mention", len(mentions) - len(worded))
    reading.leave_out("untyped mention", len(worded) - len(typed))
    reading.leave_out("nested span", len(typed) - len(kept))
    tags = ["O"] * len(words)
    # A mention with no type may be an entity, so its words are unknown.
    for start, end, _ in worded:
        tags[start:end] = ["-"] * (end - start)
    for start, end, label in kept:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def _iter_mentions(rows: Iterable[Brackets], fields: str | None) -> Iterator[Entity]:
    """The mentions, with offsets that count words."""
    opened: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for value, start, end in rows:
        for opens, body, closes in _BRACKET.findall(value):
            id, label = _parse(body, fields) if opens or "-" in body else (body, "")
            if opens:
                opened[id].append((start, label))
            if closes or not opens:
                if not opened[id]:
                    raise BadRecord(
                        f"Entity={value} closes the mention {quote(id)}, which is not open. "
                        f"Open it in the same sentence, with Entity=({id}-person or the like."
                    )
                first, label = opened[id].pop()
                yield Entity(first, end, label)
    for id in filter(opened.get, opened):
        raise BadRecord(
            f"the mention {quote(id)} is not closed. Put Entity={id}) on its last word, in the "
            "same sentence."
        )


def _parse(body: str, fields: str | None) -> tuple[str, str]:
    """A mention's id and type."""
    if _PART.search(body):
        raise BadRecord(
            f"{quote(body)} is one part of a mention. Mark one unbroken span, as an entity cannot "
            "have a gap."
        )
    # Without global.Entity, a digit shows that the first field is an id and not a type.
    fields = fields or (_COREFUD_FIELDS if re.match(r"[^-]*\d", body) else _GUM_FIELDS)
    names = fields.lower().split("-")
    values = dict(zip(names, body.split("-", len(names) - 1), strict=False))
    label = values.get("etype") or values.get("entity", "")
    numbers = (values.get(name) or "1" for name in ("head", "grp"))
    if label.isdigit() or not all(re.fullmatch(r"\w*\d", number) for number in numbers):
        raise BadRecord(
            f"the mention {quote(body)} does not have the fields {fields}. Write a hyphen in its "
            "type as %2D, or name its fields in a first line such as # global.Entity = etype-eid."
        )
    return values.get("eid") or values.get("grp") or body, unquote(label)
