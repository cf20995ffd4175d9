"""The fast method: fits one split, with the encoder frozen.

The examples and a few hundred unlabelled mentions are the split's *points*. `Labeller` guesses the
label of each, and kernel ridge regression learns those labels from the encoder's vectors alone.
"""

from dataclasses import asdict, dataclass, replace

import torch
from torch.nn.functional import normalize

from ...model.memory import condense, join
from ...model.mixture import Mixture, fit_mixture
from ...model.split import Split
from .correction import correct_assignment
from .evidence import Evidence
from .frequencies import match_shares
from .labelling import Labeller
from .points import gather_points
from .roles import Blend, apply_blend, choose_blend
from .settings import FastSettings, settings_for

# The fit is cubic in its points, so more examples than this are clustered first.
_MAX_EXAMPLES = 1500
_FOLDS = 5
# Without unlabelled mentions, a mention must score this share of what held-out examples score.
_REACH = 0.7


@dataclass(frozen=True)
class SplitFit:
    """A split, and figures for each of its children."""

    split: Split
    examples: dict[str, int]
    right_when_left_out: dict[str, int]
    shares: dict[str, float]


def fit_split(
    parent: str, children: tuple[str, ...], evidence: Evidence, fingerprint: str
) -> SplitFit:
    settings = settings_for(evidence)
    if len(evidence.examples) > _MAX_EXAMPLES:
        evidence = _condensed(evidence)
    fitter, examples = Fitter(evidence, settings), evidence.examples
    mixture, held_out = fitter.fit()
    record = asdict(settings) | {"exhaustive": evidence.exhaustive, "names": bool(evidence.names)}
    split = Split(parent, children, fingerprint, record, fitter.whitening, fitter.places, mixture)

    def by_child(values: torch.Tensor) -> dict:
        return dict(zip(children, values[:-1].tolist(), strict=True))

    right = (held_out.argmax(dim=1) == evidence.targets).float()
    seen = evidence.memory if evidence.has_memory else join([evidence.memory, examples])
    given = seen.counts @ torch.eye(len(children) + 1)[split(seen.vectors).argmax(dim=1)]
    return SplitFit(
        split,
        examples=by_child(evidence.members.sum(dim=0).int()),
        right_when_left_out=by_child((right @ evidence.members).int()),
        shares=by_child(given / given.sum().clamp(min=1)),
    )


