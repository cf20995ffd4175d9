"""Labels such as origin and destination, which the words beside a mention decide.

The held-out examples show how much a mention's type tells, and how much its neighbours do.
"""

from itertools import product
from typing import NamedTuple

import torch


class Blend(NamedTuple):
    """Weights for the logits by type, and for the cosines of the neighbours."""

    types: float = 1.0
    neighbours: float = 0.0


_BLENDS = [Blend(*own) for own in product((1.0, 0.5, 0.25, 0.0), (0.0, 5.0, 10.0, 20.0))]
# The gain in log likelihood that it takes to drop the types, and to give the neighbours 20.
_COST = 3.0


def choose_blend(
    by_type: torch.Tensor, by_neighbours: torch.Tensor, targets: torch.Tensor
) -> Blend:
    """The one that best predicts the `targets` (n,) of held-out examples, from scores (n, c)."""

    def cost(blend: Blend) -> float:
        logits = blend.types * by_type + blend.neighbours * by_neighbours
        loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum").item()
        return loss + _COST * ((1 - blend.types) + (blend.neighbours / 20) ** 0.5)

    return min(_BLENDS, key=cost)


def apply_blend(blend: Blend, logits: torch.Tensor, by_neighbours: torch.Tensor) -> torch.Tensor:
    """Probabilities (n, c + 1) from `logits` (n, c + 1). "None of these" keeps its own."""
    none = logits.softmax(dim=1)[:, -1:]
    among = (blend.types * logits[:, :-1] + blend.neighbours * by_neighbours).softmax(dim=1)
    return torch.cat([among * (1 - none), none], dim=1)
