"""Candidate spans, as the term head describes them, and the choice among those that overlap."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import torch

from ...data.name_forms import clean_name

WIDEST = 12
"""The most tokens in a span."""
_LIKELY, _SELDOM = 0.7, 0.25


class Trait(IntEnum):
    """What the head says of every span."""

    PHRASE = 0
    """It is a name, or a noun with any of the words that modify it."""
    LISTED = 1
    """It is a name, or a term that could be a title or in a dictionary."""
    WHOLE = 2
    """It is a phrase without words that only describe it, and no part of a longer one."""
    NAME = 3
    BROAD = 4
    """Many other terms are kinds of it, as of "disease"."""


@dataclass(frozen=True)
class Terms:
    """A row for each of n spans."""

    vectors: torch.Tensor
    """(n, width): unit vectors among the names of types."""
    baselines: torch.Tensor
    """A label name with a cosine above this fits the span better than it fits most other spans."""
    words: torch.Tensor
    """(n, width): the span's mean in the encoder's last layer, at unit length."""
    traits: torch.Tensor
    """(n, traits), as log odds."""
    sizes: torch.Tensor
    capitals: torch.Tensor
    """Whether it has a capital that is not due to the start of a sentence."""
    keys: torch.Tensor
    """The `term_key` of its text."""

    def __len__(self) -> int:
        return len(self.keys)

    def columns(self) -> list[torch.Tensor]:
        return [getattr(self, field.name) for field in fields(self)]

    def take(self, rows: torch.Tensor | Sequence[int]) -> Self:
        index = rows if isinstance(rows, torch.Tensor) else torch.tensor(rows, dtype=torch.long)
        return type(self)(*(column[index] for column in self.columns()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(torch.cat, zip(*(part.columns() for part in parts), strict=True)))


def term_key(text: str) -> int:
    """A checksum that ignores case and spaces."""
    return zlib.crc32(clean_name(text).casefold().replace(" ", "").encode(errors="replace"))


def best_around(odds: torch.Tensor, starts: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """From `odds` (n, labels), the highest of the longer spans that hold each span."""
    table = odds.new_zeros(int(starts.max()) + 2, WIDEST + 2, odds.shape[1])
    table[starts + 1, sizes] = odds
    for size in range(WIDEST - 1, 0, -1):
        longer = table[1:, size + 1].maximum(table[:-1, size + 1])
        table[1:, size] = table[1:, size].maximum(longer)
    return table[starts + 1, sizes + 1].maximum(table[starts, sizes + 1])


def best_beside(odds: torch.Tensor, starts: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """The highest of the spans that are one or two tokens away, as in a list."""
    starts, ends = starts + 2, starts + sizes + 2
    empty = odds.new_zeros(int(ends.max()) + 3, odds.shape[1])
    opening, closing = (
        empty.scatter_reduce(0, positions[:, None].expand_as(odds), odds, "amax")
        for positions in (starts, ends)
    )
    near = closing[starts - 1], closing[starts - 2], opening[ends + 1], opening[ends + 2]
    return torch.stack(near).amax(dim=0)


def part_neighbours(
    odds: torch.Tensor, kinds: torch.Tensor, terms: Terms, starts: torch.Tensor
) -> torch.Tensor:
    """The `odds` (n, labels), with those of "malaria cholera" handed down to its two halves.

    Such a span is no likely term, and both halves are of one label's kind, by `kinds` (n, labels).
    """
    sure, labels = kinds.max(dim=1)
    # A broad term is never a half, so that "Noonan syndrome" stays one span.
    is_half = (sure > _LIKELY) & (terms.traits[:, Trait.BROAD].sigmoid() < _SELDOM)
    is_run = (sure > _LIKELY) & (terms.traits[:, Trait.LISTED].sigmoid() < _LIKELY)
    places, odds = list(zip(starts.tolist(), terms.sizes.tolist(), strict=True)), odds.clone()
    halves = {(*places[row], int(labels[row])): row for row in is_half.nonzero()[:, 0].tolist()}
    for row in sorted(is_run.nonzero()[:, 0].tolist(), key=lambda row: -places[row][1]):
        (start, size), label = places[row], int(labels[row])
        for cut in range(1, size):
            pair = halves.get((start, cut, label)), halves.get((start + cut, size - cut, label))
            if pair[0] is not None and pair[1] is not None:
                odds[list(pair), label] = odds[list(pair), label].maximum(odds[row, label])
                odds[row, label] = 0
                break
    return odds


def apart(places: Sequence[tuple[int, int]], scores: Sequence[float]) -> list[int]:
    """The rows that overlap no better one, the best first. Of equals, the longer is better."""
    taken: set[int] = set()
    kept = []
    for row in sorted(range(len(places)), key=lambda r: (-scores[r], places[r][0] - places[r][1])):
        if taken.isdisjoint(range(*places[row])):
            taken.update(range(*places[row]))
            kept.append(row)
    return kept
