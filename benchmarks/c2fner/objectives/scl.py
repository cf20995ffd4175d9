"""Supervised contrastive learning (Khosla et al. 2020, Gunel et al. 2021), on entities' tokens."""

import torch
from torch.nn.functional import normalize

from .batch import Batch, Objective

_TEMPERATURE = 0.3


def supervised_contrastive_loss(
    vectors: torch.Tensor, labels: torch.Tensor, temperature: float
) -> torch.Tensor:
    """Among the other `vectors` (n, d), each should pick those that share its label (n,)."""
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    alike, units = (labels[:, None] == labels) & ~itself, normalize(vectors, dim=1)
    log_weights = (units @ units.T / temperature).masked_fill(itself, -1e4).log_softmax(dim=1)
    losses = -(log_weights * alike).sum(dim=1) / alike.sum(dim=1).clamp(min=1)
    return losses.sum() / alike.any(dim=1).sum().clamp(min=1)


class Scl(Objective):
    weight = 0.9

    def forward(self, batch: Batch) -> torch.Tensor:
        inside = batch.labels > 0
        contrast = supervised_contrastive_loss(
            batch.tokens[inside], batch.labels[inside], _TEMPERATURE
        )
        return (1 - self.weight) * batch.cross_entropy + self.weight * contrast


class FineScl(Scl):
    # Chosen on dev data. With 0.5 or more, the fine labels are hardly learned.
    weight = 0.1
