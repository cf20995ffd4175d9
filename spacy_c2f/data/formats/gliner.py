"""GLiNER's training data, in which a span gives the numbers of its first and last token."""

from collections.abc import Mapping
from typing import Any

from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord
from ..wording import count, quote
from ..words import join_words
from .marks import Mark, parse_spans
from .token_lists import to_words


def is_example(value: Mapping[str, Any]) -> bool:
    return "tokenized_text" in value and "ner" in value


def add_example(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    words, spans = value.get("tokenized_text"), value.get("ner")
    if not isinstance(words, list) or not isinstance(spans, list):
        raise BadRecord(
            f"{quote(value)} lacks a list. Write each record as "
            '{"tokenized_text": ["Ivo", "left"], "ner": [[0, 0, "PER"]]}.'
        )
    text, offsets = join_words(to_words(words))

    def to_entity(mark: Mark) -> Entity:
        first, last, label = mark.entity
        if not 0 <= first <= last < len(words):
            raise BadRecord(
                f"the span ({first}, {last}) is not within its {count(len(words), 'token')}. Give "
                "the numbers of its first and last token, counting from 0."
            )
        return Entity(offsets[first][0], offsets[last][1], label)

    entities = tuple(reading.sift(to_entity, parse_spans(spans, reading)))
    tokens = tuple(token for token in offsets if token[0] < token[1])
    reading.add(Record(text, entities, tokens, source=place), from_corpus=True, nested=True)
