"""What a fit reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelSummary:
    parents: tuple[str, ...]
    """The main one first. Empty for a label that lies outside every coarse one."""
    found_by: str
    """How the parents were found: "label file", "--parent", "prefix" or "examples"."""
    examples_used: int
    examples_lost: int
    """Examples with no character that the encoder can read. The notes say where they are."""
    shares: dict[str, float]
    """By parent, the share of its mentions in the memory that get this label. Only `fast`."""
    right_when_left_out: int | None
    """Of the examples used, those that a fit without them labels correctly. Only `fast`."""
    known_names: int = 0

    @property
    def name_only(self) -> bool:
        """Learned from its name or description, with no example."""
        return not self.examples_used


@dataclass(frozen=True)
class Summary:
    """The result of `refine`: how each label was learned."""

    labels: dict[str, LabelSummary]
    notes: list[str]
    """What was left out or replaced, and what would improve the fit."""
    dropped: tuple[str, ...] = ()
    """Earlier labels that a parent no longer gets. The first note is about them."""
