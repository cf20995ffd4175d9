"""Checks that a text can be used, and that its entities are separate stretches of it."""

import re
from collections.abc import Iterable, Iterator

from ..errors import C2FError, option
from . import limits
from .labels import clean_label
from .records import Entity, Record
from .wording import count, quote

_SURROGATE = re.compile("[\ud800-\udfff]")
_NO_LABEL = re.compile("[\x00-\x1f\ud800-\udfff]")
# Any character but a letter or digit, except for the punctuation of prose that has no spaces.
_SYMBOL = re.compile(r"[!-/:-@\[-`{-~]|(?<!\w)\W")


class BadRecord(C2FError):
    """A fault that spoils one record only. Whoever catches it adds the record's place."""

    def __init__(self, fault: str, good_marks: int | None = None) -> None:
        super().__init__(fault)
        self.good_marks = good_marks


def check_text(text: str) -> None:
    if len(text) > limits.MAX_TEXT_CHARACTERS:
        raise BadRecord(
            f"the text has {len(text):,} characters, over the limit of "
            f"{limits.MAX_TEXT_CHARACTERS:,}. Split it into shorter texts."
        )
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise BadRecord(
            f"the text holds {half[0]!r} at {half.start()}, which is half of a character such as "
            "an emoji. Restore the character or remove it."
        )


def check_symbols(text: str) -> None:
    """Refuse a text that would stall spaCy's tokenizer, which rereads a word for each symbol."""
    limit = limits.MAX_SYMBOLS
    for word in text.split() if len(text) > limit else ():
        if len(word) > limit and (symbols := len(_SYMBOL.findall(word))) > limit:
            raise BadRecord(
                f"the text has {symbols:,} symbols with no space among them, from "
                f"{quote(word[:20])} on, over the limit of {limit:,}. Remove them."
            )


def check_tokens(record: Record) -> None:
    previous_end = 0
    for start, end in record.tokens or ():
        if not previous_end <= start < end <= len(record.text):
            raise BadRecord(
                f"the token at ({start}, {end}) is empty, out of order or outside the text. "
                "Correct its offsets, or leave the tokens out."
            )
        previous_end = end


def trim(text: str, entity: Entity) -> Entity:
    """The entity without spaces at its ends, and with a clean label."""
    start, end, label = entity
    if end > len(text):
        raise BadRecord(
            f"the span ({start}, {end}) ends at {end} in a text of "
            f"{count(len(text), 'character')}. Correct its offsets, which count characters from 0"
            + (f", or pass {option('whole_words')}." if end == len(text) + 1 else ".")
        )
    mention = text[start:end]
    if start < 0 or end < 0 or not mention.strip():
        raise BadRecord(
            f"the span ({start}, {end}) covers no text. Give the offset of its first character, "
            "counting from 0, then the offset just past its last."
        )
    if not clean_label(label) or _NO_LABEL.search(label.strip()):
        raise BadRecord(f"{quote(mention)} ({start}, {end}) has no usable label. Give it one.")
    start += len(mention) - len(mention.lstrip())
    return Entity(start, start + len(mention.strip()), clean_label(label))


def iter_overlaps(entities: Iterable[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Pairs that overlap. Every entity that overlaps another is in at least one."""
    furthest = None
    for entity in sorted(entities):
        if furthest and entity.start < furthest.end:
            yield furthest, entity
        if not furthest or entity.end > furthest.end:
            furthest = entity


def outermost(entities: Iterable[Entity]) -> list[Entity]:
    """The entities that lie inside no longer one, in order."""
    kept: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (entity.start, -entity.end)):
        if not kept or entity.end > kept[-1].end or entity[:2] == kept[-1][:2]:
            kept.append(entity)
    return kept


def describe(text: str, entity: Entity) -> str:
    start, end, label = entity
    return f"{quote(text[start:end])} ({start}, {end}, {label})"
