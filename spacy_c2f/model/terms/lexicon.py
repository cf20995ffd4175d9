"""The types of dictionary nouns, which a small encoder cannot tell from their wordpieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch.nn.functional import embedding_bag, normalize

from ..types import SCALE
from .spans import term_key

SENSES = 4
FADE = 0.85
"""Each of a sense's types has this fraction of the weight of the narrower one before it."""
_PULL, _CONTEXT = 0.6, 8.0


class TermPrior(NamedTuple):
    """What is known of terms before the user gives any label or example."""

    types: torch.Tensor
    """(t, width): the names of the commonest types."""
    log_shares: torch.Tensor
    centre: torch.Tensor
    """The mean of `Terms.words`."""

    def baselines(self, vectors: torch.Tensor) -> torch.Tensor:
        return (SCALE * vectors @ self.types.T + self.log_shares).logsumexp(dim=1) / SCALE


@dataclass(frozen=True)
class Lexicon:
    prior: TermPrior
    keys: torch.Tensor
    """(m,): each noun's `term_key`, in order, once for each of its senses, the commonest first."""
    senses: torch.Tensor
    """(m,): rows of `lineages`."""
    lineages: torch.Tensor
    """(s, depth): a sense's types among the prior's, the narrowest first, then -1."""

    @cached_property
    def _vectors(self) -> torch.Tensor:
        weights = (self.lineages >= 0) * FADE ** torch.arange(self.lineages.shape[1])
        rows, types = self.lineages.clamp(min=0), self.prior.types
        return normalize(embedding_bag(rows, types, mode="sum", per_sample_weights=weights), dim=1)

    def inform(self, vectors: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        """Move the unit vector of each listed text towards those of its senses that it is near."""
        keys = torch.tensor([_forms(text) for text in texts], dtype=torch.long).view(-1, 2)
        keys = torch.where(self._rows(keys[:, 0])[1][:, 0], keys[:, 0], keys[:, 1])
        rows, is_sense = self._rows(keys)
        listed, vectors = is_sense[:, 0], vectors.clone()
        senses = self._vectors[self.senses[rows[listed]]]
        similarities = _CONTEXT * torch.einsum("nsw,nw->ns", senses, vectors[listed])
        odds = (similarities - torch.arange(1, SENSES + 1).log()).masked_fill(
            ~is_sense[listed], -torch.inf
        )
        sense_mean = normalize(torch.einsum("ns,nsw->nw", odds.softmax(dim=1), senses), dim=1)
        vectors[listed] = normalize(vectors[listed] + _PULL * sense_mean, dim=1)
        return vectors

    def _rows(self, keys: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, SENSES) twice: where each key's senses would be, and whether they are there."""
        rows = torch.searchsorted(self.keys, keys.contiguous())[:, None] + torch.arange(SENSES)
        inside = rows.clamp(max=len(self.keys) - 1)
        return inside, (self.keys[inside] == keys[:, None]) & (rows == inside)


def _forms(text: str) -> tuple[int, int]:
    """The keys of a text, and of its singular if it looks like a plural."""
    key, lower = term_key(text), text.lower()
    if not lower.endswith("s"):
        return key, key
    if lower.endswith("ies"):
        return key, term_key(lower[:-3] + "y")
    return key, term_key(
        lower[: -2 if lower.endswith(("ches", "shes", "xes", "sses", "uses")) else -1]
    )
