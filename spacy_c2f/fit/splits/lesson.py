"""What one split is fitted from, and the label head's answers to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch

from ...model.label_head.evidence import Evidence, Mentions
from ...model.label_head.network import Verdict
from ...model.memory import IN_CONTEXT, NEIGHBOURS, Prototypes, condense, join
from ...model.types import Types
from .wording import Wording, consult_by_wording

# The head's time is cubic in the examples, so more than this are clustered first.
MAX_EXAMPLES = 1500


@dataclass(frozen=True)
class Lesson:
    parent: str
    children: tuple[str, ...]
    examples: Prototypes
    targets: torch.Tensor
    """(examples,): the child that each shows. One past the last is "none of these"."""
    sampled: torch.Tensor
    """(examples,): True for one that was picked before its label was known."""
    memory: Prototypes
    is_memory_fair: bool
    """False if the memory is only the other entities in the examples' sentences."""
    names: Prototypes | None
    """A row for each child: its name and description, read as if they were a mention."""
    landmarks: torch.Tensor
    """(2, width): the parent's name, and the word "other"."""
    shares: Sequence[float | None]
    """For each child, the share that the user gave."""
    exhaustive: bool
    types: Types
    wordings: Mapping[int, Wording] = field(default_factory=dict)
    """By column, for the children that have a name and no description."""

    def with_examples(self, rows: torch.Tensor | list[int]) -> "Lesson":
        examples, targets, sampled = self.examples.take(rows), self.targets, self.sampled
        return replace(self, examples=examples, targets=targets[rows], sampled=sampled[rows])

    def condensed(self) -> "Lesson":
        """The lesson with its examples clustered into at most MAX_EXAMPLES.

        Sampled examples are clustered apart from the others of their label.
        """
        if len(self.examples) <= MAX_EXAMPLES:
            return self
        kinds = [str(kind) for kind in (2 * self.targets + self.sampled).tolist()]
        groups = condense(self.examples, kinds, max(MAX_EXAMPLES // len(set(kinds)), 1), seed=0)
        merged = torch.tensor(
            [int(kind) for kind, group in groups.items() for _ in range(len(group))]
        )
        examples = join(list(groups.values()))
        return replace(self, examples=examples, targets=merged // 2, sampled=merged % 2 == 1)

    def ask(self, mentions: Prototypes) -> Verdict:
        return consult_by_wording(self.evidence, self._as_mentions(mentions), self.wordings)

    @cached_property
    def evidence(self) -> Evidence:
        unnamed = torch.zeros(len(self.children), self.landmarks.shape[1])
        return Evidence(
            self.types,
            self.types.place(self.names.readings[:, IN_CONTEXT]) if self.names else unnamed,
            parent=self.types.place(self.landmarks)[0],
            other=self.types.place(self.landmarks)[1],
            examples=self._as_mentions(self.examples),
            targets=self.targets,
            sampled=self.sampled,
            text=self._as_mentions(self.memory),
            is_text_fair=self.is_memory_fair,
            exhaustive=self.exhaustive,
        )

    def _as_mentions(self, prototypes: Prototypes) -> Mentions:
        readings, neighbours = prototypes.readings[:, IN_CONTEXT], prototypes.vectors[:, NEIGHBOURS]
        return Mentions.read(self.types, readings, neighbours, prototypes.counts)
