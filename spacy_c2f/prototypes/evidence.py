"""What one split is fitted from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from .memory import Prototypes

# With fewer mentions than this, a memory cannot say what is usual for its parent.
MIN_MEMORY = 50


class Names(NamedTuple):
    """The children's names and descriptions."""

    readings: torch.Tensor
    """(c, width), under the name reader."""
    vectors: torch.Tensor
    """(c, 3, width), under the encoder, read as if they were mentions."""


@dataclass(frozen=True)
class Evidence:
    memory: Prototypes
    examples: Prototypes
    targets: torch.Tensor
    """(examples,): the child that each shows. One past the last is "none of these"."""
    names: Names | None
    shares: Sequence[float | None]
    """For each child, the share that the user gave."""
    exhaustive: bool
    sampled: torch.Tensor | None = None
    """(examples,): True for one that was picked before its label was known."""

    @property
    def has_memory(self) -> bool:
        return bool(self.memory.counts.sum() >= MIN_MEMORY)

    @property
    def members(self) -> torch.Tensor:
        """(examples, c + 1): each example's count, in the column of its label."""
        return torch.eye(len(self.shares) + 1)[self.targets] * self.examples.counts[:, None]
