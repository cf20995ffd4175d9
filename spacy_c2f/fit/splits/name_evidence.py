"""Known names in a fit: a sample of each label's names joins the examples."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import torch

from ...data.hierarchy import LabelTree
from ...data.records import Entity, Record, checksum
from ...errors import C2FError, option
from ...model.known_names import Entry, KnownNames
from ...model.memory import join
from ...pipeline.refine import Refiner
from ...training.mention_reader import MentionReader
from ...training.parents import Lineage, tree_of
from ...training.request import FitInput
from ...training.support import Support
from ...training.upstream import Upstream
from ..name_changes import merge_names
from .held_out import HeldOut, hold_out
from .lesson import Lesson

NAMES_PER_LABEL = 50
Votes = Callable[[str], Counter[str]]


class NameEvidence:
    def __init__(
        self, refiner: Refiner, data: FitInput, upstream: Upstream, marked: Collection[str]
    ) -> None:
        self._refiner, self._upstream, self._marked = refiner, upstream, set(marked)
        self._given = replace(data.names, notes=[])
        self._labels = {entry.label for entry in data.names.names}
        self._bare = self._sample([entry[:2] for entry in data.names.names])
        self.names = KnownNames()
        """All the known names that the pipeline will have, once `settle` has run."""
        if self._labels and not (self.labels or marked or data.scheme.labels or data.request.add):
            raise C2FError(
                "The pipeline has these names' labels already, and a fit with no example would "
                f"replace them. Pass {option('add')}, or add the names with `python -m spacy_c2f "
                "names` or spacy_c2f.add_names."
            )

    @property
    def labels(self) -> set[str]:
        """The names' labels that the pipeline lacks. Names alone do not replace a split."""
        return self._labels - self._refiner.tree.parents.keys()

    def or_votes(self, votes: Votes) -> Votes:
        """Wrap `votes`, so that a label with no example gets its votes from its known names."""

        def counted(label: str) -> Counter[str]:
            if label in self._marked:
                return votes(label)
            return self._bare.count_votes(label, {label})

        return counted

    def with_earlier_labels(self, lineages: dict[str, Lineage]) -> dict[str, Lineage]:
        """An earlier label whose names are given again stays under a parent that is refitted."""
        earlier, refitted = self._refiner.tree.parents, tree_of(lineages).children
        for label in self._labels & earlier.keys() - lineages.keys():
            if parents := tuple(parent for parent in earlier[label] if parent in refitted):
                lineages = lineages | {label: Lineage(parents, "examples")}
        return dict(sorted(lineages.items()))

    def settle(self, tree: LabelTree, notes: list[str]) -> None:
        """Merge the given names with the pipeline's own, for the labels that it will have."""
        self.names = merge_names(self._refiner.names, self._given, tree)
        self._bare = self._sample([entry for entry in self.names if entry[1] in tree.parents])
        notes += self._given.notes

    def add_to(self, lesson: Lesson, tree: LabelTree, reader: MentionReader) -> Lesson:
        """The `lesson`, with a sample of its labels' known names appended to its examples."""
        branches, below = tree.branches(lesson.parent), tree.descendants(lesson.parent)
        bare = Support(self._upstream, [r for r in self._bare.records if r.entities[0][2] in below])
        if not bare.records:
            return lesson
        columns = torch.tensor([lesson.children.index(branches[label]) for label in bare.labels])
        return replace(
            lesson,
            examples=join([lesson.examples, bare.read(reader)]),
            targets=torch.cat([lesson.targets, columns]),
            sampled=torch.cat([lesson.sampled, torch.zeros(len(columns), dtype=torch.bool)]),
        )

    def _sample(self, entries: Sequence[Entry]) -> Support:
        by_label: dict[str, set[str]] = defaultdict(set)
        for name, label in entries:
            by_label[label].add(name)
        records = [
            Record(name, (Entity(0, len(name), label),))
            for label, names in by_label.items()
            for name in heapq.nsmallest(NAMES_PER_LABEL, names, key=checksum)
        ]
        return Support(self._upstream, records)


def hold_out_examples(whole: Lesson, examples: int) -> HeldOut:
    """Report on the user's `examples`, which are the first rows of the `whole` lesson.

    Names are easy to get right when left out, so only a label with no example keeps its names.
    """
    targets = whole.targets.tolist()
    shown = set(targets[:examples])
    rows = [row for row, target in enumerate(targets) if row < examples or target not in shown]
    counts = hold_out(whole.with_examples(rows))
    return HeldOut(
        *(
            {c: by_child[c] * (i in shown) for i, c in enumerate(whole.children)}
            for by_child in counts
        )
    )
