"""From O tokens to undefined classes (MUCO 3.2.3), in time and memory linear in the tokens.

Groups are found in a sample of fixed size. Every token is then compared with a few members of each.
"""

import torch

from ...model.clustering import cluster, cluster_means
from ...model.cosine import INITIAL_SCALE, distance
from .pairs import PairClassifier

PLAIN = -1
_SAMPLE, _MEMBERS, MOST_GROUPS, _CHUNK = 1000, 5, 50, 8192
_LEAST_SHARE, _LEAST_SIZE = 0.005, 3


def group_by_pairs(
    tokens: torch.Tensor, pairs: PairClassifier, count: int | None, threshold: float, seed: int
) -> torch.Tensor:
    """Step 3: a group (n,) for each of the O `tokens` (n, 2, d), or PLAIN.

    There are at most `count` groups. Without a count, the `threshold` decides how many.
    """
    generator = torch.Generator().manual_seed(seed)
    sample = tokens[torch.randperm(len(tokens), generator=generator)[:_SAMPLE]]
    logits = pairs.table(sample, sample)
    scores = ((logits + logits.T) / 2).sigmoid()
    groups = link_groups(scores > threshold) if count is None else _profiled(logits, count, seed)
    found = torch.full((len(tokens),), PLAIN)
    if not groups:
        return found
    central = [
        indices[scores[indices][:, indices].mean(dim=1).argsort(descending=True)]
        for indices in groups
    ]
    members = [indices[:_MEMBERS] for indices in central]
    averaging = torch.block_diag(
        *(torch.full((len(indices), 1), 1 / len(indices)) for indices in members)
    )
    chosen = sample[torch.cat(members)]
    for assigned, rows in zip(found.split(_CHUNK), tokens.split(_CHUNK), strict=True):
        best, group = (pairs.table(rows, chosen).sigmoid() @ averaging).max(dim=1)
        assigned[best > threshold] = group[best > threshold]
    return _by_size(found)


def link_groups(linked: torch.Tensor) -> list[torch.Tensor]:
    """From the pairs that are `linked` (m, m), each group's rows.

    A group is one token and those linked to it. Following links further would chain all into one.
    """
    free = torch.ones(len(linked), dtype=torch.bool)
    groups: list[torch.Tensor] = []
    while len(groups) < MOST_GROUPS:
        reach = linked & free & free[:, None]
        members = reach[reach.sum(dim=1).argmax()]
        if members.sum() < max(_LEAST_SIZE, _LEAST_SHARE * len(linked)):
            break
        groups.append(members.nonzero().flatten())
        free &= ~members
    return groups


def _profiled(logits: torch.Tensor, count: int, seed: int) -> list[torch.Tensor]:
    """Cluster tokens by their rows of pair `logits`, less the row and column means."""
    profiles = logits - logits.mean(dim=0) - logits.mean(dim=1, keepdim=True) + logits.mean()
    assigned = cluster(torch.nn.functional.normalize(profiles, dim=1), count, seed)
    return [(assigned == group).nonzero().flatten() for group in assigned.unique()]


def group_by_similarity(vectors: torch.Tensor, count: int, seed: int) -> torch.Tensor:
    """The paper's baseline WS (4.6): a k-means group (n,) for each of the `vectors` (n, d)."""
    generator = torch.Generator().manual_seed(seed)
    sample = vectors[torch.randperm(len(vectors), generator=generator)[: 10 * _SAMPLE]]
    centres = cluster_means(sample, cluster(sample, count, seed))
    return _by_size(torch.cdist(vectors, centres).argmin(dim=1))


def soft_labels(vectors: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """For `vectors` (n, d) in `groups` (n,), a softmax (n, r) of cosines to the groups' means.

    The cosines are scaled as in Eq. 7, or every label would be nearly uniform. A PLAIN row is zero.
    """
    inside = groups != PLAIN
    if not inside.any():
        return torch.zeros(len(vectors), 0)
    centres = cluster_means(vectors[inside], groups[inside])
    return (-INITIAL_SCALE * distance(vectors, centres)).softmax(dim=1) * inside[:, None]


def _by_size(groups: torch.Tensor) -> torch.Tensor:
    """Numbered from 0 without gaps, the largest first."""
    inside = groups != PLAIN
    _, numbered, sizes = groups[inside].unique(return_inverse=True, return_counts=True)
    return groups.masked_scatter(
        inside, sizes.argsort(descending=True, stable=True).argsort()[numbered]
    )
