"""What a fit reports."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..data.hierarchy import Lineage
from ..prototypes.fast import SplitFit


@dataclass(frozen=True)
class LabelSummary:
    parents: tuple[str, ...]
    """The main one first. Empty for a label that lies outside every coarse one."""
    found_by: str
    """How the parents were found: "label file", "--parent", "prefix" or "examples"."""
    examples_used: int
    examples_lost: int
    """Marks that the encoder can read nothing in. The notes say where they are."""
    shares: dict[str, float]
    """By parent, the share of its mentions in the memory that get this label. Only `fast`."""
    right_when_left_out: int | None
    """Of the examples used, those that a fit without them labels correctly. Only `fast`."""

    @property
    def name_only(self) -> bool:
        """Learned from its name or description, with no example."""
        return not self.examples_used


@dataclass(frozen=True)
class Summary:
    labels: dict[str, LabelSummary]
    notes: list[str]
    """What was left out or replaced, and what would improve the fit."""


def summarise(
    lineages: Mapping[str, Lineage],
    fits: Mapping[str, SplitFit],
    lost: Mapping[str, int],
    notes: list[str],
) -> Summary:
    labels = {}
    for label, lineage in lineages.items():
        main = fits[lineage.parents[0]]
        labels[label] = LabelSummary(
            parents=lineage.parents,
            found_by=lineage.found_by,
            examples_used=main.examples[label],
            examples_lost=lost.get(label, 0),
            shares={parent: fits[parent].shares[label] for parent in lineage.parents},
            right_when_left_out=main.right_when_left_out[label],
        )
    return Summary(labels, notes)
