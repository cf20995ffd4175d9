"""Finds the parents of each fine label: from the label file, its prefix or its examples."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ..data.hierarchy import LabelTree
from ..data.scheme import LabelScheme
from ..data.wording import suggest
from ..errors import C2FError, option

# A second parent needs this many examples and this share, so one wrong prediction adds none.
_MIN_VOTES, _MIN_VOTE_SHARE = 2, 0.3
# A guessed parent needs this many votes to be exhaustive, or every DATE could get one fine label.
_COVERING_VOTES = 3


@dataclass(frozen=True)
class Lineage:
    """A label's parents, the main one first, and how they were found."""

    parents: tuple[str, ...]
    found_by: str


@dataclass(frozen=True)
class KnownLabels:
    """A pipeline's labels: the upstream ones, and the children of its splits by parent."""

    coarse: Collection[str]
    splits: LabelTree = field(default_factory=LabelTree)

    @property
    def all(self) -> set[str]:
        return {*self.coarse, *self.splits.parents}


def find_lineages(
    marked: Collection[str],
    scheme: LabelScheme,
    parent: str | None,
    known: KnownLabels,
    votes: Callable[[str], Counter[str]],
    orphans_allowed: bool = False,
    settled: Mapping[str, Lineage | None] | None = None,
) -> dict[str, Lineage]:
    """The lineage of every fine label among the `marked` ones and the scheme's.

    A parent's own label is no fine label. `votes` counts what the pipeline says of a label's
    examples. It runs the pipeline, so it comes last. An orphan is a label with no parent. For the
    `settled` labels only the label file overrules the lineage, or the votes if that is None.
    """
    scheme.check_spellings(marked, known.all)
    labels = sorted({*marked, *scheme.labels})
    declared = {label: spec.parents for label, spec in scheme.labels.items()}
    named = {p for parents in declared.values() for p in parents or ()} | {parent}
    lineages, ballots = {}, {}
    for label in labels:
        parents = declared.get(label)
        if parents is not None:
            _check_declared(label, parents, known, orphans_allowed)
            lineages[label] = Lineage(parents, "label file")
        elif settled and label in settled:
            if lineage := settled[label]:
                lineages[label] = lineage
            else:
                ballots[label] = votes(label)
        elif label in known.coarse or label == parent or label in named & known.all:
            continue
        elif parent is not None:
            lineages[label] = Lineage((parent,), "--parent")
        elif prefix := _longest_prefix(label, known.coarse):
            lineages[label] = Lineage((prefix,), "prefix")
        else:
            ballots[label] = votes(label)
    orphans = [label for label, counted in ballots.items() if not counted]
    if orphans and not orphans_allowed:
        raise C2FError(
            f"Cannot find a parent for {', '.join(orphans)}: the pipeline marks none of their "
            f"examples as an entity. Name it with {option('parent')}, or with `parents` in the "
            "label file, or add examples that the pipeline finds. If it lies outside every coarse "
            f"label, give it `parents: []` there. The pipeline's labels: {_listed(known.all)}."
        )
    pooled = sum(ballots.values(), Counter[str]())
    for label, counted in ballots.items():
        lineages[label] = Lineage(_elect(counted, pooled) if counted else (), "examples")
    _check_parents_exist(lineages, scheme, known)
    # A correction may leave an earlier fit with no label.
    if not lineages and settled is None:
        listed = ", ".join(sorted(set(marked)))
        raise C2FError(
            "There is no fine label to learn: "
            + (f"the pipeline already has {listed}. " if listed else "no entity is marked. ")
            + "Mark examples with the new labels, or list those in the label file."
        )
    return dict(sorted(lineages.items()))


def tree_of(lineages: Mapping[str, Lineage]) -> LabelTree:
    return LabelTree.from_parents({label: found.parents for label, found in lineages.items()})


def is_covered(
    parent: str,
    lineages: Mapping[str, Lineage],
    marks: Counter[str],
    votes: Callable[[str], Counter[str]],
) -> bool:
    """Whether --exhaustive applies: the user named `parent`, or the examples clearly show it."""
    guessed = [label for label, found in lineages.items() if found.found_by == "examples"]
    if any(parent in lineages[label].parents for label in lineages.keys() - guessed):
        return True
    is_common = sum(votes(label)[parent] for label in guessed) >= _COVERING_VOTES
    return any(
        is_common or 2 * votes(label)[parent] > marks[label]
        for label in guessed
        if lineages[label].parents[0] == parent
    )


def _check_declared(
    label: str, parents: tuple[str, ...], known: KnownLabels, orphans_allowed: bool
) -> None:
    if not parents and not orphans_allowed:
        raise C2FError(
            f"The label {label} has `parents: []`, which c2f_refine alone cannot learn. Use "
            "`python -m spacy_c2f refine`, which adds c2f_miner, or give it one of these as its "
            f"parent: {_listed(known.all)}."
        )
    if label in known.coarse:
        role = f"a child of {parents[0]}" if parents else "a new label"
        raise C2FError(
            f"The pipeline already has the label {label}, so it cannot be {role}. "
            "Give the fine label another name."
        )


def _longest_prefix(label: str, coarse: Collection[str]) -> str | None:
    return max(
        (prefix for prefix in coarse if label.startswith(f"{prefix}-")), key=len, default=None
    )


def _elect(votes: Counter[str], pooled: Counter[str]) -> tuple[str, ...]:
    """A tie goes to the parent that the other labels favour, so that fewer parents are split."""
    main, *others = sorted(votes, key=lambda parent: (-votes[parent], -pooled[parent], parent))
    least = max(_MIN_VOTES, _MIN_VOTE_SHARE * votes.total())
    return (main, *(parent for parent in others if votes[parent] >= least))


def _check_parents_exist(
    lineages: Mapping[str, Lineage], scheme: LabelScheme, known: KnownLabels
) -> None:
    possible = known.all | set(lineages)
    for label, lineage in lineages.items():
        for given in lineage.parents:
            if given not in possible:
                raise C2FError(
                    f"The parent {given} of {label} is not a label of the pipeline."
                    f"{suggest(given, known.all)} Use one of: {_listed(known.all)}."
                )
    split = set(tree_of(lineages).children)
    for given in scheme.exhaustive:
        if given not in split | set(known.splits.children):
            raise C2FError(
                f"The label file lists {given} under `exhaustive`, but no label has it as a parent."
                f"{suggest(given, split)} Use one of: {_listed(split)}."
            )


def _listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)) or "none seen so far"
