"""The one reader of annotated examples, whatever their format."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import C2FError
from .formats.detection import read_file
from .formats.docbin import add_doc
from .formats.marked_text import SHAPE, add_marked_text, is_pair, pair_to_object
from .labels import check_spellings, labels_of
from .merging import merge_repeats
from .reading import Reading, ReadOptions
from .records import Record
from .wording import count, quote

__all__ = ["Annotations", "ReadOptions", "Source", "read_annotations"]

Item: TypeAlias = str | os.PathLike[str] | Example | Doc | Record | tuple[str, Mapping[str, Any]]
Source: TypeAlias = str | os.PathLike[str] | Iterable[Item]

_ACCEPTED = 'Pass a path, or a list of paths, Examples, Docs or (text, {"entities": [...]}) pairs.'


@dataclass(frozen=True)
class Annotations:
    """The records read, and lines for the user on what was left out, skipped or merged."""

    records: list[Record]
    notes: list[str]


def read_annotations(
    source: Source,
    nlp: Language,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Annotations:
    """Read, check and merge annotated examples.

    A file with no entity is an error, while an empty iterable gives no records. The tokenizer
    of `nlp` decides on offsets that seem to cut a word.
    """
    if isinstance(source, str | os.PathLike | Example | Doc | Record) or is_pair(source):
        source = [source]  # type: ignore[list-item]
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise C2FError(f"Cannot read examples from {quote(source)}. {_ACCEPTED}")
    reading = Reading(nlp, options)
    for number, item in enumerate(source, 1):
        if isinstance(item, str | os.PathLike):
            reading.close_source("The examples")
            _add_file(Path(item), reading)
        else:
            _add_object(item, f"example {number}", reading)
    reading.close_source("The examples")
    check_spellings(
        (entity.label, record.source) for record in reading.records for entity in record.entities
    )
    records = merge_repeats(reading)
    if reading.notes and not records:
        raise _no_examples("The input", reading.notes)
    return Annotations(records, reading.notes)


def _add_file(path: Path, reading: Reading) -> None:
    first_record, first_note = len(reading.records), len(reading.notes)
    reading.needs_entity = True
    read_file(path, reading)
    reading.close_source(str(path))
    records = reading.records[first_record:]
    if not records:
        raise _no_examples(str(path), reading.notes[first_note:])
    labels = labels_of(records)
    if not labels and reading.needs_entity:
        message = (
            f"{path}: no entity is marked in {count(len(records), 'text')}, starting with "
            f"{quote(records[0].text)}. If that is right, move them to a file that has entities. "
            f"If not, their marks are in a form that is not read. {SHAPE}"
        )
        raise C2FError("\n".join([message, *reading.notes[first_note:][:10]]))
    if tags := sorted(
        {t for t in labels if t == "O" or (t[:2] == "I-" and f"B-{t[2:]}" in labels)}
    ):
        raise C2FError(
            f"{path} has spans with labels such as {quote(tags[0])}, which is a token's tag. Mark "
            "each entity once, with its label alone, and leave the other words unmarked."
        )


def _add_object(item: object, place: str, reading: Reading) -> None:
    with reading.at(place):
        if isinstance(item, Record):
            record = replace(item, source=item.source or place)
            reading.add(record, from_corpus=record.tokens is not None)
        elif isinstance(item, Example | Doc):
            add_doc(item.reference if isinstance(item, Example) else item, place, reading)
        elif is_pair(item):
            add_marked_text(pair_to_object(item), place, reading)
        else:
            raise C2FError(f"{place}: cannot read {quote(item)}. {_ACCEPTED}")


def _no_examples(name: str, notes: list[str]) -> C2FError:
    message = f"{name} has no examples. Give at least one text with a marked entity."
    return C2FError("\n".join([message, *notes[:10]]))
