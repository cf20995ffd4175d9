"""Wordpieces, and the spaCy tokens that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from spacy.tokens import Span
from tokenizers import Tokenizer

# A token gets one tag however long it is, so the tail of an endless one would only cost time.
MAX_TOKEN_CHARS = 200


@dataclass(frozen=True)
class Pieces:
    """Token `i` owns `ids[starts[i]:ends[i]]`. Neighbours share a piece that straddles them."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class Wordpiecer:
    """A Hugging Face tokenizer that never truncates, and reads "[SEP]" in a text as text."""

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        return cls(tokenizer.backend_tokenizer.to_str(), tokenizer.pad_token_id)

    def __init__(self, definition: str, pad_id: int | None) -> None:
        """`definition` is the content of tokenizer.json."""
        self._backend = Tokenizer.from_str(definition)
        self._backend.no_truncation()
        self._backend.no_padding()
        probe = self._backend.encode("a")
        inner = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.prefix: list[int] = probe.ids[: inner[0]]
        self.suffix: list[int] = probe.ids[inner[-1] + 1 :]
        self.pad_id: int = pad_id or 0

    def split_text(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Return ids (pieces,) and character offsets (pieces, 2), without special tokens."""
        # Set on each call, because pickling the backend forgets it.
        self._backend.encode_special_tokens = True
        encoding = self._backend.encode(text, add_special_tokens=False)
        offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
        return np.array(encoding.ids, dtype=np.int64), offsets

    def split_passage(self, passage: Span) -> Pieces:
        text, bounds = passage_text(passage)
        ids, offsets = self.split_text(text)
        starts, ends = overlapping(offsets, bounds)
        return Pieces(ids, starts, ends)

    def pad(self, rows: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Add special tokens and padding. Return ids and attention mask, both (rows, length)."""
        lengths = np.array([len(row) + len(self.prefix) + len(self.suffix) for row in rows])
        ids = np.full((len(rows), lengths.max()), self.pad_id, dtype=np.int64)
        for target, row, length in zip(ids, rows, lengths, strict=True):
            target[:length] = [*self.prefix, *row, *self.suffix]
        return ids, (np.arange(ids.shape[1]) < lengths[:, None]).astype(np.int64)


def passage_text(passage: Span) -> tuple[str, np.ndarray]:
    """The text that a model reads, and each token's character bounds (tokens, 2) in it.

    A run of blanks reads as one space, and a blank token has empty bounds.
    """
    parts: list[str] = []
    bounds = []
    length = 0
    gap = False
    for token in passage:
        word = token.text[:MAX_TOKEN_CHARS].strip()
        if word and gap and length:
            parts.append(" ")
            length += 1
        bounds.append((length, length + len(word)))
        parts.append(word)
        length += len(word)
        gap = not word or bool(token.whitespace_)
    return "".join(parts), np.array(bounds, dtype=np.int64).reshape(-1, 2)


def overlapping(offsets: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each character range in `bounds`, the range of pieces that overlap it."""
    starts = np.searchsorted(offsets[:, 1], bounds[:, 0], side="right")
    ends = np.searchsorted(offsets[:, 0], bounds[:, 1], side="left")
    return starts, np.where(bounds[:, 1] > bounds[:, 0], np.maximum(starts, ends), starts)
