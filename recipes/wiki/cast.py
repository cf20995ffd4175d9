"""The names to put in a sentence: well-known ones, obscure ones and made-up ones."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from .definitions import PERSON, Definition
from .passages import Words
from .sampling import Labeller

# A name that is mentioned n times counts n ** 0.7 times, and a type with n such counts n ** 0.5.
_NAME_POWER, _TYPE_POWER = 0.7, 0.5
_SURNAME_ALONE, _TWO_WORDS = 0.25, 0.25


class Named(NamedTuple):
    name: Words
    types: Sequence[str]


class Cast:
    """Draws by type, which may be any of a name's types."""

    def __init__(
        self, names: Sequence[tuple[Words, Definition, float]], chooser: random.Random
    ) -> None:
        """Each of the `names` comes with how often it is mentioned."""
        self._random, label = chooser, Labeller([own for _, own, _ in names])
        found = [(name, own, mentions**_NAME_POWER) for name, own, mentions in names]
        sizes: dict[str, float] = defaultdict(float)
        for _, own, fame in found:
            sizes[own.nouns[0]] += fame
        self._members: dict[str, list[Named]] = defaultdict(list)
        weights = defaultdict(list)
        for name, own, fame in found:
            if not "".join(name).islower():
                named = Named(name, label(own))
                for kind in ("", *named.types):
                    self._members[kind].append(named)
                    weights[kind].append(fame * sizes[own.nouns[0]] ** (_TYPE_POWER - 1))
        self._totals = {kind: list(accumulate(own)) for kind, own in weights.items()}

    def __contains__(self, kind: str) -> bool:
        return kind in self._totals

    def known(self, kind: str) -> Named:
        """The better known a name is, the likelier. The empty `kind` stands for any."""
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
        """The start of one name's word and the end of another's."""
        while True:
            head, tail = (self.obscure("").name[0] for _ in range(2))
            if all(len(word) > 4 and word.isalpha() and word.istitle() for word in (head, tail)):
                return head[: self._random.randint(2, 4)] + tail[-self._random.randint(3, 4) :]
