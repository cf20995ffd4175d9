"""The support set: the user's examples, with the upstream entities and vectors for them."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from spacy.tokens import Doc, Span

from ..data.docs import make_doc
from ..data.records import Entity, Record
from ..model.memory import Prototypes
from .mention_reader import MentionReader
from .upstream import Upstream


class Support:
    """The records are sorted, so that their order cannot change the fit."""

    def __init__(self, upstream: Upstream, records: Sequence[Record]) -> None:
        self._upstream = upstream
        self._ignored: Collection[str] = ()
        self.records = sorted(records, key=lambda r: (r.text, r.entities, r.tokens or ()))
        self.marks = [(i, e) for i, record in enumerate(self.records) for e in record.entities]
        self.labels = [entity.label for _, entity in self.marks]
        self.is_sampled = [entity in self.records[i].sampled for i, entity in self.marks]

    @cached_property
    def tagged(self) -> list[Doc]:
        """The sentences with the upstream entities. They are tagged only if this is asked for."""
        return self._upstream.tag(self.records)

    def votes(self, label: str) -> Counter[str]:
        """Counts the labels that the upstream components give to the examples of `label`."""
        return self.count_votes(label, self._ignored)

    def ignore_votes_for(self, labels: Collection[str]) -> None:
        self._ignored = labels

    @property
    def found(self) -> list[str]:
        """For each mark, the label that the upstream components give it, or ""."""
        return [self._found_at(index, mark, self._ignored) for index, mark in self.marks]

    def count_votes(self, label: str, ignored: Collection[str]) -> Counter[str]:
        found = (self._found_at(i, mark, ignored) for i, mark in self.marks if mark.label == label)
        return Counter(filter(None, found))

    def _found_at(self, index: int, mark: Entity, ignored: Collection[str]) -> str:
        """Where a ruler gives an `ignored` label, the other components answer in its place."""
        found = self._label_at(self.tagged[index], mark)
        if found in ignored:
            found = self._label_at(self._tagged_without_rulers[index], mark)
        return found if found and found not in ignored else ""

    @cached_property
    def _tagged_without_rulers(self) -> list[Doc]:
        return self._upstream.without_rulers().tag(self.records)

    def _label_at(self, doc: Doc, mark: Entity) -> str | None:
        mentions = self._upstream.mentions(doc)
        found = max(mentions, key=lambda e: (_overlap(e, mark), -len(e)), default=None)
        is_close = found is not None and 2 * _overlap(found, mark) >= mark.end - mark.start
        return found.label_ if found and is_close else None

    def read(self, reader: MentionReader) -> Prototypes:
        """A row for each marked span, whether or not the pipeline finds it."""
        return reader.read(self.spans(), "Reading the examples")

    def spans(self) -> list[Span]:
        # Tagged docs bring the vectors that c2f_coarse has computed already.
        docs = vars(self).get("tagged") or [make_doc(self._upstream.nlp, r) for r in self.records]
        return [docs[i].char_span(e.start, e.end, alignment_mode="expand") for i, e in self.marks]

    @property
    def unmarked(self) -> list[tuple[Record, Span]]:
        """The entities that the pipeline finds and that overlap no marked span."""
        return [
            (record, entity)
            for doc, record in zip(self.tagged, self.records, strict=True)
            for entity in self._upstream.mentions(doc)
            if not any(_overlap(entity, mark) for mark in record.entities)
        ]

    def read_unmarked(self, reader: MentionReader) -> tuple[Prototypes, list[str]]:
        """A row for each unmarked entity, and their coarse labels."""
        mentions = [entity for _, entity in self.unmarked]
        return reader.read(mentions), [mention.label_ for mention in mentions]


def _overlap(found: Span, mark: Entity) -> int:
    return max(min(found.end_char, mark.end) - max(found.start_char, mark.start), 0)
