"""The spelling of labels, and renaming them."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from ..errors import C2FError
from .records import Entity, Record
from .wording import quote

_JOINERS = "\u200c\u200d"  # invisible too, but part of the spelling of Persian and Indic words
# At either end of a label, these have come along from a sentence or a list.
_STRAY = " .,;:!?'\"`‘’“”。、"


@lru_cache(maxsize=4096)
def clean_label(label: str) -> str:
    """Remove outer spaces and invisible characters, and store accents in one way."""
    kept = (char for char in label if char in _JOINERS or unicodedata.category(char) != "Cf")
    return unicodedata.normalize("NFC", "".join(kept).strip())


@lru_cache(maxsize=4096)
def spelling_key(label: str) -> str:
    """What all spellings of a label share: `Retail Bank` and `retail_bank` give `retailbank`."""
    folded = unicodedata.normalize("NFKC", label).casefold().strip(_STRAY)
    return "".join(char for char in folded if not _is_separator(char)) or label


def _is_separator(char: str) -> bool:
    return char.isspace() or unicodedata.category(char) in ("Cf", "Pc", "Pd")


def check_spellings(labels: Iterable[tuple[str, str]], pipeline: Collection[str] = ()) -> None:
    """Refuse two spellings of one label, or a second one for a label of the `pipeline`.

    Each of the `labels` comes with the place where it was found.
    """
    first_seen = {spelling_key(label): (label, "the pipeline") for label in sorted(pipeline)}
    for label, place in labels:
        first, first_place = first_seen.setdefault(spelling_key(label), (label, place))
        if label != first and label not in pipeline:
            raise C2FError(
                f"{place}: the label {quote(label)} differs only in case, spacing, hyphens, "
                f"underscores or punctuation from {quote(first)} ({first_place}). Spell them the "
                "same way, or rename one if they mean different things."
            )


def match_spellings(labels: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each of the `labels` that is `known` in some spelling, that spelling."""
    by_key = {spelling_key(label): label for label in sorted(known)}
    matched = (label for label in sorted(labels) if spelling_key(label) in by_key)
    return {label: label if label in known else by_key[spelling_key(label)] for label in matched}


def labels_of(records: Iterable[Record]) -> set[str]:
    return {entity.label for record in records for entity in record.entities}


def rename_labels(records: Iterable[Record], renames: Mapping[str, str]) -> list[Record]:
    def renamed(entities: Iterable[Entity]) -> tuple[Entity, ...]:
        return tuple(
            Entity(start, end, renames.get(label, label)) for start, end, label in entities
        )

    return [
        replace(r, entities=renamed(r.entities), drawn=renamed(r.drawn), sampled=renamed(r.sampled))
        for r in records
    ]
