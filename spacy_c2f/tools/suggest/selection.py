"""Which mentions to label next: some at random, and some that stand for many doubtful others."""

import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch

from ...model.split import Split

# Chosen on development data.
_RANDOM_SHARE = 0.2
# Coverage compares all pairs of a split's mentions.
_MOST_COMPARED = 3000


class Candidate(NamedTuple):
    """A mention under the last split that it went through."""

    split: Split
    vector: torch.Tensor
    scores: list[float]


def select(
    candidates: Sequence[Candidate | None], sizes: Sequence[int], count: int, seed: int
) -> tuple[list[int], list[int]]:
    """The indices that are drawn at random, and those that are chosen.

    Each candidate stands for as many mentions as `sizes` says. One that is None is never chosen.
    """
    count = min(count, len(candidates))
    choosable = sum(candidate is not None for candidate in candidates[:_MOST_COMPARED])
    if choosable < count:
        return draw_evenly(list(map(_stratum, candidates)), [1] * len(sizes), count, seed), []
    drawn = draw_evenly(list(map(_stratum, candidates)), sizes, round(_RANDOM_SHARE * count), seed)
    return drawn, _covering(candidates, sizes, set(drawn), count - len(drawn))


def draw_evenly(strata: Sequence[tuple], sizes: Sequence[int], count: int, seed: int) -> list[int]:
    """Systematic sampling: an index's chance follows its size, and each stratum gets its share.

    An index that is large enough to be drawn twice is given once.
    """
    chooser = random.Random(seed)
    order = sorted(range(len(strata)), key=lambda index: (strata[index], chooser.random()))
    ends = list(accumulate(sizes[index] for index in order))
    first = chooser.randrange(ends[-1])
    places = ((first + step * ends[-1]) // count for step in range(count))
    return list(dict.fromkeys(order[bisect(ends, place)] for place in places))


def _stratum(candidate: Candidate | None) -> tuple:
    if candidate is None:
        return ()
    best = max(candidate.scores)
    return candidate.split.parent, candidate.scores.index(best), int(4 * best)


def _covering(
    candidates: Sequence[Candidate | None], sizes: Sequence[int], taken: set[int], count: int
) -> list[int]:
    """Pick `count` mentions greedily, each the most like the doubtful ones not yet covered."""
    by_parent: dict[str, dict[int, Candidate]] = defaultdict(dict)
    for index, candidate in enumerate(candidates):
        if candidate and (
            len(by_parent[candidate.split.parent]) < _MOST_COMPARED or index in taken
        ):
            by_parent[candidate.split.parent][index] = candidate
    coverages = [_Coverage(group, sizes, taken) for group in by_parent.values()]
    return [
        max(coverages, key=lambda coverage: coverage.gains.max().item()).take()
        for _ in range(count)
    ]


class _Coverage:
    def __init__(
        self, candidates: dict[int, Candidate], sizes: Sequence[int], taken: set[int]
    ) -> None:
        self._indices, members = list(candidates), list(candidates.values())
        places = members[0].split.whitening(
            torch.stack([candidate.vector for candidate in members])
        )
        scores = torch.tensor([candidate.scores for candidate in members])
        roots = (scores / scores.sum(dim=1, keepdim=True)).sqrt()
        # Two mentions are alike if both their vectors and their label probabilities are close.
        self._likeness = ((places @ places.T).clamp(min=0) * (roots @ roots.T)) ** 4
        (best, second), guesses = scores.topk(2)[0].T, scores.argmax(dim=1)
        # Macro F1 counts every label alike, so a mention's worth is its share of its label.
        counts = torch.tensor([sizes[index] for index in self._indices]).float()
        worth = counts.sqrt() / guesses.bincount(counts)[guesses]
        self._doubt = (1 - best + second).clamp(min=0).sqrt() * worth
        self._taken = torch.tensor([index in taken for index in self._indices])
        self._update()

    def take(self) -> int:
        row = int(self.gains.argmax())
        self._taken[row] = True
        self._update()
        return self._indices[row]

    def _update(self) -> None:
        covered = (self._likeness * self._taken).amax(dim=1)
        gains = (self._likeness - covered).clamp(min=0) @ self._doubt
        self.gains = gains.masked_fill(self._taken, -1)
