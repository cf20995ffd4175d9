"""What a type model says of a mention: how well it fits a label name, and its likeliest types."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch.nn.functional import normalize

SCALE = 16.0
"""A type's logit is this times the cosine, plus the log of the type's frequency."""


@dataclass(frozen=True)
class Types:
    """The t types that the model was trained on."""

    names: list[str]
    vectors: torch.Tensor
    """(t, width): unit vectors, in the same space as mentions."""
    counts: torch.Tensor
    """(t,): how many training mentions had each."""
    reference: torch.Tensor
    """(m, width): some of the training mentions. They stand in for unlabelled text."""
    centre: torch.Tensor | None = None
    """(width,): what all of a plain sentence model's vectors share. An adapter leaves none."""

    def place(self, vectors: torch.Tensor) -> torch.Tensor:
        """The model's `vectors` (n, width), as unit vectors that compare with the types'."""
        unit = normalize(vectors, dim=1)
        return unit if self.centre is None else normalize(unit - self.centre, dim=1)

    @cached_property
    def judged_reference(self) -> tuple[torch.Tensor, torch.Tensor]:
        return self.judge(self.place(self.reference))

    @cached_property
    def log_shares(self) -> torch.Tensor:
        return (self.counts / self.counts.sum()).log()

    @classmethod
    def of_plain_model(cls, names: list[str], vectors: torch.Tensor, counts: torch.Tensor) -> Self:
        """From its unit `vectors` of the types' names, which also stand in for mentions."""
        centre = vectors.mean(dim=0)
        return cls(names, normalize(vectors - centre, dim=1), counts, vectors, centre)

    def logits(self, mentions: torch.Tensor) -> torch.Tensor:
        """From `mentions` (n, width), (n, t). A mention's types share its probability."""
        return SCALE * normalize(mentions, dim=1) @ self.vectors.T + self.log_shares

    def baseline(self, mentions: torch.Tensor) -> torch.Tensor:
        """(n, 1): a label name with a higher cosine fits this mention better than most mentions."""
        return self.logits(mentions).logsumexp(dim=1, keepdim=True) / SCALE

    def judge(self, mentions: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The probabilities of the types (n, t), and the `baseline`."""
        logits = self.logits(mentions)
        return logits.softmax(dim=1), logits.logsumexp(dim=1, keepdim=True) / SCALE

    def fits(self, mentions: torch.Tensor, names: torch.Tensor) -> torch.Tensor:
        """(n, c): each unit mention's cosine with each label name, minus the mention's baseline."""
        return mentions @ names.T - self.baseline(mentions)

    def nearest(self, names: torch.Tensor) -> torch.Tensor:
        """For any `names` (c, width), weights (c, t) on the known types that mean the same."""
        return (2 * SCALE * names @ self.vectors.T).softmax(dim=1)

    def likeliest(self, mentions: torch.Tensor, count: int) -> list[str]:
        """The top types of all the `mentions` (n, width). Narrow ones say more, so are favoured."""
        probabilities = self.logits(mentions).softmax(dim=1).mean(dim=0)
        best = (probabilities.log() - self.log_shares / 4).topk(min(count, len(self.names)))
        return [self.names[index] for index in best.indices]
