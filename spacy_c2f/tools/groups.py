"""The results of explore, mine and explain, which quote mentions in their sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Span

from ..model.mentions import context_of

_COMMON, _TYPICAL = 10, 5


class Quote(NamedTuple):
    """A mention in its sentence."""

    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Group:
    name: str
    size: int
    common: dict[str, int]
    """The commonest mentions, with their counts."""
    typical: list[Quote]
    types: list[str] = field(default_factory=list)
    """What kind of thing its mentions are, by the type model."""

    @property
    def title(self) -> str:
        return f"{self.name} ({', '.join(self.types)})" if self.types else self.name


@dataclass(frozen=True)
class Neighbour:
    label: str
    quote: Quote
    similarity: float


@dataclass(frozen=True)
class Explanation:
    label: str
    score: float | None
    runners_up: dict[str, float]
    """The likeliest first. A parent stands for "none of these", and O for no entity."""
    nearest: list[Neighbour]
    types: list[str] = field(default_factory=list)
    """The mention's likeliest types, by the type model."""
    mentions: int = 1
    """How many mentions of the entity in its Doc decided together."""
    known_name: str | None = None
    """The known name that decided, as it was listed."""
    decided_by: str | None = None
    """One of "known name", "ruler", "example", "table" and "sentence". None if upstream decided."""
    sense: list[str] = field(default_factory=list)
    """The types that the name table has for the name, if the table decided."""


def quote_mention(mention: Span) -> Quote:
    context = context_of(mention)
    start, end = (at - context.start_char for at in (mention.start_char, mention.end_char))
    return Quote(context.text[:start], mention.text, context.text[end:])


def describe_group(name: str, mentions: Sequence[Span]) -> Group:
    """`mentions` come with the most typical first. No two that are quoted have the same text."""
    distinct: dict[str, Span] = {}
    for mention in mentions:
        distinct.setdefault(mention.text.lower(), mention)
    counts = Counter(distinct[mention.text.lower()].text for mention in mentions)
    typical = [quote_mention(mention) for mention in list(distinct.values())[:_TYPICAL]]
    return Group(name, len(mentions), dict(counts.most_common(_COMMON)), typical)
