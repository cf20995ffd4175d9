"""The space in which mentions are compared."""

from dataclasses import dataclass

import torch
from torch.nn.functional import normalize


@dataclass(frozen=True)
class Whitening:
    """Centres each part of a mention vector, damps its strongest directions, and normalises it."""

    mean: torch.Tensor
    """(parts, width)"""
    directions: torch.Tensor
    """(parts, width, rank)"""
    damping: torch.Tensor
    """(parts, rank): the share of each direction to take away."""
    weights: torch.Tensor
    """(parts,): with unit norm. A part whose weight is 0 is left out."""

    def __call__(self, vectors: torch.Tensor) -> torch.Tensor:
        """From (n, parts, width) to unit vectors (n, parts * width)."""
        parts = self.weights.nonzero().flatten()
        centred = (vectors[:, parts] - self.mean[parts]).transpose(0, 1)
        directions = self.directions[parts]
        along = centred @ directions * self.damping[parts, None]
        damped = normalize(centred - along @ directions.mT, dim=-1)
        return (damped * self.weights[parts, None, None]).transpose(0, 1).flatten(1)


def fit_whitening(
    vectors: torch.Tensor,
    counts: torch.Tensor,
    weights: tuple[float, ...],
    strength: float = 0.5,
    rank: int = 64,
    least_kept: float = 0.0,
) -> Whitening:
    """Fit on `vectors` (n, parts, width), each standing for `counts` (n,) mentions.

    `strength` 1 brings the top `rank` directions down to the spread of the next, and 0 leaves them.
    Each keeps at least the share `least_kept` of its length.
    """
    shares = (counts / counts.sum())[:, None, None]
    mean = (vectors * shares).sum(dim=0)
    rows = ((vectors - mean) * shares.sqrt()).transpose(0, 1)
    # With few vectors the top directions are the classes themselves, and must stay.
    rank = min(rank, len(vectors) // 4, vectors.shape[2] // 4)
    if not rank:
        rows = rows[:, :1]  # no direction is wanted, so none need be found
    if rows.shape[1] > vectors.shape[2]:
        rows = rows.mT @ rows
        _, variances, basis = torch.linalg.svd(rows)
        spreads = variances.sqrt()
    else:
        _, spreads, basis = torch.linalg.svd(rows, full_matrices=False)
    spreads = spreads.clamp(min=1e-6)
    damping = 1 - ((spreads[:, rank, None] / spreads[:, :rank]) ** strength).clamp(min=least_kept)
    return Whitening(
        mean, basis[:, :rank].mT.contiguous(), damping, normalize(torch.tensor(weights), dim=0)
    )
