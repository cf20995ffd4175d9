"""The JSON training format of spaCy v2. Each paragraph is a text."""

from collections.abc import Mapping
from typing import Any

from spacy.training.gold_io import json_to_annotations

from ..reading import Reading
from ..records import Sentence
from ..spans import BadRecord
from .token_lists import to_tag, to_words


def is_document(value: Mapping[str, Any]) -> bool:
    return "paragraphs" in value and "text" not in value


def add_document(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    try:
        paragraphs = list(json_to_annotations(value))
    except (LookupError, TypeError, AttributeError) as error:
        raise BadRecord(
            f"is not a whole document of spaCy v2 ({error!r}). Give it paragraphs, sentences and "
            'tokens, with "orth" and "ner" in each token.'
        ) from None
    for number, paragraph in enumerate(paragraphs, 1):
        words = to_words(paragraph["token_annotation"]["words"])
        tags = [to_tag(tag) for tag in paragraph["doc_annotation"]["entities"]]
        text = paragraph["text"] if isinstance(paragraph["text"], str) else None
        reading.sentences.append(Sentence(words, [tags], f"{place}, paragraph {number}", text))
