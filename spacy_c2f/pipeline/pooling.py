"""One answer for all the mentions of an entity in a Doc."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import torch
from spacy.tokens import Doc, Span

from ..data.hierarchy import LabelTree
from ..data.name_forms import name_key
from .same_entity import group_mentions

Group = dict[int, float]
"""The rows of one entity's mentions, each with its weight."""


class Verdict(NamedTuple):
    odds: list[float]
    """For each child of a split, then "none of these"."""
    mentions: int = 1
    settled_by: int | None = None
    """The row whose column was given, if that decided."""


def pool(probabilities: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """An entity's probabilities, from its mentions' (n, labels) and their weights (n,)."""
    return weights @ probabilities / weights.sum()


def find_groups(mentions: Sequence[Span], labels: Sequence[str], tree: LabelTree) -> list[Group]:
    """Each entity with several mentions in one Doc, under one label that is split."""
    roots = {label: tree.roots(label) for label in {*tree.children, *tree.parents}}
    families: dict[tuple[Doc, str], list[int]] = defaultdict(list)
    for row, (mention, label) in enumerate(zip(mentions, labels, strict=True)):
        for root in roots.get(label, ()):
            families[mention.doc, root].append(row)
    return [
        _weighted({rows[index]: name_key(mentions[rows[index]].text) for index in group})
        for (_, root), rows in families.items()
        if len(rows) > 1
        for group in group_mentions([mentions[row] for row in rows], root)
        if len(group) > 1
    ]


def _weighted(names: Mapping[int, str]) -> Group:
    """The mentions of one form share a weight for each of its words.

    A surname says less than the full name, and says much the same each time.
    """
    repeats = Counter(names.values())
    return {row: (name.count(" ") + 1) / repeats[name] for row, name in names.items()}


def weigh(
    odds: Mapping[int, list[float]],
    groups: Sequence[Group],
    pooled: Collection[int],
    given: Mapping[int, int],
) -> dict[int, Verdict]:
    """From each row's own `odds` under a split, those that it is labelled by.

    The rows of a group share theirs, except for a row whose best column is not `pooled`. A row
    whose column is `given` is certain of it, and so is its group, unless two such rows disagree.
    """
    width = len(next(iter(odds.values())))

    def certain(row: int, mentions: int = 1) -> Verdict:
        return Verdict([float(column == given[row]) for column in range(width)], mentions, row)

    verdicts = {row: certain(row) if row in given else Verdict(own) for row, own in odds.items()}
    for group in groups:
        rows = [r for r in group if r in odds and r not in given and _best(odds[r]) in pooled]
        settled = [row for row in group if row in given and given[row] in pooled]
        if len({given[row] for row in settled}) == 1:
            verdicts |= dict.fromkeys(rows, certain(settled[0], len(rows) + len(settled)))
        elif len(rows) > 1:
            weights = torch.tensor([group[row] for row in rows])
            shared = pool(torch.tensor([odds[row] for row in rows]), weights).tolist()
            verdicts |= dict.fromkeys(rows, Verdict(shared, len(rows)))
    return verdicts


def _best(odds: list[float]) -> int:
    return odds.index(max(odds))
