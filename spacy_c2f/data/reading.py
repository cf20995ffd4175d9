"""The state of one reading: its options, the records so far and what was left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from spacy.language import Language

from ..errors import C2FError, option
from .edges import WordEdges, without_stray_punctuation
from .records import Entity, Record, Sentence
from .spans import (
    BadRecord,
    check_symbols,
    check_text,
    check_tokens,
    describe,
    iter_overlaps,
    outermost,
    trim,
)
from .wording import count, locate, quote

Given = TypeVar("Given")
Made = TypeVar("Made")


@dataclass(frozen=True)
class ReadOptions:
    """How to read annotation files.

    `format` overrides recognition. `tag_names` names integer tags, in order from 0. `skip_bad`
    turns the error for a faulty record into a note. `whole_words` moves a span that cuts a word,
    or takes in a comma, to whole words.
    """

    format: str | None = None
    encoding: str = "utf-8"
    tag_names: Sequence[str] | None = None
    skip_bad: bool = False
    whole_words: bool = False


@dataclass
class Reading:
    """What the format readers write to."""

    nlp: Language
    options: ReadOptions
    records: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Tagged sentences wait here until their file ends, as only all of them show the tag scheme.
    sentences: list[Sentence] = field(default_factory=list)
    # Texts that came with marked spans, as from an annotation tool, and not as a tagged corpus.
    marked_texts: set[str] = field(default_factory=set)
    # False for a sheet from `suggest`, in which every answer may be "not an entity".
    needs_entity: bool = True
    _left_out: Counter[str] = field(default_factory=Counter)
    _padded_labels: set[str] = field(default_factory=set)
    _fault: str | None = None

    @contextmanager
    def at(self, place: str, good_marks: int | None = None) -> Iterator[None]:
        """Read one record in this block. A `BadRecord` from it is reported with this place.

        `good_marks` is how many valid marks are lost by skipping it, if the fault does not say.
        """
        try:
            yield
        except BadRecord as fault:
            lost = good_marks if fault.good_marks is None else fault.good_marks
            self.refuse(place, self._fault or str(fault), lost)
        finally:
            self._fault = None

    def spoil(self, fault: str) -> None:
        """Make the next `add` fail. The failure waits so that the good marks can be counted."""
        self._fault = self._fault or fault

    def sift(self, read: Callable[[Given], Made], marks: Iterable[Given]) -> list[Made]:
        """What `read` makes of each mark. One that it refuses spoils the record."""
        good = []
        for mark in marks:
            try:
                good.append(read(mark))
            except BadRecord as fault:
                self.spoil(str(fault))
        return good

    def add(self, record: Record, *, from_corpus: bool = False, nested: bool = False) -> None:
        """Check a record and keep it. Call this inside `at`.

        With `nested`, an entity inside another is left out and counted, and is no fault.
        """
        text = record.text
        check_text(text)
        check_tokens(record)
        if record.tokens is None:
            check_symbols(text)
        edges, notes = WordEdges(record, self.nlp), list[str]()

        def settle(entity: Entity) -> Entity:
            return self._settle(Entity(*entity), edges, from_corpus, notes)

        marked = sorted(set(self.sift(settle, record.entities)))
        entities = outermost(marked) if nested else marked
        overlaps = list(iter_overlaps(entities))
        for pair in overlaps[:1]:
            first, second = (describe(text, entity) for entity in pair)
            self.spoil(f"{first} overlaps {second}. A token can have one entity, so keep one.")
        if self._fault:
            raise BadRecord(self._fault, len(set(entities).difference(*overlaps)))
        if not text.strip():
            self.leave_out("blank record")
            return
        self.records.append(replace(record, entities=tuple(entities)))
        self.notes += [f"{record.source}: {note}" for note in notes]
        self.leave_out("nested span", len(marked) - len(entities))
        self._padded_labels.update(
            label for _, _, label in record.entities if label != label.strip()
        )
        if not from_corpus:
            self.marked_texts.add(text)

    def _settle(
        self, given: Entity, edges: WordEdges, from_corpus: bool, notes: list[str]
    ) -> Entity:
        """The entity as it is kept. A slip of the mouse is mended, noted or refused."""
        text, mends = edges.text, self.options.whole_words
        is_one_too_long = given.end == len(text) + 1
        entity = trim(text, given._replace(end=len(text)) if mends and is_one_too_long else given)
        whole = edges.nearest_whole(entity)
        if whole != entity and not mends:
            raise BadRecord(
                f"the span ({entity.start}, {entity.end}) covers "
                f"{quote(text[entity.start : entity.end])}, which cuts a word. The nearest whole "
                f"span is {quote(text[whole.start : whole.end])} ({whole.start}, {whole.end}). "
                f"Correct the offsets, or pass {option('whole_words')} to move every such span."
            )
        # Stray punctuation comes from selecting with a mouse, so a corpus's tags are left alone.
        best = whole if from_corpus else without_stray_punctuation(text, whole)
        if best == entity and not is_one_too_long:
            return entity
        if mends:
            notes.append(f"moved {describe(text, given)} to {describe(text, best)}.")
            return best
        notes.append(
            f"{describe(text, entity)} has punctuation at its edge. Pass {option('whole_words')} "
            "to trim it."
        )
        return entity

    def leave_out(self, kind: str, number: int = 1) -> None:
        """Count something that is skipped but is no fault. `kind` is a singular noun phrase."""
        if number:
            self._left_out[kind] += number

    def refuse(self, place: str, fault: str, good_marks: int | None = None) -> None:
        """Stop at a faulty record, or note it if such records are to be skipped."""
        if not self.options.skip_bad:
            raise C2FError(
                f"{locate(place, fault)} To skip bad records, pass {option('skip_bad')}."
            ) from None
        lost = "any marks in it" if good_marks is None else count(good_marks, "good mark")
        self.notes.append(f"Skipped, with {lost}: {locate(place, fault)}")

    def close_source(self, name: str) -> None:
        """Turn the counts for the source just read into notes."""
        if self._left_out:
            counts = (count(number, kind) for kind, number in sorted(self._left_out.items()))
            self.notes.append(f"{name}: left out {', '.join(counts)}.")
        if self._padded_labels:
            labels = ", ".join(map(quote, sorted(self._padded_labels)))
            self.notes.append(f"{name}: ignored the spacing around the labels {labels}.")
        self._left_out.clear()
        self._padded_labels.clear()
