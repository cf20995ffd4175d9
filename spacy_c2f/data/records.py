"""The one shape that every annotation format is read into."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

TokenOffsets = tuple[tuple[int, int], ...]


class Entity(NamedTuple):
    """A marked mention. Offsets count characters, and the end is exclusive."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Record:
    """A text and its entities.

    `tokens` holds character offsets when the source was tokenised. `complete` is False when
    unmarked tokens are unknown rather than outside every entity. `source` says where the record
    came from, for messages, and takes no part in comparisons. `drawn` has the mentions that were
    drawn at random before they were labelled, with the label "" for one that is no entity.
    `sampled` has the entities that `suggest` picked in any way, before their label was known,
    and every span that the user called no entity, with the label "".
    """

    text: str
    entities: tuple[Entity, ...] = ()
    tokens: TokenOffsets | None = None
    complete: bool = True
    source: str = field(default="", compare=False)
    drawn: tuple[Entity, ...] = ()
    sampled: tuple[Entity, ...] = ()


class Sentence(NamedTuple):
    """Words and one or more layers of tags, as a file gives them."""

    words: Sequence[str]
    layers: Sequence[Sequence[str]]
    place: str
    text: str | None = None
    fault: str | None = None


def seeded_rank(seed: int, key: str) -> int:
    """A random rank that depends on the seed and the key alone, not on what else is ranked."""
    message = f"{seed}:{key}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(message, digest_size=16).digest())


def checksum(text: str) -> int:
    """A 48-bit hash, which is saved in place of the text."""
    return seeded_rank(0, text) >> 80
