"""The memory: what a corpus's mentions look like, as prototypes with counts and no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch

from .clustering import cluster, cluster_means
from .whitening import fit_whitening

PROTOTYPES_PER_LABEL = 400
# With fewer mentions than this, a memory cannot say what is usual for its parent.
MIN_MEMORY = 50
# One mention in two precisions has a cosine above 0.99, and two similar names about 0.985.
_SAME_MENTION = 0.989
MIDDLE, LAST, CONTEXT, NEIGHBOURS = range(4)
"""The parts of a mention vector. `pool_mentions` says what each is."""
ALONE, IN_CONTEXT, SENTENCE = range(3)
"""The parts of a reading. A type model is trained on IN_CONTEXT."""


@dataclass(frozen=True)
class Prototypes:
    """Groups of mentions. A single mention is a group of one."""

    counts: torch.Tensor
    """(k,)"""
    vectors: torch.Tensor
    """(k, 4, width): the group's mean under the encoder."""
    readings: torch.Tensor
    """(k, 3, width): its mean under the name reader. The width is 0 without one."""

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: torch.Tensor | list[int]) -> "Prototypes":
        return Prototypes(self.counts[rows], self.vectors[rows], self.readings[rows])


def single_mentions(vectors: torch.Tensor, readings: torch.Tensor | None) -> Prototypes:
    if readings is None:
        readings = torch.zeros(len(vectors), 3, 0)
    return Prototypes(torch.ones(len(vectors)), vectors, readings)


def of_type_model(counts: torch.Tensor, vectors: torch.Tensor) -> Prototypes:
    """From a type model's `vectors` (k, width) alone, for a fit in which it is the encoder."""
    pad, unit = torch.nn.functional.pad, torch.nn.functional.normalize(vectors, dim=1)
    last = pad(vectors[:, None], (0, 0, LAST, NEIGHBOURS - LAST))
    return Prototypes(counts, last, pad(unit[:, None], (0, 0, IN_CONTEXT, SENTENCE - IN_CONTEXT)))


def join(groups: Sequence[Prototypes]) -> Prototypes:
    return Prototypes(
        torch.cat([group.counts for group in groups]),
        torch.cat([group.vectors for group in groups]),
        torch.cat([group.readings for group in groups]),
    )


def same_mentions(earlier: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
    """(n, m): whether vectors (n, width) and (m, width) differ only as by rounding."""
    unit = partial(torch.nn.functional.normalize, dim=1)
    return unit(earlier) @ unit(later).T >= _SAME_MENTION


class ModelIdentity(NamedTuple):
    source: str
    fingerprint: str


@dataclass(frozen=True)
class Memory:
    prototypes: dict[str, Prototypes]
    """By coarse label."""
    fingerprint: str
    """Of the encoder."""
    reader: ModelIdentity | None
    """The name reader that made the readings."""


def rows_by_label(labels: Sequence[str]) -> dict[str, list[int]]:
    return {
        label: [row for row, row_label in enumerate(labels) if row_label == label]
        for label in sorted(set(labels))
    }


def condense(
    mentions: Prototypes, labels: Sequence[str], size: int, seed: int
) -> dict[str, Prototypes]:
    """Cluster single `mentions` into at most `size` prototypes for each of their `labels`."""
    groups = ((label, mentions.take(rows)) for label, rows in rows_by_label(labels).items())
    return {label: _averaged(group, _clusters(group, size, seed)) for label, group in groups}


def _clusters(mentions: Prototypes, size: int, seed: int) -> torch.Tensor:
    if len(mentions) <= size:
        return torch.arange(len(mentions))
    return cluster(clustering_space(mentions), size, seed)


def average_clusters(
    mentions: Prototypes, labels: Sequence[str], assigned: torch.Tensor
) -> dict[str, Prototypes]:
    """By label, a prototype for each of the clusters that `mentions` are `assigned` (n,) to."""
    return {
        label: _averaged(mentions.take(rows), assigned[rows].unique(return_inverse=True)[1])
        for label, rows in rows_by_label(labels).items()
    }


def merge_prototypes(prototypes: Prototypes, part: int, size: int, seed: int) -> torch.Tensor:
    """Cluster one `part` of the vectors into at most `size` means (k, width) of their mentions."""
    vectors, counts = prototypes.vectors[:, part], prototypes.counts[:, None]
    assigned = cluster(vectors, size, seed)
    return cluster_means(vectors * counts, assigned) / cluster_means(counts, assigned)


def _averaged(mentions: Prototypes, assigned: torch.Tensor) -> Prototypes:
    return Prototypes(
        torch.bincount(assigned).float(),
        # Rounded as on disk, so that a saved memory fits exactly as a fresh one does.
        cluster_means(mentions.vectors, assigned).half().float(),
        cluster_means(mentions.readings, assigned).half().float(),
    )


def clustering_space(mentions: Prototypes) -> torch.Tensor:
    """Join the encoder's and the name reader's vectors, so that clusters are tight under both."""
    views = [(mentions.vectors[:, :NEIGHBOURS], 1.0), (mentions.readings, 0.7)]
    joined = torch.cat(
        [
            fit_whitening(view, mentions.counts, (1.0, 1.0, 0.6))(view) * share
            for view, share in views
            if view.shape[2]
        ],
        dim=1,
    )
    # k-means is several times as fast on the main directions, and no worse.
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        left, spreads, _ = torch.svd_lowrank(joined, q=min(256, *joined.shape))
    return torch.nn.functional.normalize(left * spreads, dim=1)
