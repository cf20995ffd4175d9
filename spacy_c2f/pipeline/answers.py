"""The labels and score that c2f_refine gives an entity, and the splits that led to them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import torch
from spacy.tokens import Span

from ..data.hierarchy import LabelTree
from ..model.name_table.consulting import Grounds
from ..model.split import Split


class Answer(NamedTuple):
    coarse: str | None
    fine: str | None = None
    score: float | None = None
    above: tuple[str, ...] = ()
    """The labels between the coarse and the fine one."""
    scores: Mapping[str, float] | None = None
    """The probability of every label that a split considered."""
    also: tuple[str, ...] = ()
    """The other labels that hold together with the fine one."""

    @property
    def label(self) -> str:
        return self.fine or self.coarse or ""

    def write_to(self, span: Span) -> None:
        """Call once the span has the label that it will keep."""
        values, fine = span._, self.fine
        values.c2f_coarse, values.c2f_fine, values.c2f_score = self.coarse, fine, self.score
        values.c2f_path = tuple(filter(None, (self.coarse, *self.above, fine)))
        values.c2f_labels = (self.label, *self.also)
        values.c2f_scores = self.all_scores()

    def all_scores(self) -> dict[str, float]:
        if self.scores is not None:
            return dict(self.scores)
        return {self.fine: self.score} if self.fine and self.score is not None else {}


class Step(NamedTuple):
    split: Split
    scores: list[float]
    """The probability of each child, then of "none of these", times that of the parent."""


class Reason(NamedTuple):
    """What a split knew of the mention that counted most."""

    known_name: str | None = None
    example: str | None = None
    """The answer that a kept example gives its name."""
    grounds: Grounds = Grounds()
    is_given: bool = False
    """Whether it came with its fine label, as from a ruler."""


class Trace(NamedTuple):
    """The splits that an entity went through. `vector` is None if there were none."""

    answer: Answer
    vector: torch.Tensor | None
    steps: list[Step]
    mentions: int = 1
    """How many mentions in the Doc shared their evidence at the last split."""
    reason: Reason = Reason()
    """Why the last split gave its answer."""

    @property
    def odds(self) -> dict[str, float]:
        """Every answer of the splits that the entity went through. A parent is "none of these"."""
        odds: dict[str, float] = {}
        for split, scores in self.steps:
            odds.update(zip((*split.children, split.parent), scores, strict=True))
        return odds


def upstream_answer(entity: Span, settled: Collection[str], tuned: bool, tree: LabelTree) -> Answer:
    """The label that an entity was found with, so that refining a Doc twice changes nothing.

    That is its coarse label, or one of the `settled` ones, which the miner or a fine-tuned
    component gives. Only a `tuned` component also scores its coarse labels.
    """
    coarse, fine = entity._.c2f_coarse, entity._.c2f_fine
    scores = entity._.c2f_scores or {}
    if fine in settled or (tuned and fine is None and coarse == entity.label_):
        return Answer(coarse, fine, scores.get(fine, entity._.c2f_score))
    for label in settled:
        if fine in tree.descendants(label):
            return Answer(coarse, None if label == coarse else label, scores.get(label))
    return Answer(coarse if fine == entity.label_ else entity.label_)
