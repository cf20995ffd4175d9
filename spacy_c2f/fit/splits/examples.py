"""The examples of a fit: those given now, and with `add` the pipeline's earlier ones."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ...data.name_forms import name_checksum
from ...data.records import checksum
from ...model.memory import PROTOTYPES_PER_LABEL, Prototypes, join, same_mentions
from ...saved.taught import Mark, Taught
from ...training.mention_reader import MentionReader
from ...training.support import Support

Rows = tuple[list[Mark], Prototypes]


class Examples:
    """The marks are sorted, so that it makes no difference which fit each one came with."""

    def __init__(
        self, support: Support, earlier: Taught | None, load_reader: Callable[[], MentionReader]
    ) -> None:
        self.support, self._earlier, self._load_reader = support, earlier, load_reader
        self._given, self._kept = given_marks(support), []
        if earlier:
            # A new mark corrects an earlier one at its place.
            marks = recognised(earlier, self._given, lambda: support.read(load_reader()))
            self._kept = apart_from(marks, self._given)
        old = [earlier.marks[row] for row in self._kept] if earlier else []
        both = [*self._given, *old]
        self._order = sorted((r for r, mark in enumerate(both) if mark.label), key=both.__getitem__)
        self.marks = [both[row] for row in self._order]
        self.labels = [mark.label for mark in self.marks]
        self.is_new = [row < len(self._given) for row in self._order]
        self._old = old

    def source(self, row: int) -> str | None:
        """Where a mark that was given now came from."""
        index = self._order[row]
        support = self.support
        return support.records[support.marks[index][0]].source if self.is_new[row] else None

    @cached_property
    def spellings(self) -> dict[int, str]:
        """By checksum, the names that are marked now."""
        records = self.support.records
        names = sorted({records[i].text[mark.start : mark.end] for i, mark in self.support.marks})
        return {name_checksum(name): name for name in reversed(names)}

    def votes(self, label: str) -> Counter[str]:
        """Counts the labels that the upstream components give to the examples of `label`."""
        earlier = Counter(mark.found for mark in self._old if mark.label == label and mark.found)
        return earlier + self.support.votes(label)

    @cached_property
    def vectors(self) -> Prototypes:
        read = [_rounded(self.support.read(self._load_reader()))]
        if self._earlier:
            read.append(self._earlier.vectors.take(self._kept))
        return join(read).take(self._order)

    def read_unmarked(self) -> tuple[Prototypes, list[str]]:
        """Entities in the examples' sentences that nobody marked, and their coarse labels."""
        marks, vectors = self._unmarked
        return vectors, [mark.found for mark in marks]

    @cached_property
    def _unmarked(self) -> Rows:
        spans = {
            _mark(record.text, span.start_char, span.end_char, "", span.label_): span
            for record, span in self.support.unmarked
        }
        found, old = list(spans), self._earlier_unmarked()
        free = (found[row] for row in apart_from(found, self._old))
        new = _first_of_each_label(free)
        read = _rounded(self._load_reader().read([spans[mark] for mark in new]))
        marks, vectors = merge_rows([(new, read), *old])
        wanted = set(_first_of_each_label(marks))
        return take_rows((marks, vectors), wanted.__contains__)

    def _earlier_unmarked(self) -> list[Rows]:
        if not self._earlier:
            return []
        return [take_rows((self._old, self._earlier.vectors.take(self._kept)), _is_unmarked)]

    def to_keep(self, with_votes: bool) -> Rows:
        """The marks and vectors to save for a later fit, with any unmarked entities read."""
        found = self.support.found if with_votes else [""] * len(self._given)
        marks = [
            mark._replace(found=found[index]) if index < len(found) else mark
            for mark, index in zip(self.marks, self._order, strict=True)
        ]
        unmarked = [self._unmarked] if "_unmarked" in vars(self) else self._earlier_unmarked()
        return merge_rows([(marks, self.vectors), *unmarked])


def given_marks(support: Support) -> list[Mark]:
    return [
        _mark(support.records[index].text, *entity, sampled=sampled)
        for (index, entity), sampled in zip(support.marks, support.is_sampled, strict=True)
    ]


def recognised(
    earlier: Taught, given: Sequence[Mark], read: Callable[[], Prototypes]
) -> list[Mark]:
    """The earlier marks, with the sentence checksums that can be restored.

    A checksum that was dropped for privacy comes back if a `given` mark has the same offsets and
    vector.
    """
    marks, places = list(earlier.marks), {(mark.start, mark.end) for mark in given}
    bare = [r for r, m in enumerate(marks) if m.sentence < 0 and (m.start, m.end) in places]
    if bare:
        old, new = earlier.vectors.take(bare), read()
        is_same = same_mentions(old.vectors.flatten(1), new.vectors.flatten(1))
        for index, row in is_same.nonzero().tolist():
            if (mark := marks[bare[index]])[1:3] == given[row][1:3]:
                marks[bare[index]] = mark._replace(sentence=given[row].sentence)
    return marks


def apart_from(marks: Sequence[Mark], others: Iterable[Mark]) -> list[int]:
    """The rows of the `marks` that overlap none of the `others`."""
    by_sentence = defaultdict(list)
    for other in others:
        by_sentence[other.sentence].append(other)
    return [
        row
        for row, mark in enumerate(marks)
        if not any(o.start < mark.end and mark.start < o.end for o in by_sentence[mark.sentence])
    ]


def take_rows(rows: Rows, is_wanted: Callable[[Mark], bool]) -> Rows:
    marks, vectors = rows
    wanted = [row for row, mark in enumerate(marks) if is_wanted(mark)]
    return [marks[row] for row in wanted], vectors.take(wanted)


def merge_rows(parts: Sequence[Rows]) -> Rows:
    marks = [mark for part, _ in parts for mark in part]
    order = sorted(range(len(marks)), key=marks.__getitem__)
    return [marks[row] for row in order], join([vectors for _, vectors in parts]).take(order)


def _mark(
    text: str, start: int, end: int, label: str, found: str = "", sampled: bool = False
) -> Mark:
    name = name_checksum(text[start:end])
    return Mark(checksum(text), start, end, name, label, found, sampled)


def _is_unmarked(mark: Mark) -> bool:
    return not mark.label


def _first_of_each_label(marks: Iterable[Mark]) -> list[Mark]:
    by_label = defaultdict(list)
    for mark in marks:
        by_label[mark.found].append(mark)
    return [m for group in by_label.values() for m in heapq.nsmallest(PROTOTYPES_PER_LABEL, group)]


def _rounded(read: Prototypes) -> Prototypes:
    """Round to float16 as saving does, so that `add` gives the same result after a reload."""
    return Prototypes(read.counts, read.vectors.half().float(), read.readings.half().float())
