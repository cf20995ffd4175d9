"""What a type model says of a mention: how well it fits any name, and its likeliest types."""

from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def log_shares(self) -> torch.Tensor:
        return (self.counts / self.counts.sum()).log()

    def logits(self, mentions: torch.Tensor) -> torch.Tensor:
        """From `mentions` (n, width), (n, t). A mention's types share its probability."""
        return SCALE * normalize(mentions, dim=1) @ self.vectors.T + self.log_shares

    def baseline(self, mentions: torch.Tensor) -> torch.Tensor:
        """(n, 1): a name with a higher cosine fits the mention better than it fits most others."""
        return self.logits(mentions).logsumexp(dim=1, keepdim=True) / SCALE

    def fits(self, mentions: torch.Tensor, names: torch.Tensor) -> torch.Tensor:
        """(n, c): how far the cosine of each unit mention with each name is above its baseline."""
        return mentions @ names.T - self.baseline(mentions)

    def nearest(self, names: torch.Tensor) -> torch.Tensor:
        """For any `names` (c, width), weights (c, t) on the known types that mean the same."""
        return (2 * SCALE * names @ self.vectors.T).softmax(dim=1)

    def likeliest(self, mentions: torch.Tensor, count: int) -> list[str]:
        """Of the `mentions` (n, width) together. Narrow types are favoured, as they say more."""
        probabilities = self.logits(mentions).softmax(dim=1).mean(dim=0)
        best = (probabilities.log() - self.log_shares / 4).topk(min(count, len(self.names)))
        return [self.names[index] for index in best.indices]
