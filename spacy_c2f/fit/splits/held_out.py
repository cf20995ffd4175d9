"""Cross-validates the label head on the examples, and warns of labels that do badly."""

from typing import NamedTuple

import torch

from ...model.label_head.network import consult
from .lesson import Lesson

_FOLDS = 5


class HeldOut(NamedTuple):
    """By child, the number of its examples, and of those that came out right."""

    examples: dict[str, int]
    right: dict[str, int]


def hold_out(lesson: Lesson) -> HeldOut:
    lesson = lesson.condensed()
    evidence, guesses = lesson.evidence, lesson.targets.clone()
    # Spread each label over the folds, so that one with five examples loses one in each.
    folds = lesson.targets.argsort(stable=True).argsort() % _FOLDS
    for held in (folds == fold for fold in folds.unique()):
        verdict = consult(evidence.with_examples(~held), evidence.examples.take(held))
        guesses[held] = verdict.logits.argmax(dim=1)
    return _counted(lesson, guesses)


def _counted(lesson: Lesson, guesses: torch.Tensor) -> HeldOut:
    members = lesson.evidence.members[:, :-1]
    counts = members.sum(dim=0), (guesses == lesson.targets).float() @ members
    return HeldOut(
        *(dict(zip(lesson.children, tally.int().tolist(), strict=True)) for tally in counts)
    )


def near_chance(lesson: Lesson, held_out: HeldOut) -> list[str]:
    """The labels whose held-out examples came out about as well as by guessing."""
    chance = 1 / max(len(lesson.children) + (not lesson.exhaustive), 2)
    examples, right = held_out
    return [label for label, n in examples.items() if n > 2 and right[label] <= n * (chance + 0.1)]


def chance_notes(lesson: Lesson, held_out: HeldOut) -> list[str]:
    examples, right = held_out
    if not (weak := near_chance(lesson, held_out)):
        return []
    listed = ", ".join(f"{label} ({right[label]} of {examples[label]})" for label in weak)
    return [
        f"Under {lesson.parent}, left-out examples came out little better than chance for "
        f"{listed}. Do not rely on these labels yet: add examples, or give each a clearer name or "
        "a description."
    ]


def fall_notes(lesson: Lesson, after: HeldOut, recent: torch.Tensor) -> list[str]:
    """Names the labels that came out better before the `recent` (examples,) ones were added."""
    if not recent.any() or recent.all():
        return []
    old, new = lesson.with_examples(~recent).condensed(), lesson.with_examples(recent)
    parts = hold_out(old), _counted(new, old.ask(new.examples).logits.argmax(dim=1))
    fallen = []
    for label, total in after.examples.items():
        was, now = sum(part.right[label] for part in parts), after.right[label]
        # One example more or less is noise.
        if was - now >= max(2, 0.15 * total):
            fallen.append(f"{label} (from {was} to {now} right of {total})")
    if not fallen:
        return []
    return [
        f"Under {lesson.parent}, the added examples made the left-out result worse for "
        f"{', '.join(fallen)}. Check the new rows for mistakes, or add examples of these labels."
    ]
