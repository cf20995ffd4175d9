"""Prototype retrieval and bootstrapping (C2FNER 3.2.2)."""

import torch

from ...model.clustering import cluster_means

UNASSIGNED = -1


def retrieve_prototypes(distances: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Eq. 6 and 7: each example claims its nearest prototype, and the nearest claimant wins.

    `distances` is (examples, prototypes) and `targets` (examples,). An infinite distance puts a
    prototype out of an example's reach. Returns each prototype's class, or UNASSIGNED.
    """
    assigned = torch.full(distances.shape[1:], UNASSIGNED)
    if not len(assigned):
        return assigned
    nearest, claimed = distances.min(dim=1)
    for example in nearest.argsort(descending=True, stable=True).tolist():
        if nearest[example].isfinite():
            assigned[claimed[example]] = targets[example]
    return assigned


def cover_classes(
    prototypes: torch.Tensor, assigned: torch.Tensor, entities: torch.Tensor, targets: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Give each class that Eq. 7 left with no prototype a new one: the mean of its examples.

    `prototypes` (k, d) have the classes `assigned` (k,), and `entities` (n, d) have `targets` (n,).
    Returns the first two, extended.
    """
    classes, numbered = targets.unique(return_inverse=True)
    bare = ~torch.isin(classes, assigned)
    means = cluster_means(entities, numbered)
    return torch.cat([prototypes, means[bare]]), torch.cat([assigned, classes[bare]])


def bootstrap_prototypes(
    prototypes: torch.Tensor, assigned: torch.Tensor, neighbours: int, votes: int
) -> torch.Tensor:
    """Eq. 8: a free prototype joins the class that has at least `votes` of its `neighbours`.

    `prototypes` is (k, d) and `assigned` (k,). Of two classes with as many votes, the one with the
    nearest prototype wins. Returns the new classes (k,).
    """
    if len(prototypes) < 2:
        return assigned
    distances = torch.cdist(prototypes, prototypes).fill_diagonal_(torch.inf)
    nearest = distances.topk(min(neighbours, len(prototypes) - 1), largest=False).indices
    voters = assigned[nearest]
    agreeing = (voters[:, :, None] == voters[:, None, :]).sum(dim=2) * (voters != UNASSIGNED)
    most, place = agreeing.max(dim=1)
    winner = voters.gather(1, place[:, None])[:, 0]
    return torch.where((assigned == UNASSIGNED) & (most >= votes), winner, assigned)
