"""Whose errors they are: the upstream components', or those of the fine labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

import yaml

from ...data.hierarchy import LabelTree
from .recognition import Match, by_prefix

# Suggest another parent only if it holds at least this many, and this share, of a label's entities.
_MIN_STRAYS, _MIN_STRAY_SHARE = 3, 0.1


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    macro_f1: float


@dataclass(frozen=True)
class GivenUpstream:
    """Scores on the entities whose span and coarse label are right, if that label is split."""

    entities: int
    pipeline: Accuracy
    commonest_label: Accuracy
    """The score for always giving the label that is marked most often under each coarse label."""


@dataclass(frozen=True)
class MissingParent:
    """Of the `total` marks of `label`, `entities` get `parent` as their coarse label."""

    label: str
    parent: str
    entities: int
    total: int
    line: str
    """The line of the label file that would recover them."""


@dataclass(frozen=True)
class ErrorSources:
    """Each marked entity counts once, under the first thing that went wrong."""

    missed_upstream: int
    wrong_span: int
    wrong_coarse_label: int
    wrong_fine_label: int
    right: int
    left_out: dict[str, int]
    """By label, the marks that lie under none of the upstream labels."""
    where_upstream_right: GivenUpstream | None
    missing_parents: list[MissingParent]


def find_error_sources(
    matches: Sequence[Match], tree: LabelTree, upstream: Collection[str]
) -> ErrorSources:
    roots = {
        label: {by_prefix(root, upstream) for root in tree.roots(label)} - {None}
        for label in {match.mark.label for match in matches}
    }
    left_out, strays = Counter[str](), Counter[tuple[str, str]]()
    missed = wrong_span = wrong_fine = right = 0
    answers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for (*_, label), found, is_exact in matches:
        if not roots[label]:
            left_out[label] += 1
        elif found is None:
            missed += 1
        elif not is_exact:
            wrong_span += 1
        elif root := next((r for r in tree.roots(found.coarse) if r in roots[label]), None):
            right += found.finest == label
            wrong_fine += found.finest != label
            if root in tree.children:
                answers[root].append((label, found.finest))
        elif found.finest == label:
            right += 1
        else:
            strays[label, found.coarse] += 1
    return ErrorSources(
        missed_upstream=missed,
        wrong_span=wrong_span,
        wrong_coarse_label=strays.total(),
        wrong_fine_label=wrong_fine,
        right=right,
        left_out=dict(sorted(left_out.items())),
        where_upstream_right=_given_upstream(answers.values()) if answers else None,
        missing_parents=_missing_parents(strays, Counter(m.mark.label for m in matches), tree),
    )


def _given_upstream(by_parent: Collection[list[tuple[str, str]]]) -> GivenUpstream:
    pairs, guesses = [], []
    for parent_pairs in by_parent:
        marked = Counter(sorted(label for label, _ in parent_pairs))
        ((commonest, _),) = marked.most_common(1)
        pairs += parent_pairs
        guesses += [(label, commonest) for label in marked.elements()]
    return GivenUpstream(len(pairs), _accuracy(pairs), _accuracy(guesses))


def _accuracy(pairs: Sequence[tuple[str, str]]) -> Accuracy:
    """Each pair is a marked label and the given one."""
    marked, given = (Counter(side) for side in zip(*pairs, strict=True))
    right = Counter(label for label, answer in pairs if label == answer)
    f1 = (2 * right[label] / (marked[label] + given[label]) for label in marked)
    return Accuracy(right.total() / len(pairs), fmean(f1))


def _missing_parents(
    strays: Counter[tuple[str, str]], totals: Counter[str], tree: LabelTree
) -> list[MissingParent]:
    """The largest first. A label's line has all the parents that it lacks."""
    common = [
        (label, parent, size)
        for (label, parent), size in sorted(strays.items(), key=lambda item: (-item[1], item[0]))
        if label in tree.parents and parent not in tree.parents
        if size >= max(_MIN_STRAYS, _MIN_STRAY_SHARE * totals[label])
    ]
    found = []
    for label, parent, size in common:
        parents = [*tree.parents[label], *(other for marked, other, _ in common if marked == label)]
        entry = {label: {"parents": parents}}
        line = yaml.safe_dump(entry, default_flow_style=True, allow_unicode=True, width=10_000)
        found.append(MissingParent(label, parent, size, totals[label], line.strip()[1:-1]))
    return found
