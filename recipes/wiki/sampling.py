"""Draws mentions from the sentences, with names and types kept in balance."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from .definitions import Definition, Taxonomy
from .mentions import Mention, Sentence
from .statements import is_stated
from .texts import Text, Typed

# A name with n mentions weighs n ** 0.6, and a type whose names weigh w in all weighs w ** 0.6.
_NAME_POWER, _TYPE_POWER = 0.6, 0.6
_TERM_WEIGHT = 0.4
_LEAST_PAGES = 5


class Labeller:
    """Lists a definition's types, without narrower ones that few of these `definitions` have."""

    def __init__(self, definitions: Sequence[Definition | None]) -> None:
        self._narrower = Counter(
            type_name
            for definition in definitions
            if definition
            for type_name in definition.narrower
        )

    def __call__(self, definition: Definition) -> tuple[str, ...]:
        common = [
            type_name
            for type_name in definition.narrower
            if self._narrower[type_name] >= _LEAST_PAGES
        ]
        return tuple(dict.fromkeys([*common, *definition.nouns, *definition.broader]))


class Sampler:
    def __init__(
        self, sentences: Sequence[Sentence], definitions: Sequence[Definition | None], seed: int
    ) -> None:
        self._sentences, self._random = sentences, random.Random(seed)
        self._definitions = {
            page: definition for page, definition in enumerate(definitions) if definition
        }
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
            # The sentence is encoded anyway, so its other mentions get four times their usual
            # chance.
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
        start, end, definition = mention.start, mention.end, self._definitions[mention.page]
        stated = is_stated(sentence.words, start, end, definition, self._taxonomy)
        return Typed(start, end, self._label(definition), stated)
