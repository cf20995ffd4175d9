"""Draws the marked sentences, and brings in the nouns that Wikipedia's passages seldom use."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ..wiki.definitions import Definition, Taxonomy
from ..wiki.exclusion import Excluded
from ..wiki.passages import Page, Words
from .lists import draw_lists
from .marking import Marked, Marker, Place, Term
from .wordnet import WordNet

_LENGTHS = range(4, 48)
_DEFINES = ("is", ",")
_GLOSSES, _SWAPPED, _LISTS = 0.2, 0.4, 0.2


def draw_sentences(
    pages: Sequence[Page], wordnet: WordNet, tagger: Language, excluded: Excluded, count: int
) -> list[Marked]:
    taxonomy, shuffler = Taxonomy(), random.Random(0)
    definitions = [taxonomy.define(page) for page in pages]
    domains = Counter(synset.domain for synset in wordnet.synsets.values())
    # Plants and animals would be a seventh of the nouns.
    weights = [domains[synset.domain] ** -0.5 for synset in wordnet.synsets.values()]
    keys = _draw(list(wordnet.synsets), weights, int(_GLOSSES * count), shuffler)
    drawn = [(_definition(wordnet, key, shuffler), None) for key in keys]
    drawn += _passages(pages, definitions, excluded, count - len(drawn), shuffler)  # type: ignore
    docs = tagger.pipe(Doc(tagger.vocab, list(words)) for words, _ in drawn)
    marker, marked = Marker(pages, definitions, wordnet), []
    for (words, page), doc in zip(drawn, docs, strict=True):
        tags = [token.tag_ for token in doc]
        if page is None:
            # The tagger takes many a rare noun for a verb.
            last = next(i for i, word in enumerate(words) if word in _DEFINES) - 1
            tags[last] = "NNP" if words[last].istitle() else "NN"
        marked.append(marker.mark(words, tags, page))
    wanted = shuffler.choices(list(wordnet.synsets), weights, k=int(_SWAPPED * count))
    marked += list(_swapped(marked, wanted, wordnet, shuffler))
    return marked + list(draw_lists(marked, int(_LISTS * count), shuffler))


def _draw(items: Sequence, weights: Iterable[float], count: int, shuffler: random.Random) -> list:
    """Weighted sampling without replacement: the items with the shortest random waiting times."""
    waits = [shuffler.expovariate(weight) for weight in weights]
    return [items[i] for i in sorted(range(len(items)), key=waits.__getitem__)[:count]]


def _passages(
    pages: Sequence[Page],
    definitions: Sequence[Definition | None],
    excluded: Excluded,
    count: int,
    shuffler: random.Random,
) -> list[tuple[Words, int]]:
    """Draw sentences with their page's index, favouring rare types and lower-case terms."""
    kinds = [definition.nouns[0] if definition else "" for definition in definitions]
    sizes, sentences, weights = Counter(kinds), [], []
    for index, (page, kind) in enumerate(zip(pages, kinds, strict=True)):
        is_term = f" {page.titles[0].lower()} " in " ".join(page.sentences)
        for sentence in page.sentences:
            if sentence.count(" ") in _LENGTHS and sentence not in excluded:
                sentences.append((tuple(sentence.split()), index))
                weights.append((30 if is_term else sizes[kind]) ** -0.6)
    return _draw(sentences, weights, count, shuffler)


def _definition(wordnet: WordNet, key: str, shuffler: random.Random) -> Words:
    lemmas, _, _, gloss = wordnet.synsets[key]
    opening = [*shuffler.choice(lemmas), shuffler.choice(_DEFINES)]
    return (*opening, *re.findall(r"'s\b|\w+(?:-\w+)*|\S", gloss)[: _LENGTHS.stop], ".")


def _swapped(
    marked: Sequence[Marked], wanted: Iterable[str], wordnet: WordNet, shuffler: random.Random
) -> Iterator[Marked]:
    """For each wanted noun, a sentence in which it replaces a close WordNet relative, if any."""
    slots: dict[str, list[tuple[Marked, Place]]] = defaultdict(list)
    for sentence in marked:
        for place, term in sentence.terms.items():
            if term.synset and term.whole and term.breadth < 0.7:
                for above in wordnet.ancestors(term.synset)[:4]:
                    slots[above].append((sentence, place))
    for key in wanted:
        near = next(
            (
                slots[ancestor]
                for ancestor in wordnet.ancestors(key)[:4]
                if len(slots[ancestor]) > 9
            ),
            None,
        )
        if near:
            words = shuffler.choice(wordnet.synsets[key].lemmas)
            is_name = words[-1][0].isupper()
            term = Term(True, True, is_name, wordnet.breadth(key), wordnet.senses([key]), key)
            yield _replace(*shuffler.choice(near), words, term, shuffler)


def _replace(
    old: Marked, place: Place, words: Words, term: Term, shuffler: random.Random
) -> Marked:
    """Put `words` at `place`, and keep a few words on each side without cutting a term."""
    (start, end), shift = place, len(words) - (place[1] - place[0])
    cuts = set(range(len(old.words) + 1)) - {i for a, b in old.terms for i in range(a + 1, b)}
    first = max(cut for cut in cuts if cut <= max(start - shuffler.randint(3, 9), 0))
    last = min(cut for cut in cuts if cut >= min(end + shuffler.randint(3, 9), len(old.words)))
    terms = {
        (a - first + shift * (a >= end), b - first + shift * (b >= end)): old_term
        for (a, b), old_term in old.terms.items()
        if first <= a and b <= last and (b <= start or a >= end)
    }
    terms |= {(a - first, b - first + shift): Term() for a, b in old.terms if a < start < b == end}
    terms[start - first, end - first + shift] = term
    return Marked((*old.words[first:start], *words, *old.words[end:last]), terms)
