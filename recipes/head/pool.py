"""The typed mentions with one model's vectors of them. Episodes are drawn from such a pool."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab
from torch.nn.functional import normalize

from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.label_head.evidence import Mentions
from spacy_c2f.model.memory import LAST, NEIGHBOURS
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.model.types import Types

from .mentions import Typed

Inform = Callable[[torch.Tensor, Sequence[str], Sequence[str]], torch.Tensor]
"""Consults the name table, for vectors with these names and labels."""


def encode(mentions: Sequence[Typed], model: str) -> torch.Tensor:
    """(mentions, 3, width): each in its sentence, the words beside it, and its name alone."""
    encoder, vocab = (
        Encoder(None, EncoderSettings()).pretrained(model, frozen=True),
        Vocab(),
    )
    docs = {mention.words: Doc(vocab, words=list(mention.words)) for mention in mentions}
    names = {mention.name: Doc(vocab, words=list(mention.name)) for mention in mentions}

    def read(spans: list[Span]) -> torch.Tensor:
        return encode_mentions(encoder, spans, "Encoding", by_sentence=True)

    inside = read([docs[mention.words][mention.start : mention.end] for mention in mentions])
    alone = read([names[mention.name][:] for mention in mentions])
    return torch.cat([inside[:, [LAST, NEIGHBOURS]], alone[:, [LAST]]], dim=1).half()


class Role(IntEnum):
    TAGGED = 0
    """In its sentence, with a recogniser's label."""
    MARKED = 1
    """In its sentence, as an example."""
    BARE = 2


@dataclass(frozen=True)
class Pool:
    types: Types
    vectors: torch.Tensor
    """(mentions, 2, 3, width): without the name table and with it, for each `Role`."""
    beside: torch.Tensor
    """(mentions, width): the words beside each."""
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
    def of(
        cls, mentions: Sequence[Typed], read: torch.Tensor, types: Types, inform: Inform
    ) -> "Pool":
        """`read` is the result of `encode` for these mentions."""
        rows = defaultdict(list)
        for row, mention in enumerate(mentions):
            for type_name in mention.types:
                rows[type_name].append(row)
        inside, beside, alone = read.float().unbind(dim=1)
        names, unlabelled = [" ".join(mention.name) for mention in mentions], [""] * len(mentions)
        roles = [(inside, [mention.types[-1] for mention in mentions]), (inside, unlabelled)]
        roles.append((alone, unlabelled))
        plain = torch.stack([types.place(role_vectors) for role_vectors, _ in roles], dim=1)
        informed = torch.stack(
            [types.place(inform(encoded, names, labels)) for encoded, labels in roles], dim=1
        )
        return cls(
            types,
            torch.stack([plain, informed], dim=1).half(),
            beside,
            {type_name: np.array(type_rows) for type_name, type_rows in rows.items()},
            np.unique(names, return_inverse=True)[1],
            np.array([not " ".join(mention.name).islower() for mention in mentions]),
            np.array(
                [
                    mention.words[mention.start - 1].lower() if mention.start else ""
                    for mention in mentions
                ]
            ),
            [mention.types for mention in mentions],
        )

    @cached_property
    def in_sentence(self) -> torch.Tensor:
        """(mentions, width): unit vectors, without the name table."""
        return self.vectors[:, 0, Role.TAGGED].float()

    def take(self, rows: np.ndarray, is_known: np.ndarray, roles: np.ndarray | Role) -> Mentions:
        """The mentions at `rows`. Their vectors use the name table only where `is_known`."""
        roles = np.broadcast_to(roles, rows.shape).astype(int)
        vectors = self.vectors[rows, is_known.astype(int), roles].float()
        beside = self.beside[rows] * torch.from_numpy(roles != Role.BARE)[:, None]
        counts = torch.ones(len(rows))
        return Mentions(vectors, normalize(beside, dim=1), *self.types.judge(vectors), counts)
