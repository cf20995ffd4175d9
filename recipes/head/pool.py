"""The typed mentions as one model reads them. Episodes are drawn from such a pool."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.label_head.evidence import Mentions
from spacy_c2f.model.memory import LAST, NEIGHBOURS
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.model.types import Types

from .mentions import Typed


def encode(mentions: Sequence[Typed], model: str) -> torch.Tensor:
    """(mentions, 3, width): each in its sentence, the words beside it, and its name alone."""
    encoder, vocab = Encoder(None, EncoderSettings()).pretrained(model, frozen=True), Vocab()
    docs = {own.words: Doc(vocab, words=list(own.words)) for own in mentions}
    names = {own.name: Doc(vocab, words=list(own.name)) for own in mentions}

    def read(spans: list[Span]) -> torch.Tensor:
        return encode_mentions(encoder, spans, "Encoding", by_sentence=True)

    inside = read([docs[own.words][own.start : own.end] for own in mentions])
    alone = read([names[own.name][:] for own in mentions])
    return torch.cat([inside[:, [LAST, NEIGHBOURS]], alone[:, [LAST]]], dim=1).half()


@dataclass(frozen=True)
class Pool:
    types: Types
    in_sentence: Mentions
    bare: torch.Tensor
    """(mentions, width): each one's name alone."""
    rows: dict[str, np.ndarray]
    """By type, the mentions that have it."""
    names: np.ndarray
    """A number for each mention's name."""
    is_name: np.ndarray
    """False for a mention in lower case."""
    before: np.ndarray
    """The word before each mention."""
    typed: Sequence[Sequence[str]]

    @classmethod
    def of(cls, mentions: Sequence[Typed], vectors: torch.Tensor, types: Types) -> "Pool":
        rows = defaultdict(list)
        for row, own in enumerate(mentions):
            for name in own.types:
                rows[name].append(row)
        inside, beside, alone = vectors.float().unbind(dim=1)
        return cls(
            types,
            Mentions.read(types, inside, beside, torch.ones(len(vectors))),
            alone,
            {name: np.array(own) for name, own in rows.items()},
            np.unique([" ".join(own.name) for own in mentions], return_inverse=True)[1],
            np.array([not " ".join(own.name).islower() for own in mentions]),
            np.array([own.words[own.start - 1].lower() if own.start else "" for own in mentions]),
            [own.types for own in mentions],
        )

    def take(self, rows: np.ndarray, is_bare: np.ndarray | None = None) -> Mentions:
        taken = self.in_sentence.take(torch.from_numpy(rows))
        if is_bare is None or not is_bare.any():
            return taken
        bare = torch.from_numpy(is_bare)[:, None]
        alone = Mentions.read(self.types, self.bare[rows], 0 * taken.neighbours, taken.counts)
        return Mentions.join([taken, alone]).take(torch.arange(len(rows)) + len(rows) * bare[:, 0])
