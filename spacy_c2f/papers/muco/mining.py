"""Undefined classes detection (MUCO 3.2): its three steps in order."""

from dataclasses import dataclass

import torch
from torch.nn.functional import normalize, one_hot

from ...errors import C2FError
from .grouping import group_by_pairs, group_by_similarity, soft_labels
from .pairs import fit_pair_classifier
from .token_training import Course, Lesson, TokenTrainer

OUTSIDE, UNKNOWN = -1, -2
METHODS = ("muco", "kmeans")


@dataclass(frozen=True)
class Mining:
    method: str = "muco"
    classes: int | None = 5
    """At most. With 0 nothing is mined, and with None the threshold decides."""
    pair_threshold: float = 0.68
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise C2FError(f"There is no mining method '{self.method}'. Use muco or kmeans.")
        if self.classes is None and self.method == "kmeans":
            raise C2FError("kmeans needs a number of classes. Give one, or use muco.")
        if self.classes is not None and self.classes < 0:
            raise C2FError(f"Cannot mine {self.classes} classes. Give 0 or more.")
        if not 0 <= self.pair_threshold < 1:
            raise C2FError(
                f"The pair threshold is {self.pair_threshold}. Give a probability below 1."
            )


def class_names(count: int) -> list[str]:
    return [f"mined-{number + 1}" for number in range(count)]


def mine_classes(
    trainer: TokenTrainer, classes: torch.Tensor, mining: Mining, mapping: Course
) -> torch.Tensor:
    """Soft labels (n, mined), which are zero for a token in no mined class.

    `classes` (n,) has each token's predefined class, or OUTSIDE for those to mine, or UNKNOWN.
    """
    inside, outside = classes >= 0, classes == OUTSIDE
    if mining.classes == 0 or not outside.any():
        return torch.zeros(len(classes), 0)
    if mining.method == "kmeans":
        vectors = normalize(trainer.inputs[outside], dim=1)
        groups = group_by_similarity(vectors, mining.classes or 1, mining.seed)
    else:
        present, numbered = classes[inside].unique(return_inverse=True)
        if len(present) < 2:
            raise C2FError(
                "MUCO learns from the differences between known labels, and the text has "
                f"entities of {len(present)}. Give more text, or examples of another label, or "
                "mine with kmeans."
            )
        targets = torch.zeros(len(classes), len(present))
        targets[inside] = one_hot(numbered).float()
        # Step 1 overfits a label's few examples, so the later stages start without it.
        with trainer.optimizer.trial():
            trainer.run(Lesson(targets, inside.float()), mapping, "Learning the mapping")
            after = trainer.places()
        entities, others = (
            torch.stack([_centred(trainer.inputs[rows]), _centred(after[rows])], dim=1)
            for rows in (inside, outside)
        )
        pairs = fit_pair_classifier(entities, numbered, mining.seed)
        groups = group_by_pairs(others, pairs, mining.classes, mining.pair_threshold, mining.seed)
        vectors = others[:, 1]
    outside_labels = soft_labels(vectors, groups)
    labels = torch.zeros(len(classes), outside_labels.shape[1])
    labels[outside] = outside_labels
    return labels


def _centred(places: torch.Tensor) -> torch.Tensor:
    """Training pushes the O tokens together. Uncentred, any two would score as one class."""
    return normalize(places - places.mean(dim=0), dim=1)


def joint_targets(tags: torch.Tensor, count: int, mined: torch.Tensor) -> torch.Tensor:
    """(n, count + mined): each token's tag (n,), of which 0 is O, or its `mined` soft label."""
    targets = torch.cat([one_hot(tags, count).float(), mined], dim=1)
    targets[mined.any(dim=1), 0] = 0
    return targets
