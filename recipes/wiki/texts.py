"""A training text, and the changes that make a new one from it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from spacy_c2f.training.types.training import STATED

from .passages import Words

_CLINGS_LEFT = re.compile(r"[,.;:!?)%]|'s?|n't")
_NOT_IN_HEADLINES = frozenset(["a", "an", "the", "is", "are", "was", "were", "has", "have", "."])


class Typed(NamedTuple):
    start: int
    end: int
    types: Sequence[str]
    """The last is the broadest."""
    stated: bool = False
    """Whether the text says outright what it is."""

    def moved(self, by: int) -> "Typed":
        return self._replace(start=self.start + by, end=self.end + by)


class Text(NamedTuple):
    words: Words
    mentions: Sequence[Typed]
    """The methods below act on the first mention."""

    @property
    def name(self) -> Words:
        return self.words[self.mentions[0].start : self.mentions[0].end]

    def cut(self, before: int, after: int) -> "Text":
        """The text cut to at most `before` and `after` words around its first mention."""
        first, last = max(self.mentions[0].start - before, 0), self.mentions[0].end + after
        inside = [m.moved(-first) for m in self.mentions if first <= m.start and m.end <= last]
        return Text(self.words[first:last], inside)

    def replaced(self, words: Words, mention: Typed) -> "Text":
        """The text with `words` in place of the name. `mention` has offsets into `words`."""
        (start, end, *_), *others = self.mentions
        shift = len(words) - (end - start)
        moved = [m.moved(shift * (m.start >= end)) for m in others]
        return Text(
            (*self.words[:start], *words, *self.words[end:]), [mention.moved(start), *moved]
        )

    def renamed(self, name: Words, types: Sequence[str] | None = None) -> "Text":
        mention = self.mentions[0]
        return self.replaced(name, Typed(0, len(name), types or mention.types, mention.stated))

    def as_headline(self) -> "Text":
        inside = {at for m in self.mentions for at in range(m.start, m.end)}
        kept = [
            at
            for at, word in enumerate(self.words)
            if at in inside or word.lower() not in _NOT_IN_HEADLINES
        ]
        mentions = [m.moved(kept.index(m.start) - m.start) for m in self.mentions]
        return Text(tuple(self.words[at] for at in kept), mentions)

    def record(self) -> dict[str, Any]:
        """As `train-types` reads it: a label lists the mention's types, with "/" between."""
        text, starts, ends = "", [], []
        for word in self.words:
            text += "" if not text or text[-1] == "(" or _CLINGS_LEFT.fullmatch(word) else " "
            starts.append(len(text))
            text += word
            ends.append(len(text))
        spans = [
            {"start": starts[start], "end": ends[end - 1], "label": "/".join(types)}
            for start, end, mention_types, stated in sorted(self.mentions)
            for types in [[*mention_types, *[STATED] * stated]]
        ]
        return {"text": text, "spans": spans}
