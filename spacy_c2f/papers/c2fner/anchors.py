"""The fixed prototypes that the margin loss pulls entities towards (C2FNER 3.1)."""

from dataclasses import dataclass

import torch

from ...model.clustering import cluster, cluster_means


@dataclass(frozen=True)
class Anchors:
    vectors: torch.Tensor
    """(k, d)"""
    classes: torch.Tensor
    """(k,): the coarse class of each."""

    def nearest(self, entities: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        """For `entities` (n, d), the nearest anchor (n,) among those of their `classes` (n,)."""
        foreign = classes[:, None] != self.classes
        return torch.cdist(entities, self.vectors).masked_fill(foreign, torch.inf).argmin(dim=1)


def fit_anchors(
    entities: torch.Tensor, grouped_by: torch.Tensor, classes: torch.Tensor, count: int, seed: int
) -> tuple[Anchors, torch.Tensor]:
    """Cluster each class by `grouped_by` (n, d), and take the clusters' means of `entities` (n, d).

    Returns the anchors and each entity's anchor (n,). A small class gets fewer clusters.
    """
    assigned = torch.zeros(len(entities), dtype=torch.long)
    owners: list[int] = []
    for coarse in classes.unique().tolist():
        rows = classes == coarse
        found = cluster(grouped_by[rows], max(1, min(count, int(rows.sum()) // 2)), seed)
        assigned[rows] = found + len(owners)
        owners += [coarse] * (int(found.max()) + 1)
    return Anchors(cluster_means(entities, assigned), torch.tensor(owners)), assigned
