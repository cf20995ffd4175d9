"""Turns the label head's answers into a split, which needs only the encoder's vectors.

The head labels some hundreds of mentions, the split's *points*. Kernel ridge regression learns
its logits from them. So a saved pipeline holds no head, and a new head changes no saved answer.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch.nn.functional import normalize, pad

from ...model.memory import (
    MIN_MEMORY,
    NEIGHBOURS,
    Prototypes,
    join,
    of_type_model,
)
from ...model.mixture import Mixture, fit_mixture
from ...model.split import Split
from ...model.whitening import Whitening, fit_whitening
from .lesson import Lesson


class Space(NamedTuple):
    parts: tuple[float, float, float]
    """The weights of a mention's middle layer, last layer and sentence."""
    whitened: int
    """How many of the encoder's strongest directions are damped."""
    ridge: float


_TYPE_MODEL, _OTHER_ENCODER = Space((0.0, 1.0, 0.0), 0, 0.05), Space((1.0, 0.7, 0.7), 64, 0.01)
_REFERENCE_POINTS, _BLENDED_POINTS = 400, 300
# Probability added evenly to the answers, so that the regression need not fit very low logits.
_DOUBT = 0.001
# An example's own label gets this share of its probability, and the head's answer the rest.
_OWN_LABEL = 0.9
# The words beside a mention join the split if the head gives them at least this weight.
_NEIGHBOURS_MATTER = 4.0
# Without unlabelled mentions, a mention must score this share of what left-out examples score.
_REACH = 0.7
_SHARE_STEPS = 30


def fit_split(
    lesson: Lesson, fingerprint: str, by_type_model: bool, is_noise: bool = False
) -> Split:
    """`by_type_model` says whether the encoder is the type model that the head reads with.

    `is_noise` flattens the scores, for labels that held-out examples show to be unpredictable.
    """
    memory, examples = lesson.memory, lesson.examples
    has_memory = bool(memory.counts.sum() >= MIN_MEMORY)
    are_few = not (by_type_model or has_memory)
    stand_ins = _stand_ins(lesson) if by_type_model else examples.take([])
    stand_ins = lesson.names if are_few and lesson.names else stand_ins
    points, first = join([stand_ins, memory, examples]), len(stand_ins) + len(memory)

    verdict = lesson.ask(points)
    unlabelled, labelled = verdict.logits.softmax(dim=1).split([first, len(examples)])
    counts = torch.cat([stand_ins.counts * (not has_memory), memory.counts])
    wanted = torch.tensor([share or torch.nan for share in [*lesson.shares, None]])
    labelled = labelled.lerp(lesson.evidence.members.clamp(max=1), _OWN_LABEL)
    floor = torch.full(wanted.shape, _DOUBT / len(wanted))
    guesses = torch.cat([match_shares(unlabelled, counts, wanted), labelled])
    if is_noise:
        guesses[:, :-1] = guesses[:, :-1].lerp(guesses[:, :-1].mean(dim=1, keepdim=True), 0.7)
    logits = (guesses + floor).log()

    space = _TYPE_MODEL if by_type_model else _OTHER_ENCODER
    whitening = _whitening(points, space, verdict.neighbour_weight.item())
    if by_type_model:
        # Do not centre: the vectors may or may not have unit length, and would then differ.
        whitening.mean.zero_()
    elif are_few and not lesson.exhaustive:
        # Centre only partly. With few labels, the examples' mean is what distinguishes them from
        # the parent's other mentions.
        whitening.mean.mul_(len(lesson.children) / (len(lesson.children) + 8))
    places, importance = whitening(points.vectors), pad(examples.counts, (first, 0), value=1)
    bias = floor.log() if are_few else None
    mixture, left_out = fit_mixture(places @ places.T, logits, importance, space.ridge, bias)
    if lesson.exhaustive:
        mixture.bias[-1] = -torch.inf
    elif are_few:
        mixture = _with_bar(mixture, left_out[first:][lesson.targets < len(lesson.children)])
    record = {"exhaustive": lesson.exhaustive, "names": bool(lesson.names)}
    return Split(lesson.parent, lesson.children, fingerprint, record, whitening, places, mixture)


def _stand_ins(lesson: Lesson) -> Prototypes:
    """The type model's reference mentions that are near the labels or usual for the parent.

    The user's text may be unlike all of those, so blends of the examples are added, with noise.
    """
    evidence, reference = lesson.evidence, normalize(lesson.types.reference, dim=1)
    centres = evidence.members[:, :-1].T @ evidence.examples.vectors + 2 * evidence.names
    cosines = reference @ normalize(centres, dim=1).T
    nearness = (cosines - cosines.amax(dim=0)).amax(dim=1)
    nearness[::40] = nearness[evidence.usual_rows()[::2]] = torch.inf
    rows = nearness.topk(min(_REFERENCE_POINTS, len(reference))).indices.sort().values
    seeds = evidence.examples.vectors if len(evidence.examples) else evidence.names
    chooser = torch.Generator().manual_seed(0)
    blends = seeds[torch.randint(len(seeds), (_BLENDED_POINTS, 3), generator=chooser)].mean(dim=1)
    noise = normalize(torch.randn(blends.shape, generator=chooser), dim=1)
    vectors = torch.cat([reference[rows], blends + noise / 2])
    return of_type_model(torch.ones(len(vectors)), vectors)


def _whitening(points: Prototypes, space: Space, neighbour_weight: float) -> Whitening:
    beside = min(neighbour_weight / 10, 2) * (neighbour_weight >= _NEIGHBOURS_MATTER)
    whitening = fit_whitening(
        points.vectors,
        points.counts.sqrt(),
        (*normalize(torch.tensor(space.parts), dim=0).tolist(), beside),
        rank=space.whitened,
        least_kept=0.3,
    )
    # Stand-ins have no neighbours, and centring would give them some.
    whitening.mean[NEIGHBOURS] = 0
    return whitening


def _with_bar(mixture: Mixture, left_out: torch.Tensor) -> Mixture:
    """Set a fixed logit for "none of these", for a split with no point that shows it."""
    lowest, best_logits = mixture.bias[0], left_out[:, :-1].amax(dim=1)
    # Without examples the points are names, and a mention is never very like a name.
    usual = best_logits.median() if len(best_logits) > 1 else 0.95 * lowest
    return replace(mixture, bar=lowest + _REACH * (usual - lowest))


def match_shares(guesses: torch.Tensor, counts: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Scale the probabilities `guesses` (k, c) until they give the `wanted` (c,) shares.

    Each row stands for `counts` (k,) mentions. NaN leaves a share free.
    """
    if wanted.isnan().all():
        return guesses
    # Rough shares may add up to everything, and the free labels still need room.
    wanted = wanted / (wanted.nansum() + 0.02 * wanted.isnan().sum()).clamp(min=1)
    for _ in range(_SHARE_STEPS):
        found = (counts / counts.sum() @ guesses).clamp(min=1e-9)
        guesses = guesses * (wanted / found).nan_to_num(1.0)
        guesses = guesses / guesses.sum(dim=1, keepdim=True)
    return guesses
