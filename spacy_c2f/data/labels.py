"""The spelling of labels."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from spacy_c2f.data.wording import quote
from spacy_c2f.errors import C2FError

_JOINERS = "\u200c\u200d"  # invisible too, but part of the spelling of Persian and Indic words


@lru_cache(maxsize=4096)
def clean_label(label: str) -> str:
    """Remove outer spaces and invisible characters, and store accents in one way."""
    kept = (char for char in label if char in _JOINERS or unicodedata.category(char) != "Cf")
    return unicodedata.normalize("NFC", "".join(kept).strip())


@lru_cache(maxsize=4096)
def spelling_key(label: str) -> str:
    """What all spellings of a label share: `Retail Bank` and `retail_bank` give `retailbank`."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(char for char in folded if not _is_separator(char)) or label


def _is_separator(char: str) -> bool:
    return char.isspace() or unicodedata.category(char) in ("Cf", "Pc", "Pd")


def check_spellings(labels: Iterable[tuple[str, str]]) -> None:
    """Refuse two spellings of one label. Each label comes with the place where it was found."""
    first_seen: dict[str, tuple[str, str]] = {}
    for label, place in labels:
        first, first_place = first_seen.setdefault(spelling_key(label), (label, place))
        if label != first:
            raise C2FError(
                f"{place}: the label {quote(label)} differs only in case, spacing, hyphens or "
                f"underscores from {quote(first)} ({first_place}). Spell them the same way, or "
                "rename one if they mean different things."
            )
