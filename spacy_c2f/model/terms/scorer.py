"""The probability that a span has a new label: it is of that kind, and it is a whole mention."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch.nn.functional import logsigmoid, normalize, pad

from .spans import Terms, Trait, best_around, best_beside, part_neighbours

Cues = dict[str, torch.Tensor]
"""By name, values that broadcast to (spans, labels)."""

_LEAST_LOG = -5.0
HABITS = ("is_name", "has_capital", "is_whole", "is_one_word")


def habits_of(terms: Terms) -> torch.Tensor:
    """(n, habits): the ways in which one label's mentions tend to be written alike."""
    probabilities = terms.traits.sigmoid()
    columns = (
        probabilities[:, Trait.NAME],
        terms.capitals,
        probabilities[:, Trait.WHOLE],
        terms.sizes == 1,
    )
    return torch.stack([column.float() for column in columns], dim=1)


@dataclass(frozen=True)
class Likeness:
    """What the mentions of each of c labels are like."""

    directions: torch.Tensor
    """(3, c, width): its name, the known type that it is, and the mean of its examples."""
    words: torch.Tensor
    """(c, width): the mean of its examples' `words`, each less the `centre`."""
    centre: torch.Tensor
    levels: torch.Tensor
    """(c,): how well its examples fit its type."""
    habits: torch.Tensor
    """(c, habits): the share of its mentions that have each."""
    own_keys: torch.Tensor
    """(c, 4): the keys of the label's name, since "the disease" is not a mention of `disease`."""

    def cues(self, terms: Terms) -> Cues:
        by_label_name, by_type, by_examples = torch.einsum(
            "nw,dcw->dnc", terms.vectors, self.directions
        )
        habits = habits_of(terms)[:, None]
        alike = (2 * (habits * self.habits + (1 - habits) * (1 - self.habits))).log()
        traits = terms.traits[..., None]
        return {
            "bias": torch.ones(1, 1),
            "name": by_label_name,
            "type": by_type,
            "examples": by_examples,
            "words": normalize(terms.words - self.centre, dim=1) @ self.words.T,
            "baseline": terms.baselines[:, None],
            "level": self.levels,
            "listed": logsigmoid(traits[:, Trait.LISTED]).clamp(min=_LEAST_LOG),
            "whole": logsigmoid(traits[:, Trait.WHOLE]).clamp(min=_LEAST_LOG),
            "broad": traits[:, Trait.BROAD].sigmoid(),
            "is_label": (terms.keys[:, None, None] == self.own_keys).any(dim=2).float(),
            **dict(zip(HABITS, alike.unbind(dim=2), strict=True)),
        }


def context_cues(alone: torch.Tensor, starts: torch.Tensor, sizes: torch.Tensor) -> Cues:
    """Cues from other labels and nearby spans. `alone` (n, c) has probabilities without them."""
    return {
        "bias": torch.ones(1, 1),
        "alone": alone.logit(1e-7),
        "other_labels": (alone.sum(dim=1, keepdim=True) - alone).clamp(max=1),
        "inside": best_around(alone, starts, sizes).sqrt(),
        "beside": best_beside(alone, starts, sizes).sqrt(),
    }


@dataclass(frozen=True)
class TermScorer:
    likeness: Likeness
    weights: Mapping[str, torch.Tensor]
    """Each label's value (c,) of every key in `settings.WEIGHTS`."""
    corrections: torch.Tensor
    """(width + 1, c): a weight for a span's vector, and a bias, from the user's answers."""
    keys: torch.Tensor
    """(m,): the terms that it remembers, in order."""
    evidence: torch.Tensor
    """(m, c): what each of them adds to the log odds."""

    def __call__(self, terms: Terms, starts: torch.Tensor) -> torch.Tensor:
        """Log odds (n, c), for spans with these `starts` in one row of sentences."""
        if not len(terms):
            return torch.zeros(0, self.corrections.shape[1])
        cues = self.likeness.cues(terms)
        kinds = self._sum("kind", cues).sigmoid()
        alone = part_neighbours(kinds * self._sum("span", cues).sigmoid(), kinds, terms, starts)
        odds = self._sum("context", context_cues(alone, starts, terms.sizes))
        return odds + with_bias(terms.vectors) @ self.corrections + self.met(terms.keys)

    def met(self, keys: torch.Tensor) -> torch.Tensor:
        """(n, c): the `evidence` of each key."""
        if not len(self.keys):
            return torch.zeros(len(keys), self.evidence.shape[1])
        rows = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        return self.evidence[rows] * (self.keys[rows] == keys)[:, None]

    def _sum(self, part: str, cues: Cues) -> torch.Tensor:
        weighted = (cues[cue] * self.weights.get(f"{part}.{cue}", 0.0) for cue in cues)
        return sum(weighted, torch.zeros(()))


def with_bias(vectors: torch.Tensor) -> torch.Tensor:
    return pad(vectors, (0, 1), value=1.0)
