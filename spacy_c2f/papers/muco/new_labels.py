"""Learns labels outside every coarse one, from a few marks and unlabelled text.

The encoder stays frozen. An unmarked token is not assumed to be O: one that looks like a label's
examples is trained as that label.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from ...model.finder import Finder
from ...training.request import Request
from .lookalikes import LookalikeSettings, Words, lookalike_labels, lookalike_margins
from .mining import OUTSIDE, UNKNOWN, Mining, class_names, joint_targets, mine_classes
from .tagged_text import TaggedText
from .token_training import Course, Lesson, TokenTrainer

Mark = tuple[range, int]
"""A marked span: its rows, and the index of its label."""
MAPPING = Course(epochs=0, rate=2e-5, batch_tokens=512, min_steps=40)
_FOLDS = 5


@dataclass(frozen=True)
class NewLabelSettings:
    """Chosen on development data."""

    mining: Mining = field(default_factory=lambda: Mining(classes=Request.mined_classes))
    lookalikes: LookalikeSettings = field(default_factory=LookalikeSettings)
    course: Course = Course(epochs=0, rate=3e-5, batch_tokens=512, min_steps=150)  # noqa: RUF009
    near_tokens: int = 2500
    far_tokens: int = 5000
    """Training takes the tokens nearest to a label, and a sample that stands for the others."""
    label_weight: float = 10.0
    mark_weight: float = 3.0
    """For a marked span, and for the word on each side, which shows where the entity ends."""
    base_weight: float = 0.3
    reach: float = 2.0


class NewLabelFit:
    """`others` are the rows of spans marked with any other label, which are negative examples."""

    def __init__(
        self,
        text: TaggedText,
        labels: Sequence[str],
        marks: Sequence[Mark],
        others: Sequence[range],
        words: Words | None,
        settings: NewLabelSettings,
    ) -> None:
        self._text, self._labels, self._marks = text, list(labels), list(marks)
        self._words, self._settings = words, settings
        self._tags = ["O", *(f"I-{label}" for label in [*labels, *text.base])]
        self._shown_as_none = _mask(others, len(text.table))
        self._unmarked = (text.classes == OUTSIDE) & ~_mask(
            [rows for rows, _ in marks], len(text.table)
        )
        self._untrained = text.features.whiten(self._usual)
        classes = text.classes.clone()
        for rows, label in marks:
            classes[rows.start : rows.stop] = len(text.base) + label
        classes[~text.features.visible] = UNKNOWN
        # MUCO learns from the differences between labels, so it needs two.
        can_mine = len(classes[classes >= 0].unique()) > 1
        mining = settings.mining if can_mine else Mining(classes=0)
        self._mined = mine_classes(self._trainer(), text.minable(classes), mining, MAPPING)

    @property
    def _usual(self) -> torch.Tensor:
        """The unmarked tokens, or all tokens if the examples have no others."""
        return self._unmarked if self._unmarked.any() else self._text.features.visible

    def fit(self, fingerprint: str) -> Finder:
        return self._fit(self._marks, [], fingerprint)

    def right_when_left_out(self) -> list[int]:
        """For each label, the marks that a fit without them finds exactly."""
        right = [0] * len(self._labels)
        turns = [
            [earlier for _, earlier in self._marks[:i]].count(m[1])
            for i, m in enumerate(self._marks)
        ]
        sizes = np.bincount([label for _, label in self._marks])
        for fold in range(_FOLDS):
            # Without its only example a label cannot be fitted.
            out = [
                t % _FOLDS == fold and sizes[m[1]] > 1
                for t, m in zip(turns, self._marks, strict=True)
            ]
            held = [mark for mark, is_out in zip(self._marks, out, strict=True) if is_out]
            if held:
                kept = [mark for mark, is_out in zip(self._marks, out, strict=True) if not is_out]
                finder = self._fit(kept, held, "")
                for rows, label in held:
                    right[label] += self._finds(finder, rows, self._labels[label])
        return right

    def _finds(self, finder: Finder, rows: range, label: str) -> bool:
        around = self._text.table.text_around(rows.start)
        with torch.no_grad():
            found = finder.network.probabilities(self._text.features.vectors[around])
        found = found * self._text.features.visible[around, None]
        spans = finder.entities(found.numpy(), np.zeros(len(found), dtype=bool))
        return (rows.start - around.start, rows.stop - around.start, label) in (
            s[:3] for s in spans
        )

    def _trainer(self) -> TokenTrainer:
        network = copy.deepcopy(self._untrained)
        return TokenTrainer(network, self._text.features.vectors, self._settings.mining.seed)

    def _fit(self, marks: Sequence[Mark], held: Sequence[Mark], fingerprint: str) -> Finder:
        lesson = self._lesson(marks)
        lesson.weights[_mask([rows for rows, _ in held], len(lesson.weights))] = 0
        trainer = self._trainer()
        trainer.run(lesson, self._settings.course, "Learning the new labels")
        gives = {label: label for label in self._labels}
        mined = class_names(self._mined.shape[1])
        return Finder(
            trainer.network, self._tags, mined, gives, [], self._settings.reach, fingerprint
        )

    def _lesson(self, marks: Sequence[Mark]) -> Lesson:
        text, settings, count = self._text, self._settings, len(self._labels)
        tags = torch.where(text.classes >= 0, 1 + count + text.classes, 0)
        targets = joint_targets(tags, len(self._tags), self._mined)
        words = self._words and self._words.of_some([self._marks.index(mark) for mark in marks])
        margins = lookalike_margins(
            text.features.vectors, self._usual, marks, words, settings.lookalikes
        )
        edges = self._edges(marks)
        is_open = self._unmarked & ~edges & ~self._shown_as_none
        guessed = lookalike_labels(margins[is_open], settings.lookalikes)
        targets[is_open] *= guessed[:, -1:]
        targets[is_open, 1 : 1 + count] = guessed[:, :-1]

        weights = self._thinned(margins.amax(dim=1))
        weights[text.classes >= 0] *= settings.base_weight
        weights[edges | self._shown_as_none] = settings.mark_weight
        for rows, label in marks:
            targets[rows.start : rows.stop] = torch.eye(targets.shape[1])[1 + label]
            weights[rows.start : rows.stop] = settings.mark_weight
        targets[:, 1 : 1 + count] *= settings.label_weight
        totals = targets.sum(dim=1)
        return Lesson(targets / totals[:, None], weights * totals * text.features.visible)

    def _edges(self, marks: Sequence[Mark]) -> torch.Tensor:
        edges = torch.zeros(len(self._text.table), dtype=torch.bool)
        for rows, _ in marks:
            around = self._text.table.text_around(rows.start)
            edges[
                [row for row in (rows.start - 1, rows.stop) if around.start <= row < around.stop]
            ] = True
        return edges & self._unmarked

    def _thinned(self, nearness: torch.Tensor) -> torch.Tensor:
        settings, weights = self._settings, torch.zeros(len(nearness))
        order = nearness.argsort(descending=True, stable=True)
        step = max((len(order) - settings.near_tokens) // settings.far_tokens, 1)
        weights[order[: settings.near_tokens]] = 1
        weights[order[settings.near_tokens :: step]] = step
        return weights


def _mask(stretches: Sequence[range], size: int) -> torch.Tensor:
    mask = torch.zeros(size, dtype=torch.bool)
    for rows in stretches:
        mask[rows.start : rows.stop] = True
    return mask
