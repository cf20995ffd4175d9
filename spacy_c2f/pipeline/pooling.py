"""One answer for all the mentions of an entity in a Doc."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
from spacy.tokens import Doc, Span

from ..data.hierarchy import LabelTree
from ..data.name_forms import is_person, name_key
from ..model.name_table.consulting import Grounds
from .same_entity import group_mentions

# A mention whose sentence says outright what it is counts this many times more than another.
_STATEMENT = 10.0
# With this probability for different labels, a name and its seeming short form are two entities.
_SURE = 0.7


class Group(NamedTuple):
    """The mentions that seem, from their words, to name one entity."""

    names: dict[int, str]
    """By row, the mention's `name_key`."""
    is_person: bool = False


class Verdict(NamedTuple):
    odds: list[float]
    """For each child of a split, then "none of these"."""
    led_by: int
    """The row that counted most."""
    mentions: int = 1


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
        Group({rows[i]: name_key(mentions[rows[i]].text) for i in group}, is_person(root))
        for (_, root), rows in families.items()
        if len(rows) > 1
        for group in group_mentions([mentions[row] for row in rows], root)
        if len(group) > 1
    ]


def weigh(
    odds: Mapping[int, list[float]],
    groups: Sequence[Group],
    pooled: Collection[int],
    given: Mapping[int, int],
    grounds: Mapping[int, Grounds],
) -> dict[int, Verdict]:
    """Pool the rows' `odds` under a split, and return the probabilities that label each row.

    The rows of a group share theirs, except for a row whose best column is not `pooled`. A row
    whose column is `given` is certain of it, and so is its group, unless two such rows disagree.
    """
    width = len(next(iter(odds.values())))
    alone = {
        **odds,
        **{r: [float(c == column) for c in range(width)] for r, column in given.items()},
    }
    verdicts = {row: Verdict(alone[row], row) for row in odds}
    for names in (entity for group in groups for entity in _entities(group, alone, grounds)):
        rows = [r for r in names if r in odds and r not in given and _best(odds[r]) in pooled]
        settled = [row for row in names if row in given and given[row] in pooled]
        if len({given[row] for row in settled}) == 1:
            shared = Verdict(alone[settled[0]], settled[0], len(rows) + len(settled))
            verdicts |= dict.fromkeys(rows, shared)
        elif len(rows) > 1:
            shared = _shared(rows, names, odds, grounds)
            # "Washington" may be the city once, and "the state of Washington" later.
            followers = (r for r in rows if not _contradicts(odds[r], grounds[r], shared.odds))
            verdicts |= dict.fromkeys(followers, shared)
    return verdicts


def _entities(
    group: Group, odds: Mapping[int, list[float]], grounds: Mapping[int, Grounds]
) -> Iterator[dict[int, str]]:
    """The group, less a short form that is clearly something else, as Tesco is from Tesco Bank."""
    names, longest = dict(group.names), max(group.names.values(), key=len)
    full = [odds[row] for row, name in names.items() if name == longest and row in odds]
    if not group.is_person and full and max(sure := max(full, key=max)) > _SURE:
        apart = {
            name
            for row, name in names.items()
            if name != longest and row in grounds and grounds[row].is_firm
            if max(odds[row]) > _SURE and _best(odds[row]) != _best(sure)
        }
        for other in sorted(apart):
            yield {row: names.pop(row) for row, name in group.names.items() if name == other}
    yield names


def _shared(
    rows: Sequence[int],
    names: Mapping[int, str],
    odds: Mapping[int, list[float]],
    grounds: Mapping[int, Grounds],
) -> Verdict:
    """The weighted mean of the rows' `odds`.

    A name weighs its number of words, divided among its repeats: a surname says less than the
    full name, and much the same each time. A short form weighs less the more its vector relies on
    the name table, which can only guess at the full name.
    """
    repeats, longest = Counter(names.values()), max(names.values(), key=len)
    weights = [
        (names[row].count(" ") + 1)
        / repeats[names[row]]
        * (1 + _STATEMENT * basis.stated)
        * (1 if names[row] == longest else max(1 - basis.known, 0.01))
        for row in rows
        for basis in [grounds[row]]
    ]
    shared = pool(torch.tensor([odds[row] for row in rows]), torch.tensor(weights)).tolist()
    return Verdict(shared, rows[_best(weights)], len(rows))


def _contradicts(odds: list[float], grounds: Grounds, shared: list[float]) -> bool:
    return grounds.is_stated and max(odds) > _SURE and _best(odds) != _best(shared)


def _best(odds: list[float]) -> int:
    return odds.index(max(odds))
