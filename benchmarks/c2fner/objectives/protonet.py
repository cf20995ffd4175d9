"""Prototypical networks (Snell et al. 2017). Each batch is an episode."""

import torch

from spacy_c2f.model.clustering import cluster_means

from .batch import Batch, Objective


def episode_loss(tokens: torch.Tensor, labels: torch.Tensor, shown: torch.Tensor) -> torch.Tensor:
    """The `tokens` (n, d) that are `shown` (n,) make the prototypes, and the others are queries.

    A query whose label is not shown is left out.
    """
    present, numbered = labels[shown].unique(return_inverse=True)
    prototypes = cluster_means(tokens[shown], numbered)
    asked = ~shown & torch.isin(labels, present)
    # Minus the squared distance, without the query's squared length, which no prototype changes.
    logits = 2 * tokens[asked] @ prototypes.T - prototypes.square().sum(dim=1)
    truth = torch.searchsorted(present, labels[asked])
    return torch.nn.functional.cross_entropy(logits, truth, reduction="sum") / max(len(truth), 1)


class ProtoNet(Objective):
    def forward(self, batch: Batch) -> torch.Tensor:
        return episode_loss(batch.tokens, batch.labels, batch.sentences % 2 == 0)
