"""Spans as files give them: their keys, their units and the words stored with them."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from spacy_c2f.data.formats.tags import NUMBER
from spacy_c2f.data.reading import Reading
from spacy_c2f.data.records import Entity, TokenOffsets
from spacy_c2f.data.spans import BadRecord, check_text
from spacy_c2f.data.wording import quote
from spacy_c2f.data.words import is_inside_word

_START_KEYS = ("start", "start_offset", "start_char")
_END_KEYS = ("end", "end_offset", "end_char")
_LABEL_KEYS = ("label", "labels", "entity", "type", "tag")


class Mark(NamedTuple):
    """A span as the file gives it, with the mention's text if the file repeats that."""

    entity: Entity
    mention: str | None


def first_of(value: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((value[key] for key in keys if value.get(key) is not None), None)


def objects(parent: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    """The list of objects that a tool keeps under this key, if any."""
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
        raise BadRecord(
            f"{quote(key)} is {quote(items)}, not a list of objects. Export the file again."
        )
    return items


def has_offsets(span: object) -> bool:
    if isinstance(span, Mapping):
        return any(key in span for key in _START_KEYS)
    return isinstance(span, list | tuple) and [type(item) for item in span] == [int, int, str]


def parse_spans(spans: Sequence[object], reading: Reading) -> list[Mark]:
    return [mark for marks in reading.sift(_parse_span, spans) for mark in marks]


def _parse_span(span: object) -> list[Mark]:
    """Read `[start, end, label]` or an object with those keys. It gives a mark for each label."""
    start = end = labels = mention = None
    if isinstance(span, Mapping):
        start, end = first_of(span, _START_KEYS), first_of(span, _END_KEYS)
        labels, mention = first_of(span, _LABEL_KEYS), span.get("text")
    elif isinstance(span, list | tuple) and len(span) == 3:
        start, end, labels = span
    start, end = whole_number(start), whole_number(end)
    if start is None or end is None:
        raise BadRecord(
            f"{quote(span)} is not a span. Give a start and an end, as whole numbers, and a label."
        )
    labels = labels if isinstance(labels, list) and labels else [labels]
    for label in labels:
        if not isinstance(label, str):
            raise BadRecord(
                f"the span ({start}, {end}) has the label {quote(label)}. Give the label's name."
            )
    mention = mention if isinstance(mention, str) else None
    return [Mark(Entity(start, end, label), mention) for label in labels]


def whole_number(value: object) -> int | None:
    """The integer in 7, 7.0 or "7", all of which data frames and spreadsheets export."""
    if isinstance(value, str):
        digits = value.strip().removesuffix(".0")
        return int(digits) if NUMBER.fullmatch(digits) else None
    if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return int(value // 1)  # type: ignore[call-overload]
    return None


def place_marks(
    text: str, marks: Sequence[Mark], reading: Reading, utf16: bool = False
) -> tuple[Entity, ...]:
    """The marks as entities with offsets in characters. One in the wrong place is a fault."""
    check_text(text)

    def checked(mark: Mark) -> Entity:
        (start, end, _), mention = mark
        if mention and 0 <= start < end <= len(text) and not fits(text, mark):
            raise BadRecord(
                f"the span ({start}, {end}) covers {quote(text[start:end])}, but is said to be "
                f"{quote(mention)}. Correct the offsets, or restore the text that was annotated."
            )
        return mark.entity

    return tuple(reading.sift(checked, in_characters(text, marks, utf16)))


def in_characters(text: str, marks: Sequence[Mark], utf16: bool = False) -> Sequence[Mark]:
    """The marks with offsets that count characters.

    Tools that run in a browser count an emoji as two UTF-16 units, but leave imported offsets as
    they were. So for those (`utf16`), the unit that fits the words is used. For other tools, UTF-16
    is tried only if the file stores each span's words.
    """
    candidates = [marks]
    if not text.isascii() and max(text) > "\uffff":
        if utf16:
            candidates.insert(0, _from_utf16(text, marks))
        elif all(mark.mention for mark in marks):
            candidates.append(_from_utf16(text, marks))
    return min(candidates, key=lambda option: sum(not fits(text, mark) for mark in option))


def fits(text: str, mark: Mark) -> bool:
    """Whether the mark covers the words stored with it, or else whole words."""
    (start, end, _), mention = mark
    found = text[start:end]
    if mention:
        # Label Studio writes a line break in a mention as a backslash and an n.
        return found.split() in (mention.split(), mention.replace("\\n", "\n").split())
    is_cut = is_inside_word(text, start) or is_inside_word(text, end)
    return end <= len(text) and found == found.strip() and not is_cut


def _from_utf16(text: str, marks: Sequence[Mark]) -> list[Mark]:
    characters = [index for index, char in enumerate(text) for _ in range(1 + (char > "\uffff"))]
    extra = len(characters) - len(text)

    def convert(offset: int) -> int:
        return characters[offset] if 0 <= offset < len(characters) else offset - extra

    return [
        Mark(Entity(convert(start), convert(end), label), mention)
        for (start, end, label), mention in marks
    ]


def token_offsets(text: str, tokens: object) -> TokenOffsets | None:
    """The offsets of tokens given beside a text, or None if they do not describe that text."""
    if not isinstance(tokens, list) or not tokens:
        return None
    offsets = []
    previous_end = 0
    for token in tokens:
        if isinstance(token, str):
            start: Any = text.find(token, previous_end)
            end: Any = start + len(token)
        elif isinstance(token, Mapping):
            start, end = whole_number(token.get("start")), whole_number(token.get("end"))
        else:
            return None
        if start is None or end is None or not previous_end <= start < end <= len(text):
            return None
        if text[previous_end:start].strip():
            return None
        offsets.append((start, end))
        previous_end = end
    return None if text[previous_end:].strip() else tuple(offsets)
