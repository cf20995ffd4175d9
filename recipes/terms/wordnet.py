"""WordNet's nouns with their types, and the adjectives that only describe."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spacy_c2f.model.terms.lexicon import SENSES

from ..wiki.passages import Words, title_words

# A type has at least this many nouns below it. One with more than the limit says too little.
_FEWEST_BELOW, _MOST_BELOW = 6, 9000
_LEVELS, _SYNONYMS = 6, 2
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"))


class Synset(NamedTuple):
    lemmas: list[Words]
    above: list[str]
    domain: str
    """One of 26 broad ones, such as animals or substances."""
    gloss: str


class Sense(NamedTuple):
    types: tuple[str, ...]
    weight: float
    """How likely it is before the sentence is read."""


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[str, Synset] = {}
        for key, lemmas, pointers, domain, gloss in _entries(folder / "data.noun"):
            above = [target for kind, target in pointers if kind.startswith("@")]
            self.synsets[key] = Synset(lemmas, above, domain, gloss)
        self.ancestors = cache(self._ancestors)
        self.below = Counter(above for key in self.synsets for above in self.ancestors(key))
        self.nouns: dict[Words, list[str]] = defaultdict(list)
        for lemma, *fields in _rows(folder / "index.noun"):
            for key in fields[-int(fields[1]) :]:
                spellings = {
                    " ".join(spelling).lower(): spelling for spelling in self.synsets[key].lemmas
                }
                self.nouns[spellings[" ".join(_words(lemma))]].append(key)
        self._singulars = {row[0]: row[1] for row in _rows(folder / "noun.exc")}
        adjectives = list(_entries(folder / "data.adj"))
        relating = {
            w[0] for _, synonyms, links, *_ in adjectives if "\\" in dict(links) for w in synonyms
        }
        self.describing = {
            words[0] for _, synonyms, *_ in adjectives for words in synonyms
        } - relating
        """Adjectives like "large". Those tied to a noun, like "neural", make terms instead."""

    def _ancestors(self, key: str) -> list[str]:
        """The synsets above this one, the nearest first."""
        parents = self.synsets[key].above
        return list(dict.fromkeys([*parents, *(a for p in parents for a in self.ancestors(p))]))

    def look_up(self, words: Words) -> list[str]:
        """The commonest senses of a noun, which may be a plural."""
        *first, last = words
        forms = [last, self._singulars.get(last, last)]
        forms += [last.removesuffix(end) + new for end, new in _ENDINGS if last.endswith(end)]
        found = (key for form in forms for key in self.nouns.get((*first, form), ()))
        return list(dict.fromkeys(found))[:SENSES]

    def senses(self, keys: list[str], narrowed: bool = False) -> list[Sense]:
        """Each synset's types, which are the synsets above it.

        With `narrowed`, the synset counts too: "disease" is a type of "Fox disease", but not of
        "disease".
        """
        found = []
        for rank, key in enumerate(keys, start=1):
            line = [key] * narrowed + self.ancestors(key)
            kept = [synset for synset in line if _FEWEST_BELOW <= self.below[synset] <= _MOST_BELOW]
            lemmas = (
                w for synset in kept[:_LEVELS] for w in self.synsets[synset].lemmas[:_SYNONYMS]
            )
            types = tuple(dict.fromkeys(" ".join(words).lower() for words in lemmas))
            found.append(Sense(types or ("thing",), rank**-1.5))
        return found

    def breadth(self, key: str) -> float:
        """From 0 for a noun with nothing below it, such as "malaria", to 1 for "disease"."""
        return min(math.log1p(self.below[key]) / 5, 1)


def _entries(file: Path) -> Iterator[tuple[str, list[Words], list[tuple[str, str]], str, str]]:
    for key, domain, _, count, *rest in _rows(file):
        size, gloss = 2 * int(count, 16), rest.index("|")
        lemmas = [_words(lemma.partition("(")[0]) for lemma in rest[:size:2]]
        pointers = list(zip(rest[size + 1 : gloss : 4], rest[size + 2 : gloss : 4], strict=True))
        yield key, lemmas, pointers, domain, " ".join(rest[gloss + 1 :]).partition(";")[0]


def _rows(file: Path) -> Iterator[list[str]]:
    """Each line's fields. Indented lines, which hold the licence, are skipped."""
    lines = file.read_text(encoding="utf-8").splitlines()
    return (line.split() for line in lines if not line.startswith(" "))


def _words(lemma: str) -> Words:
    return title_words(lemma.replace("_", " "))
