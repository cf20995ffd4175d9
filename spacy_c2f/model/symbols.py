"""Keeps emoji, arrows and bullets out of entities. A tagger may take one for part of a name."""

import unicodedata
from collections.abc import Sequence

# Symbols other than currency signs, and the invisible characters that join and colour emoji.
_PICTURES = frozenset({"So", "Sk", "Sm", "Cf", "Co", "Cn", "Mn", "Me"})
_SEPARATORS = frozenset("•·«»—–§#*|_~>=")
_RATINGS = frozenset("★☆")


def entity_within(words: Sequence[str]) -> slice | None:
    """The part of a tagged stretch of `words` that can be an entity, if any can."""
    if any(map(str.isalpha, "".join(words))):
        kept = [index for index, word in enumerate(words) if not all(map(_is_picture, word))]
        return slice(kept[0], kept[-1] + 1)
    # "$$", "90°" and "★★★" are amounts.
    signs = set("".join(words))
    is_noise = all(_is_picture(sign) or sign in _SEPARATORS for sign in signs)
    return None if is_noise and not signs <= _RATINGS else slice(0, len(words))


def _is_picture(character: str) -> bool:
    """Never an ASCII symbol, since those are part of names such as C++."""
    return not character.isascii() and unicodedata.category(character) in _PICTURES
