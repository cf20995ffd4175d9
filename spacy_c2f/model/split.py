"""The fitted children of one parent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from .mixture import Mixture
from .whitening import Whitening

# Multiplies the odds of the label that the examples give an entity's name. It is finite, since two
# things may share a name.
_MARKED_ODDS = 300.0


@dataclass(frozen=True)
class Split:
    parent: str
    children: tuple[str, ...]
    fingerprint: str
    """Of the encoder that it was fitted with."""
    settings: dict[str, Any]
    """A record of how it was fitted. Prediction does not read it."""
    whitening: Whitening
    points: torch.Tensor
    """(points, parts * width): the prototypes, whitened."""
    mixture: Mixture
    marked: Mapping[int, int] = field(default_factory=dict)
    """By the checksum of a name in the kept examples, the column that they give it."""

    def __call__(self, vectors: torch.Tensor) -> torch.Tensor:
        """From mention vectors (n, parts, width), probabilities (n, children + 1).

        The last column is "none of these".
        """
        return self.mixture(self.whitening(vectors) @ self.points.T)

    def recall(self, odds: list[float], name: int, stated: float) -> list[float]:
        """A mention's probabilities, raised for the label that the examples give its `name`.

        The rise shrinks with `stated`, the probability that the sentence says what the mention is.
        """
        if name not in self.marked:
            return odds
        factor = _MARKED_ODDS ** (1 - stated)
        raised = [p * factor if column == self.marked[name] else p for column, p in enumerate(odds)]
        return [p / sum(raised) for p in raised]
