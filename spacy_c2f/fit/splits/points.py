"""The mentions that a split is made of, and the space in which it compares them."""

from dataclasses import dataclass, replace

import torch
from torch.nn.functional import normalize, pad

from ...model.memory import IN_CONTEXT, LAST, NEIGHBOURS, Prototypes, join, single_mentions
from ...model.whitening import Whitening, fit_whitening
from .evidence import Evidence
from .settings import FastSettings

_REFERENCE_POINTS = 400


@dataclass(frozen=True)
class Points:
    mentions: Prototypes
    """Stand-ins for unlabelled text, then the memory, then the examples."""
    counts: torch.Tensor
    """For each point before the examples, how many mentions of the parent it stands for."""
    are_few: bool
    """Whether they are too few to show what else the parent holds."""
    whitening: Whitening

    def space(self, neighbours: float) -> tuple[Whitening, torch.Tensor]:
        """With that weight on the words beside a mention: the whitening, and the points in it."""
        weights = self.whitening.weights.clone()
        weights[NEIGHBOURS] = neighbours
        whitening = replace(self.whitening, weights=normalize(weights, dim=0))
        return whitening, whitening(self.mentions.vectors)

    def neighbours(self) -> torch.Tensor:
        """Unit vectors (points, width) of the words beside each, or zeros."""
        weights = torch.eye(NEIGHBOURS + 1)[NEIGHBOURS]
        return replace(self.whitening, weights=weights)(self.mentions.vectors)


def gather_points(evidence: Evidence, settings: FastSettings) -> Points:
    """A type model's reference mentions stand in for text. For another encoder, the names do."""
    memory, examples = evidence.memory, evidence.examples
    stand_ins = examples.take([])
    are_few = not (evidence.encoder_knows_types or evidence.has_memory)
    if evidence.encoder_knows_types:
        stand_ins = _reference_mentions(evidence)
    elif evidence.names and are_few:
        stand_ins = evidence.names
    mentions = join([stand_ins, memory, examples])
    counts = torch.cat([stand_ins.counts * (not evidence.has_memory), memory.counts])
    whitening = fit_whitening(
        mentions.vectors,
        mentions.counts.sqrt(),
        (*settings.parts, 0.0),
        rank=settings.whitened,
        least_kept=0.3,
    )
    # Stand-ins have no neighbours, and centring would give them some.
    whitening.mean[NEIGHBOURS] = 0
    if are_few and not evidence.exhaustive:
        # What a few labels' examples share is what sets them apart from the rest of their parent.
        labels = len(evidence.shares)
        whitening = replace(whitening, mean=whitening.mean * labels / (labels + 8))
    return Points(mentions, counts, are_few, whitening)


def _reference_mentions(evidence: Evidence) -> Prototypes:
    """Those nearest to the labels, where the decisions are close, and a few of every other kind."""
    assert evidence.types
    reference = evidence.types.reference
    centres = evidence.members.T @ normalize(evidence.examples.readings[:, IN_CONTEXT], dim=1)
    if evidence.names:
        centres[:-1] += 3 * evidence.names.readings[:, IN_CONTEXT]
    cosines = normalize(reference, dim=1) @ normalize(centres[:-1], dim=1).T
    nearness = (cosines - cosines.amax(dim=0)).amax(dim=1)
    nearness[:: 8 * len(reference) // _REFERENCE_POINTS + 1] = torch.inf
    chosen = reference[nearness.topk(min(_REFERENCE_POINTS, len(reference))).indices.sort().values]
    vectors = pad(chosen[:, None], (0, 0, LAST, NEIGHBOURS - LAST))
    return single_mentions(vectors, pad(normalize(chosen, dim=1)[:, None], (0, 0, 1, 1)))
