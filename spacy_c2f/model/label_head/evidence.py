"""What the label head is told about one parent's labels."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch.nn.functional import normalize

from ..types import Types

_USUAL_MENTIONS = 200


@dataclass(frozen=True)
class Mentions:
    """A type model's view of n mentions. A row may stand for several, as `counts` says."""

    vectors: torch.Tensor
    """(n, width): unit vectors."""
    neighbours: torch.Tensor
    """(n, any width): unit vectors of the words beside each, or zeros."""
    types: torch.Tensor
    """(n, t): the probability of each type."""
    baseline: torch.Tensor
    """(n, 1): see `Types.baseline`."""
    counts: torch.Tensor

    @classmethod
    def read(
        cls, types: Types, vectors: torch.Tensor, neighbours: torch.Tensor, counts: torch.Tensor
    ) -> Self:
        vectors = types.place(vectors)
        return cls(vectors, normalize(neighbours, dim=1), *types.judge(vectors), counts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: torch.Tensor) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Evidence:
    """There are c labels. Where a tensor has c + 1 columns, the last is "none of these"."""

    types: Types
    names: torch.Tensor
    """(c, width): each label's name and description as a unit vector, or zeros."""
    parent: torch.Tensor
    """(width,): the parent's name."""
    other: torch.Tensor
    """(width,): the word "other", to recognise a catch-all label by its name."""
    examples: Mentions
    targets: torch.Tensor
    """(examples,): the column of each example's label."""
    sampled: torch.Tensor
    """(examples,): True for one that was picked before its label was known."""
    text: Mentions
    """The parent's unlabelled mentions."""
    is_text_fair: bool
    """False if `text` comes from the examples' sentences, where the labels are overrepresented."""
    exhaustive: bool

    @property
    def members(self) -> torch.Tensor:
        """(examples, c + 1): each example's count, in the column of its label."""
        return torch.eye(len(self.names) + 1)[self.targets] * self.examples.counts[:, None]

    def with_examples(self, rows: torch.Tensor) -> Self:
        return replace(
            self,
            examples=self.examples.take(rows),
            targets=self.targets[rows],
            sampled=self.sampled[rows],
        )

    def reference(self, rows: torch.Tensor) -> Mentions:
        """These `rows` of the type model's reference mentions. Their `neighbours` are zeros."""
        vectors, (probabilities, baseline) = self.types.reference, self.types.judged_reference
        neighbours = torch.zeros(len(rows), self.examples.neighbours.shape[1])
        placed, counts = self.types.place(vectors[rows]), torch.ones(len(rows))
        return Mentions(placed, neighbours, probabilities[rows], baseline[rows], counts)

    def usual_rows(self) -> torch.Tensor:
        """The rows of some reference mentions of the type model that could belong to this parent.

        They show what such a parent usually holds, where the user's text does not.
        """
        types = self.types
        label_types = types.judge(torch.cat([self.names, self.parent[None]]))[0]
        seen_types = torch.cat([self.examples.types, self.text.types, label_types]).mean(dim=0)
        # Squaring leaves the broad types that all of them share, such as "organization".
        broad = seen_types.square() * types.log_shares.exp()
        chances = (
            (types.judged_reference[0] @ broad / broad.max()).clamp(min=1e-6, max=0.15).square()
        )
        places = (torch.arange(_USUAL_MENTIONS) + 0.5) / _USUAL_MENTIONS * chances.sum()
        return torch.searchsorted(chances.cumsum(dim=0), places).clamp(max=len(chances) - 1)