class Fitter:
    """Holds what does not change when some examples are left out."""

    def __init__(self, evidence: Evidence, settings: FastSettings) -> None:
        self._evidence, self._settings = evidence, settings
        self._points = points = gather_points(evidence, settings)
        self._first = len(points.mentions) - len(evidence.examples)
        self.whitening, self.places = points.space(neighbours=0)
        self._cosines = self.places @ self.places.T
        self._labeller = Labeller(evidence, points.mentions, self._cosines, settings)
        self._neighbours = points.neighbours()
        # Dealt in turn, so that a label with five examples loses one in each fold.
        folds = evidence.targets.argsort(stable=True).argsort() % _FOLDS
        self._folds = [folds == fold for fold in folds.unique()]
        self._blend = self._choose_blend()
        if self._blend.neighbours:
            self.whitening, self.places = points.space(self._blend.neighbours / 10)
            self._cosines = self.places @ self.places.T

    def fit(self) -> tuple[Mixture, torch.Tensor]:
        """The mixture, and for each example the probabilities from a fit without it."""
        evidence = self._evidence
        held_out = torch.zeros_like(evidence.members)
        for held in self._folds:
            own = self.mixture(~held)
            held_out[held] = own.logits(self._cosines[self._first :][held][:, self._rows(~held)])
        mixture = self.mixture(torch.ones(len(evidence.examples), dtype=torch.bool))
        if self._points.are_few and not evidence.exhaustive:
            mixture = replace(mixture, bar=self._bar(mixture, held_out))
        none = held_out[:, -1:].logaddexp(mixture.bar)
        return mixture, torch.cat([held_out[:, :-1], none], dim=1).softmax(dim=1)

    def _choose_blend(self) -> Blend:
        """Only an example whose label has others can show what tells the labels apart."""
        evidence = self._evidence
        targets, labels = evidence.targets, len(evidence.shares)
        telling = (targets < labels) & (targets.bincount()[targets] > 1)
        if labels < 2 or not telling.any():
            return Blend()
        by_type, by_neighbours = torch.zeros(2, len(targets), labels)
        for held in self._folds:
            by_type[held] = self._labeller.logits(~held)[self._first :][held, :-1]
            by_neighbours[held] = self._by_neighbours(~held)[self._first :][held]
        return choose_blend(by_type[telling], by_neighbours[telling], targets[telling])

    def _by_neighbours(self, used: torch.Tensor) -> torch.Tensor:
        members = self._evidence.members[:, :-1] * used[:, None]
        return self._neighbours @ normalize(members.T @ self._neighbours[self._first :], dim=1).T

    def _guesses(self, used: torch.Tensor) -> torch.Tensor:
        """Probabilities (points, c + 1), from the examples that are `used` (examples,)."""
        return apply_blend(self._blend, self._labeller.logits(used), self._by_neighbours(used))

    def mixture(self, used: torch.Tensor) -> Mixture:
        evidence, first, settings = self._evidence, self._first, self._settings
        guesses, members = self._guesses(used), evidence.members
        unlabelled = guesses[:first]
        if evidence.sampled is not None and (sampled := used & evidence.sampled).any():
            errors = members.clamp(max=1) - self._guesses(used & ~sampled)[first:]
            alike = self._labeller.similarity[self._rows(sampled)][:, first:][:, sampled]
            counts = evidence.examples.counts[sampled]
            unlabelled = correct_assignment(unlabelled, errors[sampled], counts, alike)
        wanted = torch.tensor([share or torch.nan for share in [*evidence.shares, None]])
        unlabelled = match_shares(unlabelled, self._points.counts, wanted)
        labelled = guesses[first:].lerp(members.clamp(max=1), self._blend.sureness)[used]
        floor = torch.ones(members.shape[1]) * settings.doubt / members.shape[1]
        logits = settings.sharpness * (torch.cat([unlabelled, labelled]) + floor).log()
        rows = self._rows(used)
        importance = torch.cat([torch.ones(first), evidence.examples.counts[used]])
        bias = settings.sharpness * floor.log() if self._points.are_few else None
        cosines = self._cosines[rows][:, rows]
        mixture = fit_mixture(cosines, logits, importance, settings.ridge, bias)
        if evidence.exhaustive:
            mixture.bias[-1] = -torch.inf
        return mixture

    def _bar(self, mixture: Mixture, held_out: torch.Tensor) -> torch.Tensor:
        """The logit of "none of these", for a split whose points all have a label."""
        targets, lowest = self._evidence.targets, mixture.bias[0]
        own = held_out[:, :-1].amax(dim=1)[targets < len(self._evidence.shares)]
        # Without examples the points are names, and a mention is never very like a name.
        usual = own.median() if len(own) > 1 else 0.95 * lowest
        return lowest + _REACH * (usual - lowest)

    def _rows(self, used: torch.Tensor) -> torch.Tensor:
        """All the unlabelled points, and the examples that are `used`."""
        return torch.cat([torch.ones(self._first, dtype=torch.bool), used])


def _condensed(evidence: Evidence) -> Evidence:
    """Sampled examples are kept apart from the others of their label."""
    sampled = 0 if evidence.sampled is None else evidence.sampled
    labels = [str(kind) for kind in (2 * evidence.targets + sampled).tolist()]
    groups = condense(evidence.examples, labels, max(_MAX_EXAMPLES // len(set(labels)), 1), seed=0)
    kinds = torch.tensor([int(label) for label, own in groups.items() for _ in range(len(own))])
    examples = join(list(groups.values()))
    return replace(evidence, examples=examples, targets=kinds // 2, sampled=kinds % 2 == 1)
