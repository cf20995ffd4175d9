"""A text with a list of spans: our own JSON Lines, Doccano, spaCy's pairs and `Doc.to_json`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..reading import Reading
from ..records import Record
from ..spans import BadRecord
from ..wording import quote
from .marks import first_of, has_offsets, parse_spans, place_marks, token_offsets

SHAPE = (
    'Write each record as {"text": "Ivo left", "spans": [{"start": 0, "end": 3, "label": "PER"}]}, '
    "with offsets that count characters."
)
_TEXT_KEYS = ("text", "data", "sentence", "content")  # some Doccano versions write "data"
_SPAN_ONLY_KEYS = ("spans", "entities", "ents")
_SPAN_KEYS = (*_SPAN_ONLY_KEYS, "label", "labels", "annotations")  # these may classify the text


def is_pair(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], Mapping)
    )


def is_doccano(value: Mapping[str, Any]) -> bool:
    for key in _SPAN_KEYS:
        spans = value.get(key)
        if isinstance(spans, list) and spans:
            if isinstance(spans[0], Mapping) and "start_offset" in spans[0]:
                return True
            if isinstance(spans[0], list) and key in ("label", "labels"):
                return True
    return False


def pair_to_object(pair: Any) -> dict[str, Any]:
    return {**pair[1], "text": pair[0]}


def add_marked_text(
    value: Mapping[str, Any], place: str, reading: Reading, *, utf16: bool = False
) -> None:
    record = to_record(value, find_spans(value), place, reading, utf16)
    reading.add(record, from_corpus=record.tokens is not None)


def to_record(
    value: Mapping[str, Any],
    spans: Sequence[Any],
    place: str,
    reading: Reading,
    utf16: bool = False,
) -> Record:
    text = first_of(value, _TEXT_KEYS)
    if not isinstance(text, str):
        raise BadRecord(f'has no "text" string in {quote(value)}. {SHAPE}')
    complete = value.get("complete", True)
    if not isinstance(complete, bool):
        raise BadRecord(f'"complete" is {quote(complete)}. Write true or false.')
    entities = place_marks(text, parse_spans(spans, reading), place, reading, utf16)
    return Record(text, entities, token_offsets(text, value.get("tokens")), complete, place)


def find_spans(value: Mapping[str, Any]) -> list[Any]:
    spans: list[Any] = []
    for key in _SPAN_KEYS:
        items = value.get(key)
        if _is_span_list(items):
            spans += value[key]
        elif items and key in _SPAN_ONLY_KEYS:
            raise BadRecord(f"{quote(key)} is {quote(items)}, not a list of spans. {SHAPE}")
    if spans:
        return spans
    for key, other in value.items():
        if key not in ("tokens", "sents") and _is_span_list(other) and has_offsets(other[0]):
            raise BadRecord(f"has spans under the unknown key {quote(key)}. {SHAPE}")
    if not any(key in value for key in (*_SPAN_ONLY_KEYS, "answer")):
        for key in ("label", "labels", "tags", "ner_tags", "entity"):
            if value.get(key):
                raise BadRecord(
                    f"{quote(key)} is {quote(value[key])}, which marks no span. {SHAPE}"
                )
    return []


def _is_span_list(value: object) -> bool:
    return isinstance(value, list | tuple) and any(
        isinstance(item, list | tuple | Mapping) for item in value
    )
