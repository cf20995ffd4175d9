"""Labels such as origin and destination, which the words beside a mention decide.

The held-out examples show how much a mention's type tells, and how much its neighbours do.
"""

from itertools import product
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy


class Blend(NamedTuple):
    """Weights for the logits by type, and for the cosines of the neighbours."""

    types: float = 1.0
    neighbours: float = 0.0
    sureness: float = 1.0
    """Scales both. It falls below 1 if the held-out examples come out near chance."""


_BLENDS = [Blend(*own) for own in product((1.0, 0.5, 0.25, 0.0), (0.0, 5.0, 10.0, 20.0))]
# The gain in log likelihood that it takes to drop the types, and to give the neighbours 20.
_COST = 3.0
# Held-out accuracy this far along the way from chance to perfect earns full sureness.
_FULL_SKILL, _LEAST_SURENESS = 0.35, 0.15


def choose_blend(
    by_type: torch.Tensor, by_neighbours: torch.Tensor, targets: torch.Tensor
) -> Blend:
    """The one that best predicts the `targets` (n,) of held-out examples, from scores (n, c)."""

    def cost(blend: Blend) -> float:
        loss = cross_entropy(_mix(blend, by_type, by_neighbours), targets, reduction="sum").item()
        return loss + _COST * ((1 - blend.types) + (blend.neighbours / 20) ** 0.5)

    best, chance = min(_BLENDS, key=cost), 1 / by_type.shape[1]
    right = int((_mix(best, by_type, by_neighbours).argmax(dim=1) == targets).sum())
    skill = ((right + 0.3) / len(targets) - chance) / (1 - chance)
    return best._replace(sureness=min(max(skill / _FULL_SKILL, _LEAST_SURENESS), 1.0))


def apply_blend(blend: Blend, logits: torch.Tensor, by_neighbours: torch.Tensor) -> torch.Tensor:
    """Probabilities (n, c + 1) from `logits` (n, c + 1). "None of these" keeps its own."""
    none = logits.softmax(dim=1)[:, -1:]
    among = _mix(blend, logits[:, :-1], by_neighbours).softmax(dim=1)
    return torch.cat([among * (1 - none), none], dim=1)


def _mix(blend: Blend, by_type: torch.Tensor, by_neighbours: torch.Tensor) -> torch.Tensor:
    return blend.sureness * (blend.types * by_type + blend.neighbours * by_neighbours)
