"""A list of tokens with a list of tags, as Hugging Face data sets have them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..reading import Reading
from ..records import Sentence
from ..spans import BadRecord
from ..wording import quote
from .marks import whole_number
from .tags import is_sure_tag

_WORD_KEYS = ("tokens", "words", "token", "word", "text", "sentence")
# Few-NERD has both of the first two.
_TAG_KEYS = ("fine_ner_tags", "ner_tags", "ner", "tags", "labels", "label", "tag")


def has_token_lists(value: Mapping[str, Any]) -> bool:
    tags = _find_tags(value)
    has_tags = bool(tags) and not value.get("spans") and not value.get("entities")
    if _find_list(value, _WORD_KEYS) is None:
        return has_tags and is_tag_line(tags)
    return has_tags or not isinstance(value.get("text"), str)


def add_token_lists(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    words, tags = _find_list(value, _WORD_KEYS), _find_tags(value)
    if words is None:
        texts = (value[key] for key in _WORD_KEYS if isinstance(value.get(key), str))
        words = next(map(str.split, texts), None)
    if words is None or tags is None:
        raise BadRecord(
            f"has the keys {quote(list(value))}, but no list of "
            f"{'tokens' if words is None else 'tags'}. Write each record as "
            '{"tokens": ["Ivo", "left"], "tags": ["B-PER", "O"]}.'
        )
    reading.sentences.append(Sentence(to_words(words), [[to_tag(tag) for tag in tags]], place))


def is_tag_line(value: object) -> bool:
    """Whether this is surely a sentence's tags, in a list or with spaces between them."""
    tags = value.split() if isinstance(value, str) else value
    return (
        isinstance(tags, list)
        and bool(tags)
        and all(isinstance(tag, str) and is_sure_tag(tag) for tag in tags)
    )


def _find_tags(value: Mapping[str, Any]) -> list[Any] | None:
    if (tags := _find_list(value, _TAG_KEYS)) is not None:
        return tags
    for key, other in value.items():
        if key not in _WORD_KEYS and "chunk" not in key and "pos" not in key and is_tag_line(other):
            return other.split() if isinstance(other, str) else other
    return None


def _find_list(value: Mapping[str, Any], keys: Iterable[str]) -> list[Any] | None:
    """The first list of plain values under one of the keys."""
    for key in keys:
        items = value.get(key)
        if isinstance(items, list) and not any(isinstance(i, list | dict) for i in items):
            return items
    return None


def to_words(tokens: Sequence[object]) -> list[str]:
    words = []
    for number, word in enumerate(tokens, 1):
        if not isinstance(word, str):
            raise BadRecord(f"token {number} is {quote(word)}, not text. Put it in quotes.")
        words.append(word.strip() or word)
    return words


def to_tag(tag: object) -> str:
    if tag is None:
        return "-"
    if isinstance(tag, str):
        return tag.strip()
    if (number := whole_number(tag)) is None:
        raise BadRecord(f"{quote(tag)} is not a tag. Write a name, such as O or B-person.")
    return str(number)
