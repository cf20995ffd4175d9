"""A small network that weighs a mention's sentence against the known senses of its name."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.functional import normalize, one_hot, pad

from ..types import SCALE
from .table import MOST_FAME, MOST_SHARE, Form, Found

_VIEW, _HIDDEN = 12, 64
_FACTS = len(Form) + 8
# The encoder's vector keeps at least this weight, so that mentions of one sense still differ.
_KEPT = 0.45


class Question(NamedTuple):
    """n mentions, each with s senses. The vectors have unit length."""

    sentence: torch.Tensor
    """(n, width): the encoder's vector of the mention."""
    label: torch.Tensor
    """(n, width): the vector of the label that the recogniser gave it, or zeros."""
    senses: torch.Tensor
    """(n, s, width)"""
    facts: torch.Tensor
    """(n, s, facts): see `facts_of`."""
    is_sense: torch.Tensor
    """(n, s)"""


def facts_of(names: Sequence[str], found: Found) -> torch.Tensor:
    """What the table says of each sense, and how the name is written."""
    written = [(" " not in n, n.count(" ") > 1, n.islower(), n.isupper()) for n in names]
    shapes = torch.tensor(written).view(-1, 1, 4).expand(-1, found.form.shape[1], -1)
    numbers = [
        4 * found.fame / MOST_FAME - 1,
        2 * found.share / MOST_SHARE - 1,
        found.same_spelling,
        found.is_sense.sum(dim=1, keepdim=True).clamp(min=1).log().expand_as(found.fame),
    ]
    return torch.cat([torch.stack(numbers, dim=2), shapes, one_hot(found.form, len(Form))], dim=2)


class Balance(nn.Module):
    kept: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("kept", torch.tensor(_KEPT))
        self.statement = nn.Linear(width, 1)
        self.view = nn.Linear(width, _VIEW)
        self.score = nn.Sequential(
            nn.Linear(_FACTS + 3 * _VIEW + 5, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, 1),
        )

    def stated(self, sentence: torch.Tensor) -> torch.Tensor:
        """(n,): the log odds that the sentence says outright what the mention is."""
        return self.statement(SCALE * sentence)[:, 0]

    def forward(self, asked: Question) -> torch.Tensor:
        """Shares (n, 1 + s) that add up to 1. The first is the sentence's."""
        sentence, label, senses = asked.sentence[:, None], asked.label[:, None], asked.senses
        pairs = ((sentence, senses), (label, senses), (sentence, label))
        cosines = [4 * (first * second).sum(dim=2, keepdim=True) for first, second in pairs]
        sentence_view, label_view, sense_view = (
            self.view(4 * vectors).tanh() for vectors in (sentence, label, senses)
        )
        stated = (self.stated(asked.sentence).detach() / 4).tanh()[:, None, None]
        parts = [asked.facts, *cosines, stated, label.norm(dim=2, keepdim=True)]
        parts += [sentence_view * sense_view, label_view * sense_view, sense_view]
        inputs = torch.cat([part.expand(*senses.shape[:2], -1) for part in parts], dim=2)
        logits = self.score(inputs)[:, :, 0].masked_fill(~asked.is_sense, -torch.inf)
        return pad(logits, (1, 0)).softmax(dim=1)

    def blend(self, asked: Question, shares: torch.Tensor) -> torch.Tensor:
        """Unit vectors (n, width)."""
        parts = torch.cat([asked.sentence[:, None], asked.senses], dim=1)
        blended = (shares[:, :, None] * parts).sum(dim=1)
        return normalize(blended.lerp(asked.sentence, self.kept), dim=1)
