"""FCDC (An et al. 2022), on entities: a shallow layer learns the coarse labels, and the last layer
keeps each entity apart from the others.
"""

import torch
from torch.nn.functional import cross_entropy, normalize

from spacy_c2f.model.memory import LAST, MIDDLE

from .batch import Batch, Objective

_TEMPERATURE, _OTHER_CLASS, _QUEUE = 0.1, 1.4, 64
_SHALLOW_WEIGHT, _CONTRAST_WEIGHT = 0.001, 0.008


def self_contrastive_loss(
    deep: torch.Tensor,
    shallow: torch.Tensor,
    classes: torch.Tensor,
    earlier: torch.Tensor,
    temperature: float = _TEMPERATURE,
) -> torch.Tensor:
    """An entity's `deep` vector (n, d) is drawn to its own `shallow` one, and pushed from three
    groups: the others' shallow vectors, their deep ones, and `earlier` ones (n, q, d) of its class.

    As in the authors' code, each group has a logarithm of its own.
    """
    deep, shallow, earlier = (normalize(vectors, dim=-1) for vectors in (deep, shallow, earlier))
    weights = torch.where(classes[:, None] == classes, 1.0, _OTHER_CLASS).fill_diagonal_(0).log()
    groups = (
        deep @ shallow.T / temperature + weights,
        deep @ deep.T / temperature + weights,
        torch.einsum("nd,nqd->nq", deep, earlier) / temperature,
    )
    pushes = sum(group.logsumexp(dim=1) for group in groups)
    return (pushes - (deep * shallow).sum(dim=1) / temperature).mean()


class Fcdc(Objective):
    queue: torch.Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.dense, self.classify = torch.nn.Linear(width, width), torch.nn.Linear(width, classes)
        self.register_buffer("queue", torch.zeros(classes, _QUEUE, width))

    def forward(self, batch: Batch) -> torch.Tensor:
        if len(classes := batch.classes) < 2:
            return batch.cross_entropy
        deep, shallow = self.dense(batch.mentions[:, [LAST, MIDDLE]]).tanh().unbind(dim=1)
        contrast = self_contrastive_loss(deep, shallow, classes, self.queue[classes])
        for kind in classes.unique():
            self.queue[kind] = torch.cat([self.queue[kind], deep[classes == kind].detach()])[
                -_QUEUE:
            ]
        coarse = cross_entropy(self.classify(shallow), classes)
        return batch.cross_entropy + _SHALLOW_WEIGHT * coarse + _CONTRAST_WEIGHT * contrast
