"""The patterns of spaCy's entity ruler. Each name is an example with no words around it."""

from collections.abc import Mapping
from typing import Any

from ..reading import Reading
from ..words import join_words
from .marked_text import to_record


def is_pattern(value: Mapping[str, Any]) -> bool:
    return "pattern" in value and "label" in value and "text" not in value


def add_pattern(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    name = value.get("pattern")
    if isinstance(name, list):
        words = [literal_word(token) for token in name]
        if not all(words):
            reading.leave_out("general pattern")
            return
        name = join_words(words)[0]
    spans = [[0, len(name), value.get("label")]] if isinstance(name, str) else []
    reading.add(to_record({"text": name}, spans, place, reading))


def literal_word(token: object) -> str:
    """The one word that a token's pattern matches, or "" if it can match others."""
    match list(token.items()) if isinstance(token, Mapping) else None:
        case [(str(key), str(word))] if key.upper() in ("ORTH", "TEXT", "LOWER"):
            return word
    return ""
