"""Marks every name and term in a sentence, by rule. Marks may lie inside each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from spacy.lang.en.stop_words import STOP_WORDS

from spacy_c2f.model.terms.spans import WIDEST

from ..wiki.definitions import Definition
from ..wiki.mentions import MentionFinder
from ..wiki.passages import Page, Words, title_words
from .wordnet import Sense, WordNet

Place = tuple[int, int]
_PARTICLES = frozenset(["de", "del", "van", "von", "da", "di", "du", "la", "&"])
_JOINERS = frozenset(["of", "for", "on", "in", "and", "'s"])
# A pair such as "Award for" continues a name if at least this many titles have it, and at least
# this share of the titles that have "Award".
_JOINED_TITLES, _JOINED_SHARE = 3, 0.04
# An adjective forms a term with a noun if it comes before that noun at least this often, and in at
# least this share of the adjective's uses.
_PAIRED, _PAIRED_SHARE = 4, 0.02


@dataclass
class Term:
    """A span that could be an entity. See `Trait` for the meaning of the first four."""

    listed: bool = False
    whole: bool = False
    name: bool = False
    breadth: float = 0.0
    senses: list[Sense] = field(default_factory=list)
    synset: str | None = None


@dataclass
class Marked:
    words: Words
    terms: dict[Place, Term]


class Marker:
    def __init__(
        self, pages: Sequence[Page], definitions: Sequence[Definition | None], wordnet: WordNet
    ) -> None:
        self._definitions, self._wordnet = definitions, wordnet
        self._finder = MentionFinder(pages, definitions)
        titles = {
            title_words(page_title)
            for page in pages
            for page_title in page.titles
            if "," not in page_title
        } - {()}
        self._titles = titles | {(words[0].lower(), *words[1:]) for words in titles}
        words = Counter(word for title in titles for word in title)
        pairs = Counter(pair for title in titles for pair in pairwise(title) if pair[1] in _JOINERS)
        least = {pair: max(_JOINED_TITLES, _JOINED_SHARE * words[pair[0]]) for pair in pairs}
        self._joined = {pair for pair, count in pairs.items() if count >= least[pair]}
        sentences = (sentence.split() for page in pages for sentence in page.sentences)
        pairs = Counter(p for s in sentences for p in pairwise(s) if p[0] in wordnet.describing)
        uses = Counter[str]()
        for (first, _), count in pairs.items():
            uses[first] += count
        self._paired = {
            p for p, n in pairs.items() if n >= max(_PAIRED, _PAIRED_SHARE * uses[p[0]])
        }

    def mark(self, words: Words, tags: Sequence[str], page: int | None) -> Marked:
        """`tags` are the words' parts of speech, as the Penn Treebank names them."""
        terms = dict(self._names(words, tags, page))
        named = {i for (start, end), term in terms.items() if term.name for i in range(start, end)}
        # Unless the first word is in a name, it has a capital only because it comes first.
        plain = (words[0] if 0 in named else words[0].lower(), *words[1:])
        for start, end in self._listed(plain, tags, named, terms):
            keys, term = self._wordnet.look_up(plain[start:end]), terms.get((start, end), Term())
            terms[start, end], term.listed = term, True
            term.senses += self._wordnet.senses(keys)
            if keys:
                term.synset, term.breadth = keys[0], self._wordnet.breadth(keys[0])
        inner = {i for start, end in terms for i in range(start + 1, end)}
        for first, end in _phrases(tags, named, inner):
            starts = [i for i in range(max(first, end - WIDEST), end) if i not in inner]
            for start in starts:
                senses = self._by_head(plain[start:end])
                terms.setdefault((start, end), Term(senses=senses))
            starts = [i for i in starts if not self._only_describes(plain, tags, i, starts, terms)]
            if starts:
                terms[starts[0], end].whole = True
        return Marked(words, {(a, b): term for (a, b), term in terms.items() if b - a <= WIDEST})

    def _names(
        self, words: Words, tags: Sequence[str], page: int | None
    ) -> Iterator[tuple[Place, Term]]:
        """The mentions of typed pages, lower-case ones too, then other capitalised stretches."""
        taken: set[int] = set()
        runs = list(self._capitalised(words, tags))
        for start, end, owner in self._finder.mentions_in(words, set(), page or 0):
            definition, is_name = self._definitions[owner], not words[start].islower()
            is_part = any(a <= start and end <= b and b - a > end - start for a, b in runs)
            is_noun = is_name or tags[end - 1].startswith("NN")
            if definition and is_noun and not is_part and not tags[end - 1].startswith("JJ"):
                senses = [Sense((*definition.nouns, *definition.broader), 2.0)]
                taken.update(range(start, end))
                yield (start, end), Term(True, is_name, is_name, senses=senses)
        for start, end in runs:
            if taken.isdisjoint(range(start, end)):
                run_words = words[start:end]
                head = next(
                    (i for i, word in enumerate(run_words) if i and word in _JOINERS),
                    len(run_words),
                )
                keys = self._wordnet.look_up(run_words)
                senses = self._wordnet.senses(keys) or (
                    self._by_head(tuple(map(str.lower, run_words[:head])))
                    if len(run_words) > 2
                    else []
                )
                yield (start, end), Term(True, True, True, senses=senses)

    def _capitalised(self, words: Words, tags: Sequence[str]) -> Iterator[Place]:
        is_upper = [
            any(map(str.isupper, word))
            and (i > 0 or tag.startswith("NNP") or not word[1:].islower())
            for i, (word, tag) in enumerate(zip(words, tags, strict=True))
        ]
        start = 0
        while start < len(words):
            end = start + 1
            if is_upper[start] and (start or words[0].lower() not in STOP_WORDS):
                while step := self._next_word(words, is_upper, end):
                    end += step
                titled = range(min(start + WIDEST, len(words)), end, -1)
                end = next((stop for stop in titled if words[start:stop] in self._titles), end)
                if end - start > 1 or tags[start].startswith("NN"):
                    yield start, end
            start = end

    def _next_word(self, words: Words, is_upper: Sequence[bool], end: int) -> int:
        """How many words from `end` continue the name before them, or 0 if it ends there."""
        if end < len(words) and is_upper[end]:
            return 1
        if words[end - 1 : end + 1] in self._joined or _PARTICLES & set(words[end : end + 1]):
            step = 3 if words[end + 1 : end + 2] == ("the",) else 2
            return step if any(is_upper[end + step - 1 : end + step]) else 0
        return 0

    def _listed(
        self, words: Words, tags: Sequence[str], named: set[int], terms: dict[Place, Term]
    ) -> list[Place]:
        """From the right, the longest title or WordNet noun that ends in each common noun."""
        found, end = [], len(words)
        inner = {i for start, stop in terms for i in range(start + 1, stop)}
        while end:
            start = end - 1
            if tags[start].startswith("NN") and start not in named and end not in inner:
                for first in range(max(end - 4, 0), end):
                    phrase = words[first:end]
                    is_listed = phrase in self._titles or self._wordnet.look_up(phrase)
                    if is_listed and first not in inner and phrase[0] not in STOP_WORDS:
                        start = first
                        found.append((start, end))
                        break
            end = start
        return found

    def _by_head(self, words: Words) -> list[Sense]:
        """The senses of a phrase's longest ending in WordNet: a "jazz guitar" is a guitar."""
        heads = (self._wordnet.look_up(words[start:]) for start in range(1, len(words)))
        return self._wordnet.senses(next(filter(None, heads), []), narrowed=True)

    def _only_describes(
        self,
        words: Words,
        tags: Sequence[str],
        at: int,
        starts: Sequence[int],
        terms: dict[Place, Term],
    ) -> bool:
        """Whether a word from `at` on only describes, like "large", and starts no term.

        A nationality, such as "German", only describes too.
        """
        opening = {start for start, end in terms if end - start > 1 and terms[start, end].listed}
        return any(
            i not in opening
            and not tags[i].startswith("NN")
            and (words[i] in self._wordnet.describing or tags[i] != "JJ" or _is_people(words[i]))
            and (words[i : i + 2] not in self._paired or words[i] in STOP_WORDS)
            for i in starts
            if i >= at
        )


def _is_people(adjective: str) -> bool:
    return adjective.istitle() and adjective.endswith(("an", "ish", "ese", "ch", "i"))


def _phrases(tags: Sequence[str], named: set[int], inner: set[int]) -> Iterator[Place]:
    """Stretches of modifiers and nouns, each up to its last common noun."""

    def belongs(i: int) -> bool:
        is_participle = tags[i] in ("VBN", "VBG") and i > 0 and tags[i - 1] in ("DT", "IN", "JJ")
        return tags[i].startswith(("NN", "JJ")) or is_participle or bool({i, i + 1} & inner)

    for is_inside, group in groupby(range(len(tags)), belongs):
        positions = list(group)
        nouns = [i for i in positions if tags[i].startswith("NN") and i not in named]
        if is_inside and nouns:
            yield positions[0], nouns[-1] + 1
