"""How well mentions fit label names."""

import torch
from torch.nn.functional import normalize

from ...model.memory import IN_CONTEXT
from ...model.types import Types

# A plain sentence model learns most from the sentence. These put its fits on the same scale.
_PLAIN_PARTS = (0.01, 0.025, 0.085)


def fit_names(readings: torch.Tensor, names: torch.Tensor, types: Types | None) -> torch.Tensor:
    """How well each of the `readings` (n, 3, d) fits each of the `names` (c, d), as (n, c).

    A mention that the name says nothing about has 0, and one that it describes about 0.2.
    """
    if types:
        return types.fits(normalize(readings[:, IN_CONTEXT], dim=1), names)
    cosines = readings @ names.T
    spread, mean = torch.std_mean(cosines, dim=0, correction=0)
    return ((cosines - mean) / (spread + 1e-6)).mT @ torch.tensor(_PLAIN_PARTS)


def trust_names(fits: torch.Tensor, members: torch.Tensor, agreement: float) -> torch.Tensor:
    """From 0 to 1 for each name (c,). A code such as T17 gets 0, as its examples do not fit it.

    `fits` (n, c) are the mentions', and `members` (n, c) counts the examples under their label.
    A name starts with the trust that one well-fitting example would give it.
    """
    mean = ((fits * members).sum(dim=0) + agreement) / (members.sum(dim=0) + 1)
    return (mean / agreement).clamp(0, 1)
