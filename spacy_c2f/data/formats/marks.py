"""Spans as files give them: their keys, their units and the words stored with them."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from ..reading import Reading
from ..records import Entity, TokenOffsets
from ..spans import BadRecord, check_text
from ..wording import quote
from ..words import is_inside_word
from .offsets import Ruler, iter_rulers, utf16_ruler
from .tags import NUMBER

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
    text: str, marks: Sequence[Mark], place: str, reading: Reading, utf16: bool = False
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

    placed = in_characters(text, marks, utf16)
    if not all(mark.mention for mark in marks) and _count_misfits(text, placed):
        placed = _guess_count(text, marks, placed, place, reading)
    return tuple(reading.sift(checked, placed))


def in_characters(text: str, marks: Sequence[Mark], utf16: bool = False) -> Sequence[Mark]:
    """The marks with offsets that count characters.

    Tools that run in a browser count an emoji as two UTF-16 units, but leave imported offsets as
    they were. So for those (`utf16`), the unit that fits the words is used. Other ways to count
    are tried only if the file stores each span's words.
    """
    candidates = [marks]
    if utf16 and not text.isascii() and max(text) > "\uffff":
        candidates.insert(0, _recounted(marks, utf16_ruler(text)))
    if all(mark.mention for mark in marks) and _count_misfits(text, marks):
        candidates += [_recounted(marks, ruler) for ruler in iter_rulers(text)]
    return min(candidates, key=lambda option: _count_misfits(text, option))


def _guess_count(
    text: str, given: Sequence[Mark], placed: Sequence[Mark], place: str, reading: Reading
) -> Sequence[Mark]:
    """For spans with no stored words, try other offset units until all cover whole words."""
    # Unless the text has CRLF, a slip of the mouse is likelier than another offset unit.
    has_crlf = "\r\n" in text
    if not has_crlf and not any(_is_cut(text, mark) for mark in placed):
        return placed
    for ruler in iter_rulers(text):
        marks = _recounted(given, ruler)
        is_exact = all(ruler.has(edge) for mark in given for edge in mark.entity[:2])
        if not is_exact or _count_misfits(text, marks):
            continue
        misfits = [pair for pair in zip(placed, marks, strict=True) if not fits(text, pair[0])]
        if all(any(near != new for near in _iter_mended(text, old)) for old, new in misfits):
            if not has_crlf:
                continue
            old, new = (text[start:end] for (start, end, _), _ in misfits[0])
            raise BadRecord(
                f"a span covers {quote(old)}, or {quote(new)} if its offsets were counted "
                f"{ruler.name}. Give the offsets of the words that are meant, counting every "
                "character, and a CRLF as two."
            )
        reading.notes.append(
            f"{place}: counted the offsets {ruler.name}, as the spans then cover whole words."
        )
        return marks
    return placed


def _iter_mended(text: str, mark: Mark) -> Iterator[Mark]:
    """What the mark may have been meant to be, if the mouse slipped by a character."""
    start, end, label = mark.entity
    for first, last in ((start - 1, end), (start + 1, end), (start, end - 1), (start, end + 1)):
        near = mark._replace(entity=Entity(first, last, label))
        if 0 <= first < last and fits(text, near):
            yield near


def _count_misfits(text: str, marks: Sequence[Mark]) -> int:
    return sum(not fits(text, mark) for mark in marks)


def fits(text: str, mark: Mark) -> bool:
    """Whether the mark covers the words stored with it, or else whole words."""
    (start, end, _), mention = mark
    found = text[start:end]
    if mention:
        # Label Studio writes a line break in a mention as a backslash and an n.
        return found.split() in (mention.split(), mention.replace("\\n", "\n").split())
    return found == found.strip() and not _is_cut(text, mark)


def _is_cut(text: str, mark: Mark) -> bool:
    start, end, _ = mark.entity
    return end > len(text) or is_inside_word(text, start) or is_inside_word(text, end)


def _recounted(marks: Sequence[Mark], ruler: Ruler) -> list[Mark]:
    return [
        Mark(Entity(ruler.to_index(start), ruler.to_index(end), label), mention)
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
