"""Draws mentions from the sentences, with names and types kept in balance."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from .definitions import Definition, Taxonomy
from .mentions import Mention, Sentence
from .statements import is_stated
from .texts import Text, Typed

# A name that is mentioned n times counts n ** 0.6 times, and a type with n such counts n ** 0.6.
_NAME_POWER, _TYPE_POWER = 0.6, 0.6
_TERM_WEIGHT = 0.4
_LEAST_PAGES = 5


class Labeller:
    """Leaves out a narrower type that few of these `definitions` have."""

    def __init__(self, definitions: Sequence[Definition | None]) -> None:
        self._narrower = Counter(name for own in definitions if own for name in own.narrower)

    def __call__(self, own: Definition) -> tuple[str, ...]:
        common = [name for name in own.narrower if self._narrower[name] >= _LEAST_PAGES]
        return tuple(dict.fromkeys([*common, *own.nouns, *own.broader]))


class Sampler:
    def __init__(
        self, sentences: Sequence[Sentence], definitions: Sequence[Definition | None], seed: int
    ) -> None:
        self._sentences, self._random = sentences, random.Random(seed)
        self._definitions = {page: own for page, own in enumerate(definitions) if own}
        self._label, self._taxonomy = Labeller(definitions), Taxonomy()
        mentioned = Counter(m.page for sentence in sentences for m in sentence.mentions)
        by_noun: dict[str, float] = defaultdict(float)
        for page, count in mentioned.items():
            by_noun[self._definitions[page].nouns[0]] += count**_NAME_POWER
        self._weights = {
            page: count ** (_NAME_POWER - 1)
            * by_noun[self._definitions[page].nouns[0]] ** (_TYPE_POWER - 1)
            for page, count in mentioned.items()
        }

    def draw(self, count: int) -> list[Text]:
        """Whole sentences. The first mention of each is the one that was drawn."""
        places = [(sentence, m) for sentence in self._sentences for m in sentence.mentions]
        # Weighted sampling without replacement: the earliest of independent waiting times.
        waits = [self._random.expovariate(self._weight(*place)) for place in places]
        order = sorted(range(len(places)), key=waits.__getitem__)[:count]
        texts = []
        for sentence, mention in map(places.__getitem__, order):
            # Its neighbours cost nothing to read, and join with four times their own chance.
            others = [
                m
                for m in sentence.mentions
                if m != mention
                and self._random.random() < 4 * waits[order[-1]] * self._weight(sentence, m)
            ]
            texts.append(
                Text(sentence.words, [self._typed(sentence, m) for m in (mention, *others)])
            )
        return texts

    def _weight(self, sentence: Sentence, mention: Mention) -> float:
        is_term = sentence.words[mention.start].islower()
        return self._weights[mention.page] * (_TERM_WEIGHT if is_term else 1)

    def _typed(self, sentence: Sentence, mention: Mention) -> Typed:
        start, end, own = mention.start, mention.end, self._definitions[mention.page]
        stated = is_stated(sentence.words, start, end, own, self._taxonomy)
        return Typed(start, end, self._label(own), stated)
