"""From the names and examples of new labels to their scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch.nn.functional import normalize

from ..memory import same_mentions
from ..types import SCALE
from . import settings
from .lexicon import TermPrior
from .scorer import Likeness, TermScorer, habits_of, with_bias
from .spans import WIDEST, Terms

OTHER = -1
_FOLDS, _NEWTON_STEPS = 5, 8


@dataclass(frozen=True)
class Marks:
    """The user's n marked spans, and r other spans that overlap one of them."""

    terms: Terms
    targets: torch.Tensor
    """(n,): each one's label, or OTHER."""
    sampled: torch.Tensor
    """(n,): whether `suggest` picked it, before its label was known."""
    places: torch.Tensor
    """(n,): a checksum of its sentence and offsets. A bare name has a negative number instead."""
    rivals: Terms
    owners: torch.Tensor
    """(r,): the mark that each rival overlaps."""
    shifts: torch.Tensor
    """(r,): how many tokens after that mark it starts."""

    def take(self, kept: torch.Tensor) -> Self:
        """`kept` is a mask."""
        kept_rivals, rows = kept[self.owners], kept.cumsum(0) - 1
        marks = self.terms.take(kept), self.targets[kept], self.sampled[kept], self.places[kept]
        return type(self)(
            *marks,
            self.rivals.take(kept_rivals),
            rows[self.owners[kept_rivals]],
            self.shifts[kept_rivals],
        )

    def answers(self, count: int) -> torch.Tensor:
        """(n, count): what each adds to the log odds of each label, when it is met again."""
        has_label = self.targets[:, None] == torch.arange(count)
        return torch.where(has_label, settings.MARKED, settings.REJECTED)

    def recall(self, terms: Terms, count: int) -> torch.Tensor:
        """(len(terms), count): log odds from the marks with no key, matched by their vectors."""
        is_same = (same_mentions(terms.words, self.terms.words) & (self.terms.keys < 0)).float()
        return is_same @ self.answers(count) / is_same.sum(dim=1, keepdim=True).clamp(min=1)

    def then(self, later: Self) -> Self:
        """A later mark replaces an earlier one in the same place."""
        is_alike = same_mentions(self.terms.words, later.terms.words).any(dim=1)
        is_again = torch.where(self.places < 0, is_alike, torch.isin(self.places, later.places))
        kept = self.take(~is_again)
        return type(self)(
            Terms.join([kept.terms, later.terms]),
            torch.cat([kept.targets, later.targets]),
            torch.cat([kept.sampled, later.sampled]),
            torch.cat([kept.places, later.places]),
            Terms.join([kept.rivals, later.rivals]),
            torch.cat([kept.owners, later.owners + len(kept.terms)]),
            torch.cat([kept.shifts, later.shifts]),
        )


@dataclass(frozen=True)
class Lessons:
    """All that a fit of c labels learns from. It holds no text, and is saved for `--add`."""

    names: torch.Tensor
    """(c, width), or zeros if names are not in use."""
    own_keys: torch.Tensor
    marks: Marks
    centre: torch.Tensor

    def for_labels(self, columns: Sequence[int | None], count: int) -> Self:
        """Renumber for `count` labels. `columns` has each label's new column, or None to drop."""
        kept = [old for old, new in enumerate(columns) if new is not None]
        moved = torch.tensor([OTHER if new is None else new for new in (*columns, None)])
        label_names, label_keys = (
            self.names.new_zeros(count, self.names.shape[1]),
            torch.full((count, 4), -1),
        )
        label_names[moved[kept]], label_keys[moved[kept]] = self.names[kept], self.own_keys[kept]
        marks = self.marks.take(torch.isin(self.marks.targets, torch.tensor([*kept, OTHER])))
        marks = replace(marks, targets=moved[marks.targets])
        return type(self)(label_names, label_keys, marks, self.centre)

    def then(self, later: Self) -> Self:
        """Merge with `later`, which has the same labels. Where it has a label's name, that wins."""
        is_named = later.names.any(dim=1, keepdim=True)
        return type(self)(
            torch.where(is_named, later.names, self.names),
            torch.where(is_named, later.own_keys, self.own_keys),
            self.marks.then(later.marks),
            later.centre,
        )


