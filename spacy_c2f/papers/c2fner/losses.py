"""The losses of C2FNER (Ma et al. 2023)."""

import torch


def prototype_margin_loss(
    entities: torch.Tensor,
    prototypes: torch.Tensor,
    assigned: torch.Tensor,
    classes: torch.Tensor,
    margin: float,
    weight: float = 1.0,
) -> torch.Tensor:
    """Eq. 2, averaged over entities, times the `weight` that it has in Eq. 4.

    Each of `entities` (n, d) should be nearer to its own prototype, `prototypes[assigned]`, than to
    any of another coarse class, by `margin`. `prototypes` is (k, d), `assigned` (n,), and `classes`
    (k,) gives each prototype's coarse class. With a single class the loss is zero.
    """
    distances = torch.cdist(entities, prototypes)
    to_assigned = distances.gather(1, assigned[:, None])[:, 0]
    same_class = classes[assigned][:, None] == classes
    to_rival = distances.masked_fill(same_class, torch.inf).min(dim=1).values
    return weight * torch.relu(margin + to_assigned - to_rival).mean()


def mixture_prototype_loss(
    entities: torch.Tensor, targets: torch.Tensor, prototypes: torch.Tensor, classes: torch.Tensor
) -> torch.Tensor:
    """The negative log of Eq. 9, averaged over `entities` (n, d) with their `targets` (n,).

    A class scores minus the mean distance to its `prototypes` (k, d), whose `classes` are (k,). A
    sum would punish a class for owning more of them. Every target must own one.
    """
    present, numbered = classes.unique(return_inverse=True)
    members = torch.nn.functional.one_hot(numbered).float()
    logits = -torch.cdist(entities, prototypes) @ (members / members.sum(dim=0))
    return torch.nn.functional.cross_entropy(logits, torch.searchsorted(present, targets))


def prototype_distance_loss(prototypes: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """Eq. 10, averaged over the pairs of `prototypes` (k, d) that share one of `classes` (k,)."""
    first, second = (classes[:, None] == classes).triu(diagonal=1).nonzero().T
    distances = (prototypes[first] - prototypes[second]).norm(dim=1)
    return distances.sum() / max(len(distances), 1)


def fine_prototype_loss(
    entities: torch.Tensor,
    targets: torch.Tensor,
    prototypes: torch.Tensor,
    classes: torch.Tensor,
    *,
    mixture_weight: float = 1.0,
    distance_weight: float = 1.0,
) -> torch.Tensor:
    """The two terms that Eq. 11 adds to the cross-entropy."""
    mixture = mixture_prototype_loss(entities, targets, prototypes, classes)
    return mixture_weight * mixture + distance_weight * prototype_distance_loss(prototypes, classes)
