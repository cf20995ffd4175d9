"""An episode: one made-up user's labels, examples and text, and mentions with the right answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from spacy_c2f.model.label_head.evidence import Evidence, Mentions
from spacy_c2f.model.label_head.features import Features, describe

from .pool import Pool, Role
from .tasks import Task, Tasks

_SHOTS = {0: 10, 1: 12, 2: 6, 3: 6, 5: 32, 10: 13, 20: 10, 50: 8, 200: 3}
_MOST_EXAMPLES, _ASKED = 600, 96
_WITH_TABLE = 0.8
# Users weigh all labels equally, and mind a missed label more than a wrongly given one. So rare
# labels are asked about more often than they occur, and "none of these" less often.
_BALANCE, _NONE_WEIGHT, _NONE_DAMPING = 0.6, 0.7, 0.35
ReadNames = Callable[[Sequence[str]], torch.Tensor]


class Episode(NamedTuple):
    features: Features
    answers: torch.Tensor
    has_text: bool


def _asked_shares(shares: np.ndarray) -> np.ndarray:
    labels, covered = shares[:-1] ** _BALANCE, shares[:-1].sum()
    none = shares[-1] * _NONE_WEIGHT * covered**_NONE_DAMPING
    return np.append(labels / labels.sum() * covered, none)


class Episodes:
    def __init__(self, pool: Pool, read_names: ReadNames, seed: Sequence[int]) -> None:
        self._pool, self._read, self._random = pool, read_names, np.random.default_rng(seed)
        self._tasks = Tasks(pool, self._random)

    def draw(self) -> Episode:
        random, pool, task = self._random, self._pool, self._tasks.draw()
        chances = self._chances(task)

        def rows_of(columns: np.ndarray, chances: list[np.ndarray] = chances) -> np.ndarray:
            rows = np.zeros(len(columns), dtype=int)
            for column in np.unique(columns):
                here = columns == column
                rows[here] = random.choice(task.rows[column], here.sum(), p=chances[column])
            return rows

        def columns(count: int, shares: np.ndarray) -> np.ndarray:
            return random.choice(len(shares), count, p=shares / shares.sum())

        shown = self._shown(task)
        size = int(random.integers(10, 120)) * (random.random() < 0.2)
        targets = np.concatenate([shown, columns(size, task.shares ** random.uniform(0.4, 0.9))])
        sampled = np.arange(len(targets)) >= len(shown)
        bare_share = random.choice([0, 0.5, 1], p=[0.86, 0.07, 0.07])
        is_fair = bool(size) or random.random() < 0.55
        if is_fair:
            text = columns(int(np.exp(random.uniform(np.log(20), np.log(400)))), task.shares)
        else:
            size = min(int(len(shown) * random.choice([0, 1.5 * random.random()])), 200)
            marked = np.bincount(shown, minlength=len(chances)) / (len(shown) + 1)
            text = columns(size, task.shares + marked)
        roles = np.where(
            (random.random(len(targets)) < bare_share) & ~sampled, Role.BARE, Role.MARKED
        )
        examples = rows_of(targets, [*chances[:-1], self._near_misses(task, chances[-1])])
        answers = columns(_ASKED, _asked_shares(task.shares))
        in_examples, in_text = self._known_names()

        def tagged(rows: np.ndarray) -> Mentions:
            return pool.take(rows, in_text[rows], Role.TAGGED)

        is_known = np.where(sampled, in_text[examples], in_examples[examples])
        evidence = Evidence(
            self._pool.types,
            self._names(task, shown),
            self._name(task.parent.split("/")),
            self._name(["other"]),
            pool.take(examples, is_known, roles),
            torch.from_numpy(targets),
            torch.from_numpy(sampled),
            tagged(rows_of(text)),
            is_fair,
            task.exhaustive,
        )
        features = describe(evidence, tagged(rows_of(answers)))
        return Episode(features, torch.tensor(answers), is_fair)

    def _known_names(self) -> tuple[np.ndarray, np.ndarray]:
        """Two masks of the pool: the names that the table may know as examples, and in the text.

        The table knows nearly all of the pool, but fewer of a user's names. People choose famous
        names as examples, and some models have no table.
        """
        random, name_ids = self._random, self._pool.names
        obscurity, in_text = random.random(name_ids.max() + 1)[name_ids], random.uniform(0.3, 0.95)
        in_examples = random.choice([in_text, 0.95])
        has_table = random.random() < _WITH_TABLE
        return obscurity < in_examples * has_table, obscurity < in_text * has_table

    def _chances(self, task: Task) -> list[np.ndarray]:
        """For each label and for "none of these", the chance of drawing each of its mentions.

        The chances are uneven, because a user's text has a topic and repeats some names.
        """
        random, pool = self._random, self._pool
        vectors = pool.in_sentence
        subject = vectors[random.choice(np.concatenate(task.rows), 3)].mean(dim=0)
        slant, repeats = random.uniform(0, 6), random.uniform(0, 1.5)
        fame = repeats * random.standard_normal(4096)
        weights = [
            np.exp(slant * (vectors[rows] @ subject).numpy() + fame[pool.names[rows] % len(fame)])
            for rows in task.rows
        ]
        return [column_weights / column_weights.sum() for column_weights in weights]

    def _near_misses(self, task: Task, chances: np.ndarray) -> np.ndarray:
        """Favour examples of "none of these" that look like a label, as users and `suggest` do."""
        vectors = self._pool.in_sentence
        centres = normalize(torch.stack([vectors[rows[:20]].sum(dim=0) for rows in task.rows[:-1]]))
        nearness = (vectors[task.rows[-1]] @ centres.T).amax(dim=1).numpy()
        weights = chances * np.exp(self._random.uniform(0, 10) * nearness)
        return weights / weights.sum()

    def _shown(self, task: Task) -> np.ndarray:
        """The label index of each example that the user wrote. The last means "none of these"."""
        random, labels = self._random, len(task.names)
        shots = random.choice(list(_SHOTS), p=np.array(list(_SHOTS.values())) / 100)
        counts = np.full(labels + 1, float(shots))
        if random.random() < 0.3:
            counts *= np.exp(random.normal(0, 0.9, labels + 1))
        counts[-1] *= task.shares[-1] > 0 and random.random() < 0.15
        counts *= min(1, _MOST_EXAMPLES / (counts.sum() + 1))
        return np.repeat(np.arange(labels + 1), counts.round().astype(int))

    def _names(self, task: Task, shown: np.ndarray) -> torch.Tensor:
        """The vectors of the label names.

        A label with examples may be named by a code or by another label's name, or have no name.
        """
        random, vectors = self._random, []
        code_chance = random.choice([0.03, 0.3, 1], p=[0.8, 0.08, 0.12])
        if len(set(shown) - {len(task.names)}) == len(task.names) and random.random() < 0.08:
            return torch.zeros(len(task.names), len(self._name(["other"])))
        swap = int(random.random() < 0.02 and len(shown) >= 3 * len(task.names))
        for column, phrases in enumerate(task.names[swap:] + task.names[:swap]):
            if column in shown and random.random() < code_chance:
                code = f"{random.choice(['t', 'label', 'class', 'x', 'cat'])} {random.integers(9)}"
                other = task.names[random.integers(len(task.names))]
                phrases = [code] if random.random() < 0.8 else other
            vectors.append(self._name(phrases))
        # Few users' names are exactly those that the type model was trained on.
        noise = random.uniform(0, 0.5) * random.standard_normal((len(vectors), len(vectors[0])))
        return normalize(
            torch.stack(vectors) + torch.tensor(noise).float() / len(vectors[0]) ** 0.5
        )

    def _name(self, phrases: Sequence[str]) -> torch.Tensor:
        return normalize(self._read(phrases).mean(dim=0), dim=0)
