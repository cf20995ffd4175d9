"""Draws the training texts: short stretches around mentions, with the types kept in balance."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from .definitions import PERSON, Definition
from .mentions import Mention, Sentence
from .passages import Words

# A name that is mentioned n times counts n ** 0.6 times, and a type with n such counts n ** 0.6.
_NAME_POWER, _TYPE_POWER = 0.6, 0.6
_TERM_WEIGHT = 0.4
_LEAST_PAGES = 5
_BEFORE, _AFTER = (2, 12), (2, 11)
_BARE, _INTRODUCED, _WITH_ARTICLE = 0.15, 0.15, 0.3
_CLINGS_LEFT = re.compile(r"[,.;:!?)%]|'s?|n't")


class Sampler:
    def __init__(
        self, sentences: Sequence[Sentence], definitions: Sequence[Definition | None], seed: int
    ) -> None:
        self._sentences, self._random = sentences, random.Random(seed)
        self._definitions = {page: own for page, own in enumerate(definitions) if own}
        self._narrower = Counter(n for own in self._definitions.values() for n in own.narrower)
        mentioned = Counter(m.page for sentence in sentences for m in sentence.mentions)
        by_noun: dict[str, float] = defaultdict(float)
        for page, count in mentioned.items():
            by_noun[self._definitions[page].nouns[0]] += count**_NAME_POWER
        self._weights = {
            page: count ** (_NAME_POWER - 1)
            * by_noun[self._definitions[page].nouns[0]] ** (_TYPE_POWER - 1)
            for page, count in mentioned.items()
        }

    def choose(self, count: int) -> tuple[list[tuple[Sentence, Mention]], float]:
        """The mentions, and the longest waiting time among them."""
        places = [(sentence, m) for sentence in self._sentences for m in sentence.mentions]
        # Weighted sampling without replacement: the earliest of independent waiting times.
        waits = [self._random.expovariate(self._weight(*place)) for place in places]
        order = sorted(range(len(places)), key=waits.__getitem__)[:count]
        return [places[index] for index in order], waits[order[-1]]

    def draw(self, count: int) -> Iterator[dict[str, Any]]:
        """Records with `text` and `spans`. A label lists the mention's types, with "/" between."""
        chosen, longest = self.choose(count)
        for sentence, mention in chosen:
            # Its neighbours cost nothing to read, and join with twice their own chance.
            others = [
                m
                for m in sentence.mentions
                if m != mention and self._random.random() < 2 * longest * self._weight(sentence, m)
            ]
            yield self._record(*self._stretch(sentence.words, mention, others))

    def _weight(self, sentence: Sentence, mention: Mention) -> float:
        is_term = sentence.words[mention.start].islower()
        return self._weights[mention.page] * (_TERM_WEIGHT if is_term else 1)

    def _stretch(
        self, words: Words, mention: Mention, others: list[Mention]
    ) -> tuple[Words, list[Mention]]:
        chance, (start, end, page) = self._random.random(), mention
        if chance < _BARE:
            return words[start:end], [Mention(0, end - start, page)]
        first = max(start - self._random.randint(*_BEFORE), 0)
        last = end + self._random.randint(*_AFTER) + (_BEFORE[1] // 2 if start < 2 else 0)
        definition = self._definitions[page]
        if chance < _BARE + _INTRODUCED and PERSON in definition.broader:
            return self._introduced(words, mention, definition)
        inside = [m for m in (mention, *others) if first <= m.start and m.end <= last]
        return words[first:last], [Mention(s - first, e - first, p) for s, e, p in inside]

    def _introduced(
        self, words: Words, mention: Mention, definition: Definition
    ) -> tuple[Words, list[Mention]]:
        """As news introduces people: "midfielder X said", or "X, a midfielder, said"."""
        role = self._random.choice([*definition.nouns, *definition.narrower]).split()
        start, end, page = mention
        before, name, after = (
            words[max(start - 4, 0) : start],
            words[start:end],
            words[end : end + 5],
        )
        if self._random.random() < 0.6:
            before = (*before, *role)
        else:
            after = (",", "an" if role[0][0] in "aeiou" else "a", *role, ",", *after)
        return (*before, *name, *after), [Mention(len(before), len(before) + len(name), page)]

    def _record(self, words: Words, mentions: list[Mention]) -> dict[str, Any]:
        text, starts, ends = "", [], []
        for word in words:
            text += "" if not text or text[-1] == "(" or _CLINGS_LEFT.fullmatch(word) else " "
            starts.append(len(text))
            text += word
            ends.append(len(text))
        spans = []
        for start, end, page in sorted(mentions):
            # Many recognisers take "the" into an entity.
            has_article = start and words[start - 1].lower() == "the"
            start -= bool(has_article and self._random.random() < _WITH_ARTICLE)
            spans.append({"start": starts[start], "end": ends[end - 1], "label": self.label(page)})
        return {"text": text, "spans": spans}

    def label(self, page: int) -> str:
        _, nouns, narrower, broader = self._definitions[page]
        common = [name for name in narrower if self._narrower[name] >= _LEAST_PAGES]
        return "/".join(dict.fromkeys([*common, *nouns, *broader]))
