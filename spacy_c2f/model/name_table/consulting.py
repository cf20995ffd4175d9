"""Brings what the table knows of a name into the vector of its mention."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab
from torch.nn.functional import normalize

from ...data.names import label_phrases
from ..encoder import Encoder
from ..memory import LAST
from ..mentions import encode_mentions
from .balance import Question, facts_of
from .table import Form, Found, NameTable

STRANGER = "Telvano"
"""A made-up name, of which a model knows only what the sentence says."""
_WHOLE = (Form.TITLE, Form.QUALIFIED, Form.LISTED)


class Grounds(NamedTuple):
    """How much of a mention's vector came from the name table, and from which sense."""

    known: float = 0.0
    """The weight that the balance gave the table's senses, from 0 to 1."""
    stated: float = 0.0
    """The probability that the sentence says outright what the mention is."""
    kind: int = 0
    """The table's row for the sense that counted most."""
    is_whole: bool = False
    """Whether the mention is the whole name of that sense, and not a short form."""

    @property
    def is_stated(self) -> bool:
        return self.stated > 0.5

    @property
    def is_known(self) -> bool:
        return self.known > 0.5

    @property
    def is_firm(self) -> bool:
        """Whether its sentence or its whole name settles its type, whatever the document."""
        return self.is_stated or (self.is_known and self.is_whole)


def consult_table(
    encoder: Encoder, mentions: Sequence[Span], vectors: torch.Tensor, labels: Sequence[str] = ()
) -> tuple[torch.Tensor, list[Grounds]]:
    """Blend the name table's senses into the encoder's `vectors` (n, 4, width) of `mentions`.

    The recogniser's `labels` are by default the mentions' own.
    """
    names, labels = (
        [mention.text for mention in mentions],
        labels or [mention.label_ for mention in mentions],
    )
    informed = vectors.clone()
    informed[:, LAST], grounds = inform(encoder, vectors[:, LAST], names, labels)
    return informed, grounds


def inform(
    encoder: Encoder, vectors: torch.Tensor, names: Sequence[str], labels: Sequence[str]
) -> tuple[torch.Tensor, list[Grounds]]:
    """Move each of the last layer's `vectors` (n, width) towards a sense of its name.

    A label, which may be empty, helps to choose the sense: as an ORG, Everton is the club.
    """
    if not ((knowledge := encoder.knowledge) and names):
        return vectors, [Grounds()] * len(names)
    balance, hints = knowledge.balance, read_labels(encoder, labels, knowledge.labels)
    question, found = ask(knowledge.table, names, labels, vectors, hints)
    shares = balance(question)
    best = torch.arange(len(names)), shares[:, 1:].argmax(dim=1)
    columns = 1 - shares[:, 0], balance.stated(question.sentence).sigmoid(), found.kind[best]
    is_whole = [form in _WHOLE for form in found.form[best].tolist()]
    grounds = list(map(Grounds, *(column.tolist() for column in columns), is_whole))
    return balance.blend(question, shares) * vectors.norm(dim=1, keepdim=True), grounds


def ask(
    table: NameTable,
    names: Sequence[str],
    labels: Sequence[str],
    vectors: torch.Tensor,
    hints: torch.Tensor,
) -> tuple[Question, Found]:
    """The balance's input, and what the table has. `hints` are the vectors of the `labels`."""
    found = table.look_up(names, labels)
    senses, facts = table.vectors(found.kind), facts_of(names, found)
    return Question(normalize(vectors, dim=1), hints, senses, facts, found.is_sense), found


def read_labels(
    encoder: Encoder, labels: Sequence[str], read: dict[str, torch.Tensor]
) -> torch.Tensor:
    """Unit vectors (n, width) of things that have these labels. `read` caches them."""
    for label in set(labels) - read.keys():
        phrases = label_phrases(label, "", lambda _: True) if label else []
        docs = [Doc(Vocab(), [STRANGER, "is", "a", *phrase.split(), "."]) for phrase in phrases]
        vectors = encode_mentions(encoder, [doc[:1] for doc in docs], by_sentence=True)
        read[label] = normalize(vectors[:, LAST].sum(dim=0), dim=0)
    return torch.stack([read[label] for label in labels])
