"""Where words begin and end, judged from the characters alone."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from .records import TokenOffsets

_UNSPACED = re.compile(
    "["
    "\u0e00-\u0fff"  # Thai, Lao, Tibetan
    "\u1000-\u109f\u1780-\u17ff"  # Myanmar, Khmer
    "\u3001-\u30ff\u31f0-\u31ff\uff01-\uff9f"  # kana, CJK punctuation, full-width forms
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
    "]"
)
_HANGUL = re.compile("[\uac00-\ud7a3]")


def is_inside_word(text: str, offset: int) -> bool:
    """Whether an entity's edge at this offset would cut a word.

    Scripts without spaces can be cut anywhere, and so can Korean, which joins particles to names.
    """
    if not 0 < offset < len(text):
        return False
    before, after = pair = tuple(text[offset - 1 : offset + 1])
    if _is_mark(after):
        return not before.isspace()
    if any(_UNSPACED.match(char) or _HANGUL.match(char) for char in pair):
        return False
    return after.isalnum() and (before.isalnum() or _is_mark(before))


def _is_mark(char: str) -> bool:
    # The emoji variation selector is a mark by category, but belongs to no word.
    return unicodedata.category(char).startswith("M") and char != "\ufe0f"


def join_words(words: Sequence[str]) -> tuple[str, TokenOffsets]:
    """Make a text from tokens, with a space between them unless their script uses none."""
    pieces: list[str] = []
    offsets = []
    end = 0
    for word in words:
        if word and pieces and not (_UNSPACED.match(word) and _UNSPACED.match(pieces[-1][-1])):
            pieces.append(" ")
            end += 1
        if word:
            pieces.append(word)
        offsets.append((end, end + len(word)))
        end += len(word)
    return "".join(pieces), tuple(offsets)


def spells(words: Sequence[str], text: str) -> bool:
    """Whether the words are the text, apart from spacing."""
    return "".join(text.split()) == "".join("".join(words).split())


def lay_out(words: Sequence[str], text: str | None) -> tuple[str, TokenOffsets]:
    """The text and its words' offsets, or the words joined if they do not spell that text."""
    if text is None or not spells(words, text):
        return join_words(words)
    offsets, end = [], 0
    for word in map(str.strip, words):
        start = text.find(word, end)
        if start < 0:
            return join_words(words)
        end = start + len(word)
        offsets.append((start, end))
    return text, tuple(offsets)


def token_edges(tokens: Iterable[tuple[int, int]]) -> set[int]:
    return {edge for token in tokens for edge in token}