def fit_scorer(lessons: Lessons, prior: TermPrior) -> tuple[TermScorer, torch.Tensor]:
    """The scorer, and for each mark whether a fit without it gives exactly that span its label."""
    marks, count = lessons.marks, len(lessons.names)
    truth = (marks.targets[:, None] == torch.arange(count)).float()
    log_odds, is_right = torch.zeros_like(truth), torch.zeros(len(truth), dtype=torch.bool)
    folds = marks.places.argsort(stable=True)
    folds = folds[marks.targets[folds].argsort(stable=True)].argsort() % _FOLDS
    for fold in folds.unique():
        scorer = first_scorer(replace(lessons, marks=marks.take(folds != fold)), prior)
        log_odds[folds == fold], is_right[folds == fold] = _try_on(
            marks.take(folds == fold), scorer
        )
    # Examples that the user picked are all right answers, and would only raise every score.
    asked = marks.sampled | (marks.targets == OTHER)
    lifts = torch.tensor([_lift(log_odds[marks.targets == label, label]) for label in range(count)])
    corrections = _corrections(marks.terms.vectors[asked], log_odds[asked] + lifts, truth[asked])
    corrections[-1] += lifts
    return replace(first_scorer(lessons, prior), corrections=corrections), is_right


def first_scorer(lessons: Lessons, prior: TermPrior) -> TermScorer:
    """The scorer from the labels' names and examples, with all its `corrections` at zero."""
    marks, (count, width) = lessons.marks, lessons.names.shape
    members = (marks.targets == torch.arange(count)[:, None]).float()
    weights = settings.weights_for(members.sum(dim=1))
    keys, marked = marks.terms.keys.unique(return_inverse=True)
    evidence = torch.zeros(len(keys), count).scatter_reduce(
        0, marked[:, None].expand(-1, count), marks.answers(count), "mean", include_self=False
    )
    likeness = _likeness(lessons, members, prior)
    return TermScorer(likeness, weights, torch.zeros(width + 1, count), keys, evidence)


def _likeness(lessons: Lessons, members: torch.Tensor, prior: TermPrior) -> Likeness:
    """`members` (c, n) says which marks each label has. Means include one extra vector of zeros."""
    terms, sizes = lessons.marks.terms, members.sum(dim=1, keepdim=True)
    shares = members / (sizes + 1)
    mean, baseline = shares @ terms.vectors, shares @ terms.baselines
    pull = settings.EXAMPLES_PULL * SCALE * mean + settings.NAME_PULL * lessons.names
    chances = (pull @ prior.types.T + settings.FREQUENCY_PULL * prior.log_shares).softmax(dim=1)
    kind = normalize(chances @ prior.types, dim=1)
    return Likeness(
        torch.stack([lessons.names, kind, normalize(mean, dim=1) * sizes / (sizes + 1)]),
        shares @ normalize(terms.words - lessons.centre, dim=1),
        lessons.centre,
        (mean * kind).sum(dim=1) - baseline,
        (members @ habits_of(terms) + 0.5) / (sizes + 1),
        lessons.own_keys,
    )


def _try_on(marks: Marks, scorer: TermScorer) -> tuple[torch.Tensor, torch.Tensor]:
    """The marks' log odds, and whether each passes the bar and beats its rivals."""
    starts = (torch.arange(len(marks.terms)) * 4 + 1) * WIDEST
    both = Terms.join([marks.terms, marks.rivals])
    odds = scorer(both, torch.cat([starts, starts[marks.owners] + marks.shifts]))
    mark_odds, rival_odds = odds.split([len(marks.terms), len(marks.rivals)])
    best, labels = mark_odds.max(dim=1)
    beaten = best.scatter_reduce(0, marks.owners, rival_odds.amax(dim=1), "amax") > best
    passes = best.sigmoid() >= scorer.weights["bar"][labels]
    return mark_odds, (labels == marks.targets) & passes & ~beaten


def _lift(held_out: torch.Tensor) -> float:
    """What a label's log odds gain if even its two best examples fare badly when held out."""
    if len(held_out) <= 2:
        return 0.0
    return max(settings.HELD_OUT_ODDS - held_out.topk(2).values.mean().item(), 0) / 2


def _corrections(vectors: torch.Tensor, odds: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """(width + 1, c): a logistic regression for each label, on top of the log `odds`."""
    inputs = with_bias(vectors)
    penalty = torch.tensor([1.0] * vectors.shape[1] + [settings.CORRECTION_BIAS**-2])
    weights = torch.zeros(len(penalty), truth.shape[1])
    for label_weights, base_odds, wanted in zip(weights.T, odds.T, truth.T, strict=True):
        for _ in range(_NEWTON_STEPS if len(inputs) else 0):
            predicted = (base_odds + inputs @ label_weights).sigmoid()
            # A floor under the curvature keeps a step from overshooting.
            curvature = (
                inputs.T * (predicted * (1 - predicted)).clamp(min=0.1)
            ) @ inputs + penalty.diag()
            label_weights -= torch.linalg.solve(
                curvature, inputs.T @ (predicted - wanted) + penalty * label_weights
            )
    return weights
