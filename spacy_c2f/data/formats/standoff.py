"""Marks that are kept apart from their text, as offsets and the words found there."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord, check_text
from ..wording import quote
from .marks import Mark, fits, in_characters, place_marks

NO_GAP = "Mark one unbroken span, as an entity cannot have a gap."


class Standoff(NamedTuple):
    """`name` finds the mark in its file. `offsets` has the start and end of each of its parts."""

    name: str
    label: str
    offsets: list[int]
    mention: str | None


def best_form(forms: Iterable[str], spans: Sequence[Standoff]) -> tuple[str, Sequence[Mark]]:
    """The first form of a text that the most spans fit, and the spans in its characters."""
    given = [
        Mark(Entity(parts[0], parts[-1], label), mention) for _, label, parts, mention in spans
    ]
    return max(
        ((form, in_characters(form, given)) for form in dict.fromkeys(forms)),
        key=lambda choice: sum(fits(choice[0], mark) for mark in choice[1]),
    )


def checked(text: str, span: Standoff, mark: Mark) -> Entity:
    """The mark's entity, if it covers the words stored with it."""
    start, end, _ = mark.entity
    if fits(text, mark) or (not mark.mention and len(span.offsets) == 2):
        return mark.entity
    remedy = (
        NO_GAP
        if len(span.offsets) > 2
        else "Correct the offsets, or restore the text that was annotated."
    )
    raise BadRecord(
        f"{span.name} covers {quote(text[start:end])}, but is said to be {quote(mark.mention)}. "
        f"{remedy}"
    )


def add_text(forms: Sequence[str], spans: Sequence[Standoff], place: str, reading: Reading) -> None:
    """Add a text in the form that its spans fit. Call this inside `Reading.at`."""
    check_text(forms[0])
    text, marks = best_form(forms, spans)

    def unbroken(pair: tuple[Standoff, Mark]) -> Mark:
        span, mark = pair
        start, end, _ = mark.entity
        # The stored words may include the gap, so they do not always show it.
        if _has_gap(text[start:end], span.offsets):
            raise BadRecord(f"{span.name} skips part of {quote(text[start:end])}. {NO_GAP}")
        checked(text, span, mark)
        return mark

    good = reading.sift(unbroken, zip(spans, marks, strict=True))
    reading.add(Record(text, place_marks(text, good, place, reading), source=place), nested=True)


def _has_gap(covered: str, offsets: Sequence[int]) -> bool:
    """Whether more than spacing lies between the parts, both in characters and in bytes."""
    inner = [offset - offsets[0] for offset in offsets[1:-1]]
    gaps = list(zip(inner[::2], inner[1::2], strict=True))
    in_bytes = covered.encode(errors="surrogatepass")
    return any(covered[a:b].strip() for a, b in gaps) and any(
        in_bytes[a:b].strip() for a, b in gaps
    )
