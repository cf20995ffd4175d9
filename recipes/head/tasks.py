"""Made-up tasks: a parent, some child labels, and each label's share of the user's text."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from .mentions import BIOMEDICAL
from .pool import Pool

# Each parent's name, the types that it holds, and how often it is drawn.
PARENTS = (
    ("person", ("person",), 22),
    ("organization", ("organization",), 24),
    ("location", ("place",), 10),
    ("location", ("place", "facility"), 5),
    ("country/city/state", ("country", "settlement", "administrative region"), 4),
    ("facility", ("facility",), 5),
    ("work of art", ("creative work",), 5),
    ("product", ("product",), 6),
    ("event", ("event",), 4),
    ("misc", ("creative work", "product", "event", "concept", "group of people"), 4),
    ("other", ("concept", "living thing", "substance", "medical condition", "body part"), 7),
    ("term", (BIOMEDICAL,), 6),
    ("company", ("company",), 2),
    ("artist", ("artist",), 1),
    ("athlete", ("athlete",), 1),
)
_ROLE_NAMES = ("origin", "destination", "buyer", "seller", "winner", "loser", "sender", "target")
_ROLE_WORDS = (
    "from",
    "to",
    "in",
    "by",
    "with",
    "against",
    "at",
    "for",
    "of",
    "and",
    "as",
    "on",
    "",
)
# Under these, a mention in lower case is nearly always a mistake of the rules that found it.
_NAMED = (
    "person",
    "organization",
    "location",
    "country/city/state",
    "company",
    "artist",
    "athlete",
)
_LEAST_MENTIONS = 12
# Someone who lists many labels under a parent has text that is mostly about them, even if they
# are rare in Wikipedia. So the odds of "none of these" fall with the number of labels.
_USUAL_LABELS, _COVERAGE_POWER = 2.5, 1.3


class Task(NamedTuple):
    parent: str
    names: list[list[str]]
    """The phrases in each label's name."""
    rows: list[np.ndarray]
    """The pool's rows for each label, and last those for "none of these"."""
    shares: np.ndarray
    exhaustive: bool


