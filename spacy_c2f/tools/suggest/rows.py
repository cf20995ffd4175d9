"""Where a mention stands in a row of `suggest`."""

import re

from spacy.tokens import Span

from ...model.mentions import surroundings_of

# A workbook cannot hold these, or would not give them back.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufeff\ufffe\uffff]")
LONGEST_CELL = 32_000


def place_in_row(entity: Span) -> tuple[str, int]:
    """The text that a row shows, which is what the encoder needs, and the mention's offset."""
    around = surroundings_of(entity)
    text = _CONTROL.sub(" ", around.text)
    start = entity.start_char - around.start_char - (len(text) - len(text.lstrip()))
    return text.strip(), max(start, 0)
