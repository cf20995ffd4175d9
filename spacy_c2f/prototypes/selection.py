"""Which mentions to label next: some at random, and some that stand for many doubtful others."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch

from .split import Split

# Chosen on development data.
_RANDOM_SHARE = 0.2
_RARITY = 0.3
# Coverage compares all pairs of a split's mentions.
_MOST_COMPARED = 3000


class Candidate(NamedTuple):
    """A mention under the last split that it went through."""

    split: Split
    vector: torch.Tensor
    scores: list[float]


def select(
    candidates: Sequence[Candidate | None], count: int, seed: int
) -> tuple[list[int], list[int]]:
    """The indices that are drawn at random, and those that are chosen. None can only be drawn."""
    count = min(count, len(candidates))
    choosable = sum(candidate is not None for candidate in candidates[:_MOST_COMPARED])
    size = round(_RANDOM_SHARE * count) if choosable >= count else count
    drawn = draw_evenly(list(map(_stratum, candidates)), size, seed)
    return drawn, _covering(candidates, set(drawn), count - size)


def draw_evenly(strata: Sequence[tuple], count: int, seed: int) -> list[int]:
    """Systematic sampling: each index has the same chance, and each stratum gets its due share."""
    chooser, size = random.Random(seed), len(strata)
    order = sorted(range(size), key=lambda index: (strata[index], chooser.random()))
    first = chooser.randrange(size)
    return [order[(first + step * size) // count] for step in range(count)]


def _stratum(candidate: Candidate | None) -> tuple:
    if candidate is None:
        return ()
    best = max(candidate.scores)
    return candidate.split.parent, candidate.scores.index(best), int(4 * best)


def _covering(candidates: Sequence[Candidate | None], taken: set[int], count: int) -> list[int]:
    """Greedily, the mention that most raises the others' likeness to a labelled one."""
    by_parent: dict[str, dict[int, Candidate]] = defaultdict(dict)
    for index, candidate in enumerate(candidates):
        if candidate and (
            len(by_parent[candidate.split.parent]) < _MOST_COMPARED or index in taken
        ):
            by_parent[candidate.split.parent][index] = candidate
    coverages = [_Coverage(own, taken) for own in by_parent.values()]
    return [max(coverages, key=lambda own: own.gains.max().item()).take() for _ in range(count)]


class _Coverage:
    def __init__(self, candidates: dict[int, Candidate], taken: set[int]) -> None:
        self._indices, own = list(candidates), list(candidates.values())
        places = own[0].split.whitening(torch.stack([candidate.vector for candidate in own]))
        scores = torch.tensor([candidate.scores for candidate in own])
        roots = (scores / scores.sum(dim=1, keepdim=True)).sqrt()
        # Two mentions are alike if they lie together and we think the same of them.
        self._likeness = (places @ places.T).clamp(min=0) * (roots @ roots.T)
        (best, second), guesses = scores.topk(2)[0].T, scores.argmax(dim=1)
        rarity = guesses.bincount()[guesses] ** -_RARITY
        self._doubt = (1 - best + second).clamp(min=0).sqrt() * rarity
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
