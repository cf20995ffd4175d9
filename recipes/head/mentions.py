"""Typed mentions like those in users' text: mostly real, and some in short plain sentences."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..wiki.cast import Cast
from ..wiki.corpus import Corpus
from ..wiki.exclusion import Excluded
from ..wiki.gathering import biomedical_texts, known_names, real_texts
from ..wiki.lessons import Lessons
from ..wiki.passages import Words
from ..wiki.texts import Text

BIOMEDICAL = "biomedical term"
_AROUND = 11
# This differs from the type model's seed, so the model has seen fewer of these sentences.
_SEED = 2


class Typed(NamedTuple):
    words: Words
    start: int
    end: int
    types: Sequence[str]
    """The last is the broadest."""

    @property
    def name(self) -> Words:
        return tuple(self.words[self.start : self.end])


class _Uses(Lessons):
    def shares(self) -> dict[Callable[[], Text], int]:
        return {
            self.real: 68,
            self.biomedical: 5,
            self.implied: 12,
            self.silent: 10,
            self.stated: 5,
        }

    def real(self) -> Text:
        return next(self._real).cut(_AROUND, _AROUND)

    def biomedical(self) -> Text:
        text = next(self._biomedical).cut(_AROUND, _AROUND)
        mentions = [
            mention._replace(types=[*mention.types, BIOMEDICAL]) for mention in text.mentions
        ]
        return text._replace(mentions=mentions)


def gather_mentions(data: Path, corpus: Corpus, count: int, measured: Excluded) -> list[Typed]:
    """The mentions in `count` drawn texts. `data` holds the folder `open`."""
    chooser = random.Random(_SEED)
    real, cast = real_texts(corpus, count, _SEED, chooser), Cast(known_names(data, corpus), chooser)
    uses = _Uses(real, biomedical_texts(data, measured, chooser), cast, chooser)
    return [
        Typed(text.words, *mention[:3]) for text in uses.draw(count) for mention in text.mentions
    ]
