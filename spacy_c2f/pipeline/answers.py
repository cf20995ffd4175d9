"""What c2f_refine says of an entity, and how it got there."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import torch
from spacy.tokens import Span

from ..data.hierarchy import descendants
from ..prototypes.split import Split


class Answer(NamedTuple):
    coarse: str | None
    fine: str | None = None
    score: float | None = None

    @property
    def label(self) -> str:
        return self.fine or self.coarse or ""


class Step(NamedTuple):
    split: Split
    scores: list[float]
    """For each child, then "none of these", multiplied down the splits."""


class Trace(NamedTuple):
    """An entity's way through the splits. It has a vector if one of them applied."""

    answer: Answer
    vector: torch.Tensor | None
    steps: list[Step]


def upstream_answer(
    entity: Span, settled: Collection[str], tuned: bool, children: Mapping[str, Collection[str]]
) -> Answer:
    """An entity that was refined before starts afresh, from the label that it was found with.

    That is its coarse label, or one of those that the miner or a fine-tuned component has
    `settled`. Only a `tuned` one scores its coarse labels.
    """
    coarse, fine = entity._.c2f_coarse, entity._.c2f_fine
    if fine in settled or (tuned and fine is None and coarse == entity.label_):
        return Answer(coarse, fine, entity._.c2f_score)
    for label in settled:
        if fine in descendants(label, children):
            return Answer(coarse, None if label == coarse else label)
    return Answer(coarse if fine == entity.label_ else entity.label_)
