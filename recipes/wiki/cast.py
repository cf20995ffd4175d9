"""The names to put in a sentence: well-known ones, obscure ones and made-up ones."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from .definitions import PERSON, Definition
from .passages import Words
from .sampling import Labeller

# A name with n mentions weighs n ** 0.7, and a type whose names weigh w in all weighs w ** 0.5.
_NAME_POWER, _TYPE_POWER = 0.7, 0.5
_SURNAME_ALONE, _TWO_WORDS = 0.25, 0.25


class Named(NamedTuple):
    name: Words
    types: Sequence[str]


class Cast:
    """Draws names by type. A name can be drawn for any of its types."""

    def __init__(
        self, names: Sequence[tuple[Words, Definition, float]], chooser: random.Random
    ) -> None:
        """Each of the `names` comes with how often it is mentioned."""
        self._random, label = chooser, Labeller([definition for _, definition, _ in names])
        found = [(name, definition, mentions**_NAME_POWER) for name, definition, mentions in names]
        sizes: dict[str, float] = defaultdict(float)
        for _, definition, fame in found:
            sizes[definition.nouns[0]] += fame
        self._members: dict[str, list[Named]] = defaultdict(list)
        weights = defaultdict(list)
        for name, definition, fame in found:
            if not "".join(name).islower():
                named = Named(name, label(definition))
                for kind in ("", *named.types):
                    self._members[kind].append(named)
                    weights[kind].append(fame * sizes[definition.nouns[0]] ** (_TYPE_POWER - 1))
        self._totals = {
            kind: list(accumulate(kind_weights)) for kind, kind_weights in weights.items()
        }

    def __contains__(self, kind: str) -> bool:
        return kind in self._totals

    def known(self, kind: str) -> Named:
        """Draw a name of this type, favouring well-known ones. An empty `kind` means any type."""
        return self._random.choices(self._members[kind], cum_weights=self._totals[kind])[0]

    def obscure(self, kind: str) -> Named:
        return self._random.choice(self._members[kind])

    def made_up(self, kind: str) -> Words:
        """A name that says nothing of its type. A person's parts come from two other people."""
        if kind != PERSON:
            return tuple(self._word() for _ in range(1 + (self._random.random() < _TWO_WORDS)))
        surname = self.obscure(PERSON).name[-1] if self._random.random() < 0.6 else self._word()
        is_alone = self._random.random() < _SURNAME_ALONE
        return (surname,) if is_alone else (self.obscure(PERSON).name[0], surname)

    def _word(self) -> str:
        """A made-up word: the start of a word from one name, and the end of one from another."""
        while True:
            head, tail = (self.obscure("").name[0] for _ in range(2))
            if all(len(word) > 4 and word.isalpha() and word.istitle() for word in (head, tail)):
                return head[: self._random.randint(2, 4)] + tail[-self._random.randint(3, 4) :]
