"""A fine-stage loss of your own, swapped in with `--code`. docs/guide.md has the command."""

from collections.abc import Callable

import spacy
import torch


@spacy.registry.losses("nearest_prototype.v1")
def make_loss(temperature: float = 1.0) -> Callable:
    """Scores a class by its nearest prototype, where Eq. 9 takes the mean distance to them all."""

    def loss(
        entities: torch.Tensor,  # (n, d): a vector for each token of an entity
        targets: torch.Tensor,  # (n,): each one's class
        prototypes: torch.Tensor,  # (k, d), trainable
        classes: torch.Tensor,  # (k,): each prototype's class
    ) -> torch.Tensor:
        distances = torch.cdist(entities, prototypes)
        labels = range(int(classes.max()) + 1)
        nearest = torch.stack([distances[:, classes == c].amin(dim=1) for c in labels], dim=1)
        return torch.nn.functional.cross_entropy(-nearest / temperature, targets)

    return loss
