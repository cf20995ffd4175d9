"""Hands mention vectors from c2f_coarse to c2f_refine, without putting them on the Doc."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import torch
from spacy.tokens import Doc, Span

from ..models.encoder import Encoder
from ..models.mentions import encode_mentions

# By Doc, then by the encoder's fingerprint and character offsets, which survive retokenising.
_CACHE: WeakKeyDictionary[Doc, dict[tuple[str, int, int], torch.Tensor]] = WeakKeyDictionary()


def remember(encoder: Encoder, mention: Span, vector: torch.Tensor) -> None:
    _CACHE.setdefault(mention.doc, {})[_key(encoder, mention)] = vector


def forget(doc: Doc) -> None:
    _CACHE.pop(doc, None)


def mention_vectors(
    encoder: Encoder, mentions: Sequence[Span], task: str = "", by_sentence: bool = False
) -> torch.Tensor:
    """Return (mentions, 3, width). Only the mentions that are not in the cache get encoded."""
    kept = [_CACHE.get(m.doc, {}).get(_key(encoder, m)) for m in mentions]
    missing = [mention for mention, vector in zip(mentions, kept, strict=True) if vector is None]
    encoded = encode_mentions(encoder, missing, task, by_sentence)
    if len(missing) == len(mentions):
        return encoded
    new = iter(encoded)
    return torch.stack([next(new) if vector is None else vector for vector in kept])


def _key(encoder: Encoder, mention: Span) -> tuple[str, int, int]:
    return encoder.fingerprint, mention.start_char, mention.end_char
