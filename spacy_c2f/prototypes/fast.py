"""The fast method: fits one split, with the encoder frozen."""

from dataclasses import asdict, dataclass, replace

import torch

from .evidence import Evidence
from .memory import condense, join
from .settings import FastSettings
from .split import Split
from .with_memory import MemoryFitter
from .without_memory import ExampleFitter

# The fit is cubic in its points, so more examples than this are clustered first.
_MAX_EXAMPLES = 1500
_FOLDS = 5
_SETTINGS = FastSettings()


@dataclass(frozen=True)
class SplitFit:
    """A split, and figures for each of its children."""

    split: Split
    examples: dict[str, int]
    right_when_left_out: dict[str, int]
    shares: dict[str, float]


def fit_split(
    parent: str,
    children: tuple[str, ...],
    evidence: Evidence,
    fingerprint: str,
    settings: FastSettings = _SETTINGS,
) -> SplitFit:
    if len(evidence.examples) > _MAX_EXAMPLES:
        evidence = _condensed(evidence)
    fitter = (MemoryFitter if evidence.has_memory else ExampleFitter)(evidence, settings)
    record = asdict(settings) | {"exhaustive": evidence.exhaustive, "names": bool(evidence.names)}

    def fit(used: torch.Tensor) -> Split:
        return Split(parent, children, fingerprint, record, fitter.whitening, *fitter.fit(used))

    def by_child(values: torch.Tensor) -> dict:
        return dict(zip(children, values[:-1].tolist(), strict=True))

    examples, targets = evidence.examples, evidence.targets
    split = fit(torch.ones(len(examples), dtype=torch.bool))
    right = torch.zeros(len(examples))
    # Dealt in turn, so that a label with five examples loses one in each fold.
    folds = targets.argsort(stable=True).argsort() % _FOLDS
    for fold in folds.unique():
        held = folds == fold
        right[held] = (fit(~held)(examples.vectors[held]).argmax(dim=1) == targets[held]).float()
    seen = evidence.memory if evidence.has_memory else join([evidence.memory, examples])
    given = seen.counts @ torch.eye(len(children) + 1)[split(seen.vectors).argmax(dim=1)]
    return SplitFit(
        split,
        examples=by_child(evidence.members.sum(dim=0).int()),
        right_when_left_out=by_child((right @ evidence.members).int()),
        shares=by_child(given / given.sum().clamp(min=1)),
    )


def _condensed(evidence: Evidence) -> Evidence:
    """Sampled examples are kept apart from the others of their label."""
    sampled = 0 if evidence.sampled is None else evidence.sampled
    labels = [str(kind) for kind in (2 * evidence.targets + sampled).tolist()]
    groups = condense(evidence.examples, labels, max(_MAX_EXAMPLES // len(set(labels)), 1), seed=0)
    kinds = torch.tensor([int(label) for label, own in groups.items() for _ in range(len(own))])
    examples = join(list(groups.values()))
    return replace(evidence, examples=examples, targets=kinds // 2, sampled=kinds % 2 == 1)
