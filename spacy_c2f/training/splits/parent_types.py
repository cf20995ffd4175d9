"""Checks the parents that the pipeline gives a label's examples against their types.

en_core_web_sm may call two of five companies GPE. The type model knows that they are no places.
"""

from collections import Counter
from collections.abc import Callable, Collection

import torch

from ...data.names import label_phrases
from ...models.name_reader import NameReader
from ...prototypes.naming import fit_names
from .examples import Examples

# A coarse label is understood if its name is this close to a type's. MISC is not.
_UNDERSTOOD = 0.85


class TypedVotes:
    """Called with a label, it gives `Examples.votes` without the pipeline's slips."""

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

    def _check(self, label: str) -> Counter[str]:
        votes, examples = self._examples.votes(label), self._examples.labels.count(label)
        # What the pipeline says of most examples is its habit, which it has in other text too.
        doubtful = [parent for parent in votes if 2 * votes[parent] <= examples]
        if not doubtful or not (reader := self._load_reader()) or not reader.types:
            return votes
        fits = self._fits(label, reader, sorted({*self._coarse, *votes}))
        wrong = [parent for parent in doubtful if fits.get(parent, 0) < 0]
        kept = Counter({parent: count for parent, count in votes.items() if parent not in wrong})
        if not kept:
            best = max(fits, key=fits.__getitem__)
            if fits[best] <= 0:
                return votes
            kept[best] = votes.total()
        if wrong:
            self.ignored[label] = sorted(wrong)
        return kept

    def _fits(self, label: str, reader: NameReader, parents: list[str]) -> dict[str, float]:
        """For each parent whose name the model understands, how well the examples fit it."""
        assert reader.types
        rows = [row for row, own in enumerate(self._examples.labels) if own == label]
        readings, fits = self._examples.vectors.readings[rows], {}
        for parent in parents:
            names = reader.read_names(label_phrases(parent, "", reader.is_word))
            if (names @ reader.types.vectors.T).max() >= _UNDERSTOOD:
                fit: torch.Tensor = fit_names(readings, names, reader.types).amax(dim=1)
                fits[parent] = fit.mean().item()
        return fits
