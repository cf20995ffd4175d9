"""A paired permutation test of two pipelines' scores, in which the unit is the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEVEL = 0.05
_MOST_EXACT, _DRAWS, _DRAWS_AT_ONCE = 16, 20_000, 500
# A tolerance, so that rounding errors do not make a tied gap look smaller.
_ROUNDING = 1e-12


class Tally(NamedTuple):
    """One text's counts. A score is the sum of `points` divided by the sum of `possible`."""

    points: int
    possible: int


def score(tallies: Sequence[Tally]) -> float:
    return sum(tally.points for tally in tallies) / max(sum(tally.possible for tally in tallies), 1)


def p_value(old: Sequence[Tally], new: Sequence[Tally], seed: int = 0) -> float:
    """How often the scores are as far apart, either way, if texts swap their tallies at random.

    A text swaps whole, since its mentions tend to be right or wrong together. The result is
    exact if at most 16 texts differ, and otherwise comes from 20,000 draws.
    """
    before, after = (np.array(side, dtype=np.int64).reshape(-1, 2) for side in (old, new))
    steps, totals = (after - before)[(after != before).any(1)], (before.sum(0), after.sum(0))

    def gaps(moved: np.ndarray) -> np.ndarray:
        first, second = totals[0] + moved, totals[1] - moved
        return abs(first[:, 0] / first[:, 1].clip(1) - second[:, 0] / second[:, 1].clip(1))

    seen = abs(score(new) - score(old)) - _ROUNDING
    if len(steps) <= _MOST_EXACT:
        swaps = np.arange(2 ** len(steps))[:, None] >> np.arange(len(steps)) & 1
        return float(np.mean(gaps(swaps @ steps) >= seen))
    # Texts with equal steps are drawn together, so neither their number nor their order matters.
    kinds, sizes = np.unique(steps, axis=0, return_counts=True)
    random, hits = np.random.default_rng(abs(seed)), 0
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        swapped = random.binomial(sizes, 0.5, (_DRAWS_AT_ONCE, len(sizes)))
        hits += int(np.sum(gaps(swapped @ kinds) >= seen))
    # The real outcome counts as one more draw, so that the estimate is never 0.
    return (hits + 1) / (_DRAWS + 1)
