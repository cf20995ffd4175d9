"""A row of `suggest`, and where its mention stands in it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from spacy.tokens import Span

from ...model.mentions import surroundings_of

# A workbook cannot hold these, or would not give them back.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufeff\ufffe\uffff]")
LONGEST_CELL = 32_000


class Suggestion(NamedTuple):
    """A mention to check. `start` is its offset in `text`, and `drawn` is random or chosen."""

    entity: str
    text: str
    guess: str
    score: float
    parent: str
    start: int
    drawn: str


class Question(NamedTuple):
    """A row, and the probability of each answer that the pipeline weighed for it."""

    row: Suggestion
    odds: Mapping[str, float]


def place_in_row(entity: Span) -> tuple[str, int]:
    """The text that a row shows, which is what the encoder needs, and the mention's offset."""
    around = surroundings_of(entity)
    text = _CONTROL.sub(" ", around.text)
    start = entity.start_char - around.start_char - (len(text) - len(text.lstrip()))
    return text.strip(), max(start, 0)
