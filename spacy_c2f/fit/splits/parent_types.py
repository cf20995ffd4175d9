"""Checks the parents that the pipeline gives a label's examples against their types.

en_core_web_sm may call two of five companies GPE. The type model knows that they are no places.
"""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property

import torch
from torch.nn.functional import normalize

from ...data.names import label_phrases
from ...model.memory import IN_CONTEXT
from ...model.name_reader import NameReader
from .examples import Examples

# The type model understands a label whose name has this cosine to some type. MISC does not.
_UNDERSTOOD = 0.85
_TYPICAL = 5


class TypedVotes:
    """Called with a label, it gives `Examples.votes` without parents of the wrong type."""

    def __init__(
        self,
        examples: Examples,
        coarse: Collection[str],
        load_reader: Callable[[], NameReader | None],
    ) -> None:
        self._examples, self._coarse, self._load_reader = examples, sorted(coarse), load_reader
        self.ignored: dict[str, list[str]] = {}
        """By label, the parents that were ruled out."""
        self._checked: dict[str, Counter[str]] = {}

    def __call__(self, label: str) -> Counter[str]:
        if label not in self._checked:
            self._checked[label] = self._check(label)
        return self._checked[label]

    @cached_property
    def _main_parents(self) -> set[str]:
        """Those that the pipeline gives to most examples of some fine label."""
        sizes = Counter(label for label in self._examples.labels if label not in self._coarse)
        return {
            parent
            for label, size in sizes.items()
            for parent, votes in self._examples.votes(label).items()
            if 2 * votes > size
        }

    def _check(self, label: str) -> Counter[str]:
        votes, examples = self._examples.votes(label), self._examples.labels.count(label)
        # Trust a parent that every example gets: the pipeline will give it in other text too.
        doubtful = [parent for parent in votes if votes[parent] < examples]
        # The label's name may add a parent that no example has, if that is split anyway.
        possible = self._main_parents | votes.keys() if votes else set()
        if not (doubtful or possible - votes.keys()):
            return votes
        if not (reader := self._load_reader()) or not reader.types:
            return votes
        parents = sorted({*self._coarse, *votes})
        rows = [row for row, marked in enumerate(self._examples.labels) if marked == label]
        fits = parent_fits(self._examples.vectors.readings[rows, IN_CONTEXT], parents, reader)
        wrong = [parent for parent in doubtful if fits.get(parent, 0) < 0]
        kept = Counter({parent: count for parent, count in votes.items() if parent not in wrong})
        # Examples such as "Bayern" may pass for places, but a sports team is an organisation.
        named = _best(parent_fits(typical_mentions(label, reader), parents, reader))
        if named and named in possible:
            kept[named] = max(votes.values())
        if not kept:
            if not (best := _best(fits)):
                return votes
            kept[best] = votes.total()
        if ignored := sorted(set(wrong) - kept.keys()):
            self.ignored[label] = ignored
        return kept


def _understood(label: str, reader: NameReader) -> torch.Tensor | None:
    """The vectors of the label's phrases, if one of them is close to a type."""
    assert reader.types
    names = reader.read_label(tuple(label_phrases(label, "", reader.is_word)))
    return names if (names @ reader.types.vectors.T).max() >= _UNDERSTOOD else None


def typical_mentions(label: str, reader: NameReader) -> torch.Tensor:
    """The reference mentions (n, width) that fit the label's name best, if it is understood."""
    assert reader.types
    mentions, names = normalize(reader.types.reference, dim=1), _understood(label, reader)
    if names is None:
        return mentions[:0]
    return mentions[(mentions @ names.T).amax(dim=1).argsort(descending=True)[:_TYPICAL]]


def parent_fits(mentions: torch.Tensor, parents: list[str], reader: NameReader) -> dict[str, float]:
    """For each parent whose name the model understands, how well the `mentions` fit it."""
    assert reader.types
    return {
        parent: reader.types.fits(mentions, names).amax(dim=1).mean().item()
        for parent in parents
        if len(mentions) and (names := _understood(parent, reader)) is not None
    }


def _best(fits: dict[str, float]) -> str | None:
    return max((parent for parent in fits if fits[parent] > 0), key=fits.__getitem__, default=None)
