"""Changes what the new labels of c2f_miner were taught, and fits their scorers again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import torch

from ...data.docs import make_doc
from ...data.records import Record
from ...data.scheme import LabelSpec
from ...model.memory import same_mentions
from ...model.terms.finder import TermFinder
from ...model.terms.fitting import OTHER, Lessons, Marks, fit_scorer
from ...model.terms.reader import TermReader
from ...model.terms.spans import WIDEST
from ...pipeline.miner import Miner
from ...training.model_choice import load_name_reader
from .fitting import read_label_names
from .marks import marks_of, place_key, read_marks


def recognised_places(miner: Miner, marks: Marks, records: Sequence[Record]) -> list[int]:
    """Each mark's `place_key`. One dropped for privacy is restored if `records` have its vector."""
    places = marks.places.clone()
    if miner.head and records and (places < 0).any():
        given = read_marks(miner.nlp, TermReader(miner.encoder, miner.head), records, {})
        is_same = same_mentions(marks.terms.words, given.terms.words) & (places < 0)[:, None]
        earlier, later = is_same.nonzero().T
        places[earlier] = given.places[later]
    return places.tolist()


def resized_places(miner: Miner, record: Record) -> Iterator[int]:
    """The keys of the unmarked spans that share their start or their end with a mark."""
    doc, marked = make_doc(miner.nlp, record), {mark[:2] for mark in record.entities}
    taken = {mark[:2] for mark in marks_of(record)}
    for span in filter(None, (doc.char_span(*pair, alignment_mode="expand") for pair in marked)):
        longer = [doc[span.start : span.start + size] for size in range(1, WIDEST + 1)]
        longer += [doc[max(span.end - size, 0) : span.end] for size in range(1, WIDEST + 1)]
        places = {(resized.start_char, resized.end_char) for resized in longer} - taken
        yield from (place_key(record.text, *place) for place in places)


def with_marks(miner: Miner, finder: TermFinder, marks: Marks) -> TermFinder:
    return _fitted(miner, finder, replace(finder.lessons, marks=marks))


def without_labels(miner: Miner, moves: Mapping[str, str]) -> list[TermFinder]:
    """The miner's finders without the labels in `moves`. Their marks move, or go if to ""."""
    finders = list(miner.terms)
    for label, into in moves.items():
        if holders := [
            finder for finder in finders if not finder.labels.keys().isdisjoint((label, into))
        ]:
            finders[finders.index(holders[-1])] = _without(miner, holders, label, into)
            finders = [finder for finder in finders if finder not in holders]
    return finders


def _without(miner: Miner, holders: Sequence[TermFinder], label: str, into: str) -> TermFinder:
    labels = {key: about for finder in holders for key, about in finder.labels.items()}
    if label not in labels:
        return replace(holders[-1])
    gone, columns = labels.pop(label), sorted(labels)
    if not labels:
        # A label that is added in the same fit still needs its text and its rejected spans.
        return replace(holders[-1], labels={})
    order = [*columns, label]
    parts = (
        f.lessons.for_labels(
            [order.index(key) if key in f.labels else None for key in f.columns], len(order)
        )
        for f in holders
    )
    lessons = reduce(Lessons.then, parts)
    if into:
        targets = lessons.marks.targets
        targets = targets.masked_fill(targets == len(columns), columns.index(into))
        lessons = replace(lessons, marks=replace(lessons.marks, targets=targets))
        parents = tuple(dict.fromkeys([*labels[into].parents, *gone.parents]))
        labels[into] = labels[into]._replace(parents=parents)
    lessons = lessons.for_labels([*range(len(columns)), None], len(columns))
    return _fitted(miner, replace(holders[-1], columns=columns, labels=labels), lessons)


def with_name_read(miner: Miner, finder: TermFinder, label: str) -> TermFinder:
    """The finder, refitted with the present name of `label`, if it learns from label names."""
    lessons = finder.lessons
    if label not in finder.labels or not lessons.names[at := finder.columns.index(label)].any():
        return finder
    names, keys = lessons.names.clone(), lessons.own_keys.clone()
    reader = load_name_reader(str(miner.encoder.source))
    names[[at]], keys[[at]] = read_label_names({label: LabelSpec()}, reader)
    return _fitted(miner, finder, replace(lessons, names=names, own_keys=keys))


def rejecting(marks: Marks, rows: Sequence[bool]) -> Marks:
    return replace(marks, targets=marks.targets.masked_fill(torch.tensor(rows), OTHER))


def _fitted(miner: Miner, finder: TermFinder, lessons: Lessons) -> TermFinder:
    assert miner.head
    return replace(finder, lessons=lessons, scorer=fit_scorer(lessons, miner.head.lexicon.prior)[0])
