"""Lets later components read a recogniser's vectors, so that the encoder runs once for each text.

A reader asks for a Doc's vectors before the recogniser runs, and takes them afterwards. Nothing is
kept for a Doc that nobody asked about, and nothing is put on the Doc. Whatever is missing when a
reader comes for it is encoded then, so this only ever saves time.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakKeyDictionary, ref

import numpy as np
import torch
from spacy.tokens import Doc, Span

from ..model.alignment import TokenVectors
from ..model.encoder import Encoder
from ..model.mentions import encode_mentions
from ..model.passages import Passage, cut_passages, group_passages

# Keep this many Docs besides the newest batch, so that threads do not drop each other's vectors.
_SPARE_DOCS = 64
_NO_ROWS = np.zeros((0, 0))


class TokenReader(Protocol):
    @property
    def fingerprint(self) -> str:
        """The fingerprint of the encoder whose vectors it can read."""

    def read(self, encoded: Sequence[TokenVectors]) -> np.ndarray:
        """A row for each token of the passages."""


@dataclass
class _Held:
    mentions: dict[tuple[str, int, int], torch.Tensor] | None = None
    """By the encoder's fingerprint and character offsets, which survive retokenising."""
    tokens: dict[TokenReader, np.ndarray] = field(default_factory=dict)


_HELD: WeakKeyDictionary[Doc, _Held] = WeakKeyDictionary()
_EXPIRING: deque[ref[Doc]] = deque()


def ask(docs: Iterable[Doc], mentions: bool = False, readers: Sequence[TokenReader] = ()) -> None:
    """Have a recogniser keep the vectors of its `mentions`, and the rows that `readers` make."""
    for doc in docs:
        held = _HELD.setdefault(doc, _Held())
        held.tokens |= dict.fromkeys(readers, _NO_ROWS)
        if mentions:
            held.mentions = held.mentions or {}


def expire_later(batch: Sequence[Doc]) -> None:
    """Drop the vectors of older batches, which may never be read, as with `disable=...`."""
    _EXPIRING.extend(ref(doc) for doc in batch if doc not in _HELD)
    with suppress(IndexError):  # another thread got there first
        while len(_EXPIRING) > len(batch) + _SPARE_DOCS:
            if (old := _EXPIRING.popleft()()) is not None:
                _HELD.pop(old, None)


def share_mention(encoder: Encoder, mention: Span, vector: torch.Tensor) -> None:
    if (mentions := _held(mention.doc).mentions) is not None:
        mentions[_key(encoder, mention)] = vector


def share_tokens(
    encoder: Encoder, group: Sequence[Passage], encoded: Sequence[TokenVectors]
) -> None:
    held = [_held(passage.span.doc).tokens for passage in group]
    readers = {reader for by_reader in held for reader in by_reader}
    _read([r for r in readers if r.fingerprint == encoder.fingerprint], group, encoded, held)


def mention_vectors(
    encoder: Encoder, mentions: Sequence[Span], task: str = "", by_sentence: bool = False
) -> torch.Tensor:
    """Return (mentions, 4, width). They stay until `release_mentions`, or until the Doc dies."""
    kept = [(_held(m.doc).mentions or {}).get(_key(encoder, m)) for m in mentions]
    missing = [mention for mention, vector in zip(mentions, kept, strict=True) if vector is None]
    encoded = encode_mentions(encoder, missing, task, by_sentence)
    if len(missing) == len(mentions):
        return encoded
    new = iter(encoded)
    return torch.stack([next(new) if vector is None else vector for vector in kept])


def release_mentions(doc: Doc) -> None:
    _held(doc).mentions = None


def take_rows(
    encoder: Encoder, readers: Sequence[TokenReader], docs: Sequence[Doc]
) -> list[list[np.ndarray]]:
    """For each doc, each reader's rows, which are then released."""
    rows = {doc: {r: _held(doc).tokens.pop(r, _NO_ROWS) for r in readers} for doc in set(docs)}
    missing = [doc for doc in docs if any(len(read) != len(doc) for read in rows[doc].values())]
    for group in group_passages(cut_passages(missing)):
        encoded = encoder.encode([passage.span for passage in group])
        _read(readers, group, encoded, [rows[passage.span.doc] for passage in group])
    return [list(rows[doc].values()) for doc in docs]


def _read(
    readers: Sequence[TokenReader],
    group: Sequence[Passage],
    encoded: Sequence[TokenVectors],
    targets: Sequence[dict[TokenReader, np.ndarray]],
) -> None:
    """Fill in each reader's rows for the tokens that each passage owns."""
    bounds = np.cumsum([len(passage.span) for passage in group])[:-1]
    for reader in readers:
        read = np.split(reader.read(encoded), bounds)
        for passage, rows, target in zip(group, read, targets, strict=True):
            size, owned = len(passage.span.doc), passage.owned
            if len(target.get(reader, ())) != size:
                target[reader] = np.zeros((size, rows.shape[1]), dtype=rows.dtype)
            skipped = owned.start - passage.span.start
            target[reader][owned.start : owned.stop] = rows[skipped : skipped + len(owned)]


def _held(doc: Doc) -> _Held:
    return _HELD.get(doc) or _Held()


def _key(encoder: Encoder, mention: Span) -> tuple[str, int, int]:
    return encoder.fingerprint, mention.start_char, mention.end_char
