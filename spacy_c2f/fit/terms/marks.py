"""Reads the user's marked spans with the term head."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from spacy.language import Language

from ...data.docs import make_doc
from ...data.records import Entity, Record
from ...model.terms.fitting import OTHER, Marks
from ...model.terms.reader import Place, TermReader
from ...model.terms.spans import WIDEST, Terms, Trait


def marks_of(record: Record) -> list[Entity]:
    """Its entities, and the spans that were called no entity."""
    return sorted({*record.entities, *record.sampled})


def place_key(text: str, start: int, end: int) -> int:
    return zlib.crc32(repr((text, (start, end))).encode())


def read_marks(
    nlp: Language, reader: TermReader, records: Sequence[Record], columns: Mapping[str, int]
) -> Marks:
    """A mark whose label has no column is a negative example. An unreadable one is left out."""
    docs = [make_doc(nlp, record) for record in records]
    wanted: list[dict[Place, Entity]] = []
    for doc, record in zip(docs, records, strict=True):
        located = ((doc.char_span(*m[:2], alignment_mode="expand"), m) for m in marks_of(record))
        wanted.append({(span.start, span.end): mark for span, mark in located if span})
    parts, places = [_no_terms(reader.encoder.width)], []
    by_doc: dict[int, list[int]] = defaultdict(list)
    for spans in reader.read(docs, wanted):
        near = [r for r, (doc, *bounds) in enumerate(spans.places) if _touches(bounds, wanted[doc])]
        parts.append(spans.terms.take(near))
        places += [spans.places[row] for row in near]
    for row, (doc_index, _, _) in enumerate(places):
        by_doc[doc_index].append(row)
    rows = [row for row, (d, start, end) in enumerate(places) if (start, end) in wanted[d]]
    rows.sort(key=places.__getitem__)
    marks = [(records[d], wanted[d][start, end]) for d, start, end in map(places.__getitem__, rows)]
    rivals = [
        (other, owner, min(places[other][1] - places[row][1], WIDEST))
        for owner, row in enumerate(rows)
        for other in by_doc[places[row][0]]
        if other != row and _touches(places[other][1:], [places[row][1:]])
    ]
    terms, (others, owners, shifts) = Terms.join(parts), _longs(rivals).view(-1, 3).T
    return Marks(
        terms.take(rows),
        _longs([columns.get(mark.label, OTHER) for _, mark in marks]),
        _longs([mark in record.sampled for record, mark in marks]).bool(),
        _longs([place_key(record.text, *mark[:2]) for record, mark in marks]),
        terms.take(others),
        owners,
        shifts,
    )


def _touches(place: Sequence[int], others: Sequence[Place] | Mapping[Place, Entity]) -> bool:
    return any(place[0] < end and start < place[1] for start, end in others)


def _longs(values: Sequence) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.long)


def _no_terms(width: int) -> Terms:
    vectors, whole = torch.zeros(0, width), _longs([])
    traits = torch.zeros(0, len(Trait))
    return Terms(vectors, torch.zeros(0), vectors, traits, whole, whole.bool(), whole)
