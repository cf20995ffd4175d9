"""Moving a span's edges to the edges of words."""

from dataclasses import dataclass
from functools import cached_property

from spacy.language import Language

from .docs import locate_tokens
from .records import Entity, Record
from .spans import trim
from .words import is_inside_word, token_edges

# Trimmed from a span's edges. The full stop is not, as it ends "Inc." and begins ".NET".
_STRAY = ",;:，、；： \t\n\xa0"


@dataclass
class WordEdges:
    """Where a span may begin and end in a record's text."""

    record: Record
    nlp: Language

    @property
    def text(self) -> str:
        return self.record.text

    @cached_property
    def _token_edges(self) -> set[int]:
        # A tokenizer knows edges that the characters do not show, as in "10km".
        tokens = self.record.tokens or locate_tokens(self.nlp.tokenizer(self.text), self.text)
        return token_edges(tokens)

    def nearest_whole(self, entity: Entity) -> Entity:
        """The entity itself, unless it cuts a word."""
        widest = self._walk(entity.start, -1), self._walk(entity.end, 1)
        if widest == entity[:2]:
            return entity
        start, end = self._nearest(entity.start, -1), self._nearest(entity.end, 1)
        if not self.text[start:end].strip():
            start, end = widest
        return trim(self.text, Entity(start, end, entity.label))

    def _nearest(self, offset: int, outwards: int) -> int:
        choices = self._walk(offset, outwards), self._walk(offset, -outwards)
        return min(choices, key=lambda choice: abs(choice - offset))

    def _walk(self, offset: int, step: int) -> int:
        while is_inside_word(self.text, offset) and offset not in self._token_edges:
            offset += step
        return offset


def without_stray_punctuation(text: str, entity: Entity) -> Entity:
    """Trim commas and the like, and a bracket or quote whose partner lies outside the span."""
    mention = text[entity.start : entity.end]
    lone = "".join(p for p in ("()", "[]", "“”", "«»") if (p[0] in mention) != (p[1] in mention))
    stray = _STRAY + lone + '"' * (mention.count('"') == 1)
    kept = mention.strip(stray)
    start = entity.end - len(mention.lstrip(stray))
    return trim(text, Entity(start, start + len(kept), entity.label)) if kept.strip() else entity
