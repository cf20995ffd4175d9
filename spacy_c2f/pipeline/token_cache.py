"""Lets later components read tokens during a recogniser's pass, so the encoder runs only once."""

from collections.abc import Sequence
from typing import Protocol
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from spacy.tokens import Doc

from ..models.encoder import Encoder, TokenVectors
from ..models.passages import Passage, cut_passages, group_passages


class Reader(Protocol):
    def read(self, encoded: Sequence[TokenVectors]) -> np.ndarray:
        """A row for each token of the passages."""


class Listener(Protocol):
    def readers(self, encoder: Encoder) -> Sequence[Reader]:
        """Those that can read this encoder's vectors."""


_LISTENERS: WeakKeyDictionary[object, WeakSet[Listener]] = WeakKeyDictionary()
_CACHE: WeakKeyDictionary[Doc, dict[Reader, np.ndarray]] = WeakKeyDictionary()


def listen(recognizer: object, listener: Listener) -> None:
    """For as long as the listener lives."""
    _LISTENERS.setdefault(recognizer, WeakSet()).add(listener)


def offer(
    recognizer: object, encoder: Encoder, group: Sequence[Passage], encoded: Sequence[TokenVectors]
) -> None:
    for listener in _LISTENERS.get(recognizer, ()):
        _store(listener.readers(encoder), group, encoded)


def take_rows(
    encoder: Encoder, readers: Sequence[Reader], docs: Sequence[Doc]
) -> list[list[np.ndarray]]:
    """For each doc, each reader's rows. A doc that was not offered as it is now gets encoded."""
    missing = [
        doc for doc in docs if any(len(_CACHE.get(doc, {}).get(r, ())) != len(doc) for r in readers)
    ]
    for group in group_passages(cut_passages(missing)):
        _store(readers, group, encoder.encode([passage.span for passage in group]))
    rows = [[_CACHE[doc][r] if len(doc) else np.zeros((0, 0)) for r in readers] for doc in docs]
    for doc in docs:
        for reader in readers:
            _CACHE.get(doc, {}).pop(reader, None)
    return rows


def _store(
    readers: Sequence[Reader], group: Sequence[Passage], encoded: Sequence[TokenVectors]
) -> None:
    bounds = np.cumsum([len(passage.span) for passage in group])[:-1]
    for reader in readers:
        for passage, rows in zip(group, np.split(reader.read(encoded), bounds), strict=True):
            doc, owned = passage.span.doc, passage.owned
            held = _CACHE.setdefault(doc, {})
            if len(held.get(reader, ())) != len(doc):
                held[reader] = np.zeros((len(doc), rows.shape[1]), dtype=rows.dtype)
            skipped = owned.start - passage.span.start
            held[reader][owned.start : owned.stop] = rows[skipped : skipped + len(owned)]
