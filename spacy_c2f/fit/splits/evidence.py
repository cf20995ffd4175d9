"""What one split is fitted from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from ...model.memory import MIN_MEMORY, Prototypes
from ...model.types import Types


@dataclass(frozen=True)
class Evidence:
    memory: Prototypes
    examples: Prototypes
    targets: torch.Tensor
    """(examples,): the child that each shows. One past the last is "none of these"."""
    names: Prototypes | None
    """A row for each child: its name and description, read as if they were a mention."""
    shares: Sequence[float | None]
    """For each child, the share that the user gave."""
    exhaustive: bool
    sampled: torch.Tensor | None = None
    """(examples,): True for one that was picked before its label was known."""
    types: Types | None = None
    """If the name model is a type model."""
    encoder_knows_types: bool = False
    """Whether that type model is the encoder too."""

    @property
    def has_memory(self) -> bool:
        return bool(self.memory.counts.sum() >= MIN_MEMORY)

    @property
    def members(self) -> torch.Tensor:
        """(examples, c + 1): each example's count, in the column of its label."""
        return torch.eye(len(self.shares) + 1)[self.targets] * self.examples.counts[:, None]

    def with_examples(self, rows: torch.Tensor | list[int]) -> "Evidence":
        sampled = None if self.sampled is None else self.sampled[rows]
        return replace(
            self, examples=self.examples.take(rows), targets=self.targets[rows], sampled=sampled
        )
