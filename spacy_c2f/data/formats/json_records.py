"""JSON annotation files: telling one tool's records from another's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote
from . import (
    argilla,
    bioc,
    dataturks,
    gliner,
    label_studio,
    marked_text,
    ner_annotator,
    patterns,
    prodigy,
    rasa,
    spacy_v2,
    token_lists,
)
from .json_values import iter_values


class RecordFormat(NamedTuple):
    matches: Callable[[Mapping[str, Any]], bool]
    add: Callable[[Mapping[str, Any], str, Reading], None]


# A record is read by the first format that matches it.
RECORD_FORMATS = {
    "bioc": RecordFormat(bioc.is_document, bioc.add_document),
    "label-studio": RecordFormat(label_studio.is_task, label_studio.add_task),
    "prodigy": RecordFormat(prodigy.is_task, prodigy.add_task),
    "argilla": RecordFormat(argilla.is_record, argilla.add_record),
    "gliner": RecordFormat(gliner.is_example, gliner.add_example),
    "dataturks": RecordFormat(dataturks.is_document, dataturks.add_document),
    "ner-annotator": RecordFormat(ner_annotator.is_export, ner_annotator.add_export),
    "spacy-v2": RecordFormat(spacy_v2.is_document, spacy_v2.add_document),
    "patterns": RecordFormat(patterns.is_pattern, patterns.add_pattern),
    "tokens": RecordFormat(token_lists.has_token_lists, token_lists.add_token_lists),
    "doccano": RecordFormat(
        marked_text.is_doccano, partial(marked_text.add_marked_text, utf16=True)
    ),
    "spans": RecordFormat(lambda value: True, marked_text.add_marked_text),
    "pairs": RecordFormat(lambda value: True, marked_text.add_marked_text),
}
# Keys under which one object may hold all the records. The last is Rasa's.
_WRAPPERS = ("data", "examples", "records", "items", "common_examples")


def read_json(path: Path, lines: Iterable[str], reading: Reading) -> None:
    for place, value in iter_values(path, lines):
        for record_place, record in _unwrap(place, value, reading):
            with reading.at(record_place):
                add_value(record, record_place, reading)


def add_value(value: object, place: str, reading: Reading) -> None:
    """Read a record in the format that --format names, or else in the one that its keys show."""
    if isinstance(value, BadRecord):
        raise value
    if marked_text.is_pair(value):
        value = marked_text.pair_to_object(value)
    if not isinstance(value, Mapping):
        raise BadRecord(f"{quote(value)} is not a record. {marked_text.SHAPE}")
    matching = (format for format in RECORD_FORMATS.values() if format.matches(value))
    (RECORD_FORMATS.get(reading.options.format or "") or next(matching)).add(value, place, reading)


def _unwrap(place: str, value: Any, reading: Reading) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping) and isinstance(value.get("rasa_nlu_data"), Mapping):
        examples = rasa.json_examples(value["rasa_nlu_data"], reading)
        yield from ((f"{place}, item {n}", item) for n, item in enumerate(examples, 1))
        return
    if (documents := bioc.documents_in(value)) is not None:
        yield from ((f"{place}, document {n}", item) for n, item in enumerate(documents, 1))
        return
    for key in _WRAPPERS if isinstance(value, Mapping) and "text" not in value else ():
        inner = value.get(key)
        if isinstance(inner, list) and inner and isinstance(inner[0], list | Mapping):
            yield from ((f"{place}, item {n}", item) for n, item in enumerate(inner, 1))
            return
    yield place, value
