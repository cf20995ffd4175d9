"""The label tree."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Self

from ..errors import C2FError


class LabelTree:
    """Fine labels and their parents, from (parent, child) pairs, whose order is kept.

    A label may have several parents. `children` and `parents` list only the labels that have any.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.pairs = list(pairs)
        self.children: dict[str, tuple[str, ...]] = {}
        self.parents: dict[str, tuple[str, ...]] = {}
        for parent, child in self.pairs:
            self.children[parent] = (*self.children.get(parent, ()), child)
            self.parents[child] = (*self.parents.get(child, ()), parent)

    @classmethod
    def from_children(cls, children: Mapping[str, Iterable[str]]) -> Self:
        return cls((parent, child) for parent, labels in children.items() for child in labels)

    @classmethod
    def from_parents(cls, parents: Mapping[str, Iterable[str]]) -> Self:
        """A label that is listed as its own parent has none."""
        return cls((p, child) for child, labels in parents.items() for p in labels if p != child)

    def descendants(self, *labels: str) -> set[str]:
        """Every label below any of `labels`."""
        direct = {child for label in labels for child in self.children.get(label, ())}
        return direct | self.descendants(*direct) if direct else direct

    def branches(self, parent: str) -> dict[str, str]:
        """For each label below `parent`, the child that leads to it. `parent` leads to itself."""
        children = self.children[parent]
        below = {label: child for child in children for label in self.descendants(child)}
        return below | {label: label for label in (*children, parent)}

    def roots(self, label: str) -> tuple[str, ...]:
        """The topmost labels above `label`, or that label itself if it has no parent."""
        above = (root for parent in self.parents.get(label, ()) for root in self.roots(parent))
        return tuple(dict.fromkeys(above)) or (label,)

    def top_down(self) -> list[str]:
        """The labels that have children, each after its own parents. Refuses a cycle."""
        above = {label: sorted(self.parents.get(label, ())) for label in sorted(self.children)}
        try:
            return list(TopologicalSorter(above).static_order())
        except CycleError as error:
            raise C2FError(
                f"The labels {' > '.join(error.args[1])} are parents of each other. "
                "Change their `parents` in the label file."
            ) from None
