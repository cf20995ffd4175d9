"""Guesses the label of each unlabelled mention, from the label names and the examples.

A label's *exemplars* are the mentions that stand for it, as weights (points, c + 1): its examples,
and to a small part the unlabelled mentions that it probably has. The last column is for examples
of "none of these".
"""

import torch
from torch.nn.functional import normalize, pad

from ...model.memory import IN_CONTEXT, NEIGHBOURS, Prototypes
from ...model.types import SCALE
from .evidence import Evidence
from .naming import fit_names, trust_names
from .settings import FastSettings

_TINY = 1e-12
# Added to each label's share of the text, so that a label which seems absent keeps a chance.
_SHARE_FLOOR = 0.05


class Labeller:
    """The `points` end with the memory, then the examples. `cosines` are the encoder's."""

    def __init__(
        self, evidence: Evidence, points: Prototypes, cosines: torch.Tensor, settings: FastSettings
    ) -> None:
        self._evidence, self._settings = evidence, settings
        self._unlabelled = len(points) - len(evidence.examples)
        before = self._unlabelled - len(evidence.memory)
        self._in_text = pad(evidence.memory.counts, (before, len(evidence.examples)))[:, None]
        self._fits = torch.zeros(len(points), len(evidence.shares) + 1)
        if evidence.names:
            self._names = evidence.names.readings[:, IN_CONTEXT]
            self._fits = pad(fit_names(points.readings, self._names, evidence.types), (0, 1))
        self.similarity = cosines
        if evidence.types:
            self._mentions = normalize(points.readings[:, IN_CONTEXT], dim=1)
            self._types = evidence.types.logits(self._mentions).softmax(dim=1)
            self._baseline = evidence.types.baseline(self._mentions)
            self.similarity = (cosines + self._mentions @ self._mentions.T) / 2
        self._closeness = (settings.example_focus * (self.similarity - 1)).exp()

    def logits(self, used: torch.Tensor) -> torch.Tensor:
        """(points, c + 1), from the examples that are `used` (examples,)."""
        evidence, settings = self._evidence, self._settings
        members = evidence.members * used[:, None]
        is_bare = ~evidence.examples.vectors[:, NEIGHBOURS].any(dim=1, keepdim=True)
        bare = (members * is_bare).sum(dim=0)
        members = members * torch.where(is_bare, 1 / (1 + bare / settings.bare_as_examples), 1)
        members = exemplars = pad(members, (0, 0, self._unlabelled, 0))
        trust = torch.zeros(exemplars.shape[1])
        if evidence.names:
            trust[:-1] = trust_names(self._fits, exemplars, settings.name_agreement)[:-1]
            best_fitting = (2 * SCALE * self._fits[: self._unlabelled, :-1]).softmax(dim=0)
            best_fitting = pad(best_fitting, (0, 1, 0, len(used)))
            exemplars = exemplars + settings.name_as_examples * trust * best_fitting
        logits = self._score(exemplars, members, trust)
        logits = logits + settings.bare_count_weight * (bare / 5).log1p()
        if not evidence.has_memory:
            return logits
        shares = (logits.softmax(dim=1) * self._in_text).sum(dim=0)[:-1]
        relative = len(shares) * (shares / shares.sum().clamp(min=_TINY) + _SHARE_FLOOR)
        covered = shares.sum() / self._in_text.sum()
        shift = (
            settings.text_share_weight * relative.log()
            + settings.text_cover_weight * (2 * covered + _SHARE_FLOOR).log()
        )
        return logits + pad(shift, (0, 1))

    def _score(
        self, exemplars: torch.Tensor, members: torch.Tensor, trust: torch.Tensor
    ) -> torch.Tensor:
        settings, types = self._settings, self._evidence.types
        known = exemplars.any(dim=0)
        # An example is compared with the other exemplars only, as a new mention would be.
        own = members.clamp(max=1) * (exemplars.sum(dim=0) > 1.1)
        closeness = (self._closeness @ exemplars - own).clamp(min=1e-7)
        closeness = (closeness / (exemplars.sum(dim=0) - own).clamp(min=1e-7)).log()
        closeness = closeness / settings.example_focus
        exemplars = exemplars / exemplars.sum(dim=0).clamp(min=_TINY)
        logits, fits = settings.example_weight * (closeness + 1), self._fits * trust
        none = settings.none_logit + torch.zeros(len(logits))
        if types:
            # Where a label's name says little, the types of its exemplars name it instead.
            own_types = exemplars.T @ self._types
            implied = normalize(own_types @ types.vectors, dim=1)
            fits = fits + (1 - trust) * (self._mentions @ implied.T - self._baseline)
            if self._evidence.names:
                implied = implied.lerp(pad(self._names, (0, 0, 0, 1)), trust[:, None])
            logits = logits + settings.frequency_weight * types.nearest(implied) @ types.log_shares
            unclaimed = (-SCALE * own_types[:-1].amax(dim=0)).exp()
            none = none + settings.rival_weight * (self._types @ unclaimed + 1e-4).log()
        usual = (fits * exemplars).sum(dim=0)
        best = fits[: self._unlabelled].topk(min(5, self._unlabelled), dim=0)[0].sum(dim=0) / 5
        fits = fits - settings.breadth * usual - settings.ceiling * best
        logits = (logits + settings.name_weight * fits).masked_fill(~known, -1e4)
        none = none.logaddexp(logits[:, -1])
        # Where a label's own examples would barely beat "none of these", it gives way.
        short = (settings.margin - (logits - none[:, None])) * members * (own > 0)
        lift = (short.sum(dim=0) / (members.sum(dim=0) + 1))[:-1].clamp(min=0)
        labels = logits[:, :-1]
        none = none + labels.logsumexp(dim=1) - (labels + lift).logsumexp(dim=1)
        return torch.cat([labels, none[:, None] - 1e5 * self._evidence.exhaustive], dim=1)
