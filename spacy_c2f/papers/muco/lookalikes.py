"""Finds the unmarked tokens that probably have a new label, and must not count against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch.nn.functional import normalize


@dataclass(frozen=True)
class LookalikeSettings:
    """Chosen on development data. Scores are in standard deviations of the unmarked tokens."""

    word_weight: float = 0.3
    """The weight of each of the name reader's two scores. The encoder's score has weight 1."""
    bar: float = 6.0
    bar_of_examples: float = 0.6
    """The bar is at most this share of the examples' own score, which is low for a common label."""
    softness: float = 0.3


@dataclass(frozen=True)
class Words:
    """The name reader's vectors of the text's words, the marks and the label names."""

    distinct: torch.Tensor
    """(w, width)"""
    of_tokens: torch.Tensor
    """(n,): each token's row of `distinct`."""
    of_marks: torch.Tensor
    """(marks, width): each mark's whole text."""
    names: torch.Tensor
    """(labels, width), or zeros."""

    def of_some(self, marks: list[int]) -> "Words":
        return replace(self, of_marks=self.of_marks[marks])


def lookalike_margins(
    inputs: torch.Tensor,
    unmarked: torch.Tensor,
    marks: Sequence[tuple[range, int]],
    words: Words | None,
    settings: LookalikeSettings,
) -> torch.Tensor:
    """How far each token of `inputs` (n, d) lies above each label's bar, (n, labels).

    Scores are standardised over the `unmarked` (n,) tokens. A mark is its rows and its label.
    """
    members = torch.nn.functional.one_hot(torch.tensor([label for _, label in marks])).float()
    means = torch.stack([inputs[rows.start : rows.stop].mean(dim=0) for rows, _ in marks])
    scores = _standardised(inputs @ normalize(members.T @ means, dim=1).T, unmarked)
    if words:
        centre = words.distinct.mean(dim=0)
        distinct = normalize(words.distinct - centre, dim=1)
        shown = members.T @ normalize(words.of_marks - centre, dim=1)
        for anchors in (words.names, shown):
            view = _standardised((distinct @ anchors.T)[words.of_tokens], unmarked)
            scores += settings.word_weight * view
        scores = _standardised(scores, unmarked)
    mark_scores = torch.stack([scores[rows.start : rows.stop].mean(dim=0) for rows, _ in marks])
    typical = (mark_scores * members).sum(dim=0) / members.sum(dim=0)
    return scores - (settings.bar_of_examples * typical).clamp(max=settings.bar)


def lookalike_labels(margins: torch.Tensor, settings: LookalikeSettings) -> torch.Tensor:
    """From `margins` (n, labels), probabilities (n, labels + 1). The last is none of them."""
    return torch.nn.functional.pad(margins / settings.softness, (0, 1)).softmax(dim=1)


def _standardised(scores: torch.Tensor, usual: torch.Tensor) -> torch.Tensor:
    spread, mean = torch.std_mean(scores[usual], dim=0, correction=0)
    return (scores - mean) / spread.clamp(min=1e-6)
