"""CONTaiNER (Das et al. 2022): each token is a Gaussian, and those of one label attract."""

from collections.abc import Sequence

import torch

from spacy_c2f.model.tagger import EntityTagger
from spacy_c2f.papers.c2fner.targets import Target
from spacy_c2f.training.loop import CLIP, DROPOUT, AdamW

from .batch import Batch, Objective, read_batch

_SIZE, _TUNING_RATE, _MOST_STEPS = 128, 5e-5, 30


def divergences(means: torch.Tensor, variances: torch.Tensor) -> torch.Tensor:
    """(n, n): the mean of both KL divergences between diagonal Gaussians, each (n, d)."""
    scaled = means / variances
    one_way = (
        (1 / variances) @ (variances + means.square()).T
        - 2 * scaled @ means.T
        + (scaled * means).sum(dim=1, keepdim=True)
    )
    return (one_way + one_way.T - 2 * means.shape[1]) / 4


def gaussian_contrastive_loss(distances: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Minus the log of a token's mean weight on its own label, out of that on all other tokens."""
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    alike = (labels[:, None] == labels) & ~itself
    rows = alike.any(dim=1)
    log_weights = (-distances).masked_fill(itself, -torch.inf)[rows].log_softmax(dim=1)
    same_label = log_weights.masked_fill(~alike[rows], -torch.inf).logsumexp(dim=1)
    return (alike[rows].sum(dim=1).log() - same_label).sum() / rows.sum().clamp(min=1)


class Container(Objective):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.project = torch.nn.Linear(width, 2 * _SIZE)
        torch.nn.init.normal_(self.project.weight, std=0.02)

    def forward(self, batch: Batch) -> torch.Tensor:
        means, spreads = self.project(batch.tokens.relu()).chunk(2, dim=1)
        variances = torch.nn.functional.elu(spreads) + 1 + 1e-6
        return gaussian_contrastive_loss(divergences(means, variances), batch.labels)

    def tune(self, model: EntityTagger, support: Sequence[Target]) -> None:
        """Steps on the whole support set, until the loss first rises."""
        optimizer, before = AdamW(model.encoder, list(self.parameters())), torch.inf
        for _ in range(_MOST_STEPS):
            loss = self(read_batch(model, support, DROPOUT))
            loss.backward()
            optimizer.step(_TUNING_RATE, 0.0, CLIP)
            if loss.item() > before:
                break
            before = loss.item()
        model.encoder.stop_training()
