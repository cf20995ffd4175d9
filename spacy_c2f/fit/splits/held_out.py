"""Warnings from the held-out examples: labels near chance, and labels that got worse."""

from collections.abc import Callable

import torch

from .evidence import Evidence
from .fast import SplitFit


def chance_notes(fit: SplitFit, exhaustive: bool) -> list[str]:
    """Names the labels whose held-out examples came out about as well as by guessing."""
    chance = 1 / max(len(fit.examples) + (not exhaustive), 2)
    right = fit.right_when_left_out
    weak = [
        label for label, n in fit.examples.items() if n > 2 and right[label] <= n * (chance + 0.1)
    ]
    if not weak:
        return []
    listed = ", ".join(f"{label} ({right[label]} of {fit.examples[label]})" for label in weak)
    return [
        f"Under {fit.split.parent}, left-out examples came out little better than chance for "
        f"{listed}. Do not rely on these labels yet: add examples, or give each a clearer name or "
        "a description."
    ]


def fall_notes(
    after: SplitFit, fit: Callable[[Evidence], SplitFit], evidence: Evidence, recent: torch.Tensor
) -> list[str]:
    """Names the labels that came out better before the `recent` (examples,) ones were added."""
    if not recent.any() or recent.all():
        return []
    before, targets = fit(evidence.with_examples(~recent)), evidence.targets[recent]
    guesses = before.split(evidence.examples.vectors[recent]).argmax(dim=1)
    fallen = []
    for column, (label, total) in enumerate(after.examples.items()):
        was = before.right_when_left_out[label] + int((guesses[targets == column] == column).sum())
        now = after.right_when_left_out[label]
        # One example more or less is noise.
        if was - now >= max(2, 0.15 * total):
            fallen.append(f"{label} (from {was} to {now} right of {total})")
    if not fallen:
        return []
    return [
        f"Under {after.split.parent}, the added examples made the left-out result worse for "
        f"{', '.join(fallen)}. Check the new rows for mistakes, or add examples of these labels."
    ]