class Tasks:
    def __init__(self, pool: Pool, random: np.random.Generator) -> None:
        self._pool, self._random, self._parent = pool, random, cache(self._read_parent)

    def _read_parent(self, index: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The pool's rows under `PARENTS[index]`, and for each usable type a mask of those rows."""
        pool = self._pool
        rows = np.unique(
            np.concatenate([pool.rows[parent_type] for parent_type in PARENTS[index][1]])
        )
        if PARENTS[index][0] in _NAMED:
            rows = rows[pool.is_name[rows]]
        sizes = Counter(type_name for row in rows for type_name in pool.typed[row])
        usable = sorted(n for n, size in sizes.items() if _LEAST_MENTIONS <= size < 0.8 * len(rows))
        return rows, {type_name: np.isin(rows, pool.rows[type_name]) for type_name in usable}

    def draw(self) -> Task:
        random, chances = self._random, np.array([entry[2] for entry in PARENTS])
        index = int(random.choice(len(PARENTS), p=chances / chances.sum()))
        parent, (rows, masks) = PARENTS[index][0], self._parent(index)
        is_role = random.random() < 0.05
        names, owners = self._roles(rows) if is_role else self._kinds(masks)
        # Some tasks have labels that nothing in the text decides.
        if random.random() < (0.15 if len(names) < 4 else 0.02):
            shuffled = random.integers(0, len(names) or 1, len(owners))
            owners = np.where(owners < len(names), shuffled, owners)
        is_left = owners == len(names)
        if len(names) > 2 and is_left.sum() >= _LEAST_MENTIONS and random.random() < 0.2:
            names.append([str(random.choice(["other", f"other {parent}", parent, "misc"]))])
        groups = [rows[owners == column] for column in range(len(names) + 1)]
        if not all(map(len, groups[:-1])) or not names:
            return self.draw()
        exhaustive = len(names) > 1 and random.random() < 0.22
        shares = self._shares(groups, exhaustive)
        if not exhaustive:
            # A recogniser's mistakes belong to no label either.
            mistakes, share = random.choice(len(self._pool.names), 30), 0.1 * random.random() ** 2
            kept = round(min(30 * shares[-1] / share, 3000)) if len(groups[-1]) else 0
            mistakes = mistakes[~np.isin(mistakes, rows, kind="table")]
            groups[-1] = np.concatenate([random.choice(groups[-1], kept), mistakes]).astype(int)
            shares[-1] = (shares[-1] + share) * bool(len(groups[-1]))
        groups = [random.permutation(group)[:400] for group in groups]
        return Task(parent, names, groups, shares / shares.sum(), exhaustive)

    def _kinds(self, masks: dict[str, np.ndarray]) -> tuple[list[list[str]], np.ndarray]:
        """Labels drawn from the types, and each mention's label index.

        A mention that fits two labels gets the narrower.
        """
        random, types = self._random, list(masks)
        if not types:
            return [], np.zeros(0, dtype=int)
        sizes = np.array([np.count_nonzero(type_mask) for type_mask in masks.values()])
        count = int(np.exp(random.uniform(0.3, np.log(61 if random.random() < 0.15 else 16))))
        # The higher the power, the broader the labels, and the more of the parent they cover.
        order = np.argsort(random.exponential(1 / sizes ** random.uniform(0.8, 2.2)))
        taken, nesting = np.zeros_like(masks[types[0]]), random.choice([0, 0.05, 0.3])
        labels: list[tuple[list[str], np.ndarray]] = []
        for index in order[:150]:
            type_name, mask = types[index], masks[types[index]]
            is_apart = np.count_nonzero(mask & taken) < 0.25 * sizes[index]
            if is_apart or (random.random() < nesting and _are_distinct(mask, labels)):
                labels.append(([type_name], mask))
                taken |= mask
            if len(labels) == count:
                break
        labels = [self._widened(*label, masks, taken) for label in labels]
        owners = np.full(len(taken), len(labels))
        for column in np.argsort([-np.count_nonzero(mask) for _, mask in labels]):
            owners[labels[column][1]] = column
        return [names for names, _ in labels], owners

    def _widened(
        self, names: list[str], mask: np.ndarray, masks: dict[str, np.ndarray], taken: np.ndarray
    ) -> tuple[list[str], np.ndarray]:
        """Sometimes add another type's mentions to a label, or rename it after a member's type.

        Users' labels often hold more than their names say, or have a narrower type's name.
        """
        random, chance = self._random, self._random.random()
        if chance > 0.3:
            return names, mask
        member = random.choice(np.flatnonzero(mask))
        if chance < 0.1:
            return [str(random.choice([n for n in masks if masks[n][member]]))], mask
        other = str(random.choice(list(masks)))
        wider = mask | (masks[other] & ~taken)
        is_named = chance < 0.2 and wider.sum() > mask.sum()
        return [*names, other] if is_named else names, wider

    def _roles(self, rows: np.ndarray) -> tuple[list[list[str]], np.ndarray]:
        """Labels such as origin and destination, which the word before a mention decides."""
        random, before = self._random, self._pool.before[rows]
        usable = [word for word in _ROLE_WORDS if (before == word).sum() >= _LEAST_MENTIONS]
        words = random.permutation(usable)[: random.integers(2, 7)]
        count = min(len(words), int(random.integers(2, 5)))
        owners = np.full(len(rows), count + 1)
        for index, word in enumerate(words):
            owners[before == word] = index % count
        names = random.choice(_ROLE_NAMES, count, replace=False)
        return [[str(name)] for name in names], owners

    def _shares(self, groups: list[np.ndarray], exhaustive: bool) -> np.ndarray:
        """The share of the text for each label, and last for "none of these".

        A user's text has more of their labels than Wikipedia has, and sometimes little else.
        """
        random, sizes = self._random, np.array([len(group) for group in groups], dtype=float)
        noise = random.normal(0, random.uniform(0.2, 1.2), len(sizes) - 1)
        shares = sizes[:-1] ** random.uniform(0.6, 1.1) * np.exp(noise)
        odds = sizes[-1] / sizes[:-1].sum() * np.exp(random.normal(-0.8, 1.2))
        odds = min(odds, 0.03 if random.random() < 0.1 else 8) * (not exhaustive)
        odds *= (_USUAL_LABELS / max(len(shares), 2)) ** _COVERAGE_POWER
        return np.append(shares / shares.sum(), odds) / (1 + odds)


def _are_distinct(mask: np.ndarray, labels: list[tuple[list[str], np.ndarray]]) -> bool:
    """Whether `mask` shares under half of the combined mentions with each of the `labels`."""
    return all(
        2 * (mask & label_mask).sum() < (mask | label_mask).sum() for _, label_mask in labels
    )
