"""Brings the sources together: the real sentences to draw from, and the names to put in them."""

import random
from collections import Counter
from pathlib import Path

from .cast import Cast
from .corpus import Corpus
from .definitions import Definition, Taxonomy
from .exclusion import Excluded
from .lessons import Lessons
from .passages import Words, tokenise
from .sampling import Labeller, Sampler
from .sentences import BIOMEDICAL_TYPES, biomedical_sentences
from .sources import brand_pages, company_pages
from .texts import Text, Typed

# Of all texts, the most that start from a lead, and from below it.
_FROM_LEADS, _FROM_BODIES = 0.42, 0.24


def gather_lessons(
    data: Path, corpus: Corpus, measured: Excluded, count: int, seed: int
) -> Lessons:
    """With enough real sentences for `count` texts."""
    chooser = random.Random(seed)
    real = real_texts(corpus, count, seed, chooser)
    cast = Cast(known_names(data, corpus), chooser)
    return Lessons(real, biomedical_texts(data, measured, chooser), cast, chooser)


def real_texts(corpus: Corpus, count: int, seed: int, chooser: random.Random) -> list[Text]:
    real = [
        *Sampler(corpus.leads, corpus.definitions, seed).draw(round(_FROM_LEADS * count)),
        *Sampler(corpus.bodies, corpus.definitions, seed).draw(round(_FROM_BODIES * count)),
    ]
    chooser.shuffle(real)
    return real


def known_names(data: Path, corpus: Corpus) -> list[tuple[Words, Definition, float]]:
    taxonomy = Taxonomy()
    mentioned = Counter(m.page for s in (*corpus.leads, *corpus.bodies) for m in s.mentions)
    of_pages = [
        (names[0], own, mentioned[page] + 1.0)
        for page, (own, names) in enumerate(zip(corpus.definitions, corpus.names, strict=True))
        if own and names
    ]
    return of_pages + [
        (tuple(tokenise(page.titles[0])), own, 1.0)
        for page in (*brand_pages(data), *company_pages(data))
        # A name in capitals is a stock exchange's code.
        if page.titles[0].isascii() and not page.titles[0].isupper()
        if (own := taxonomy.define(page)) and "organization" in own.broader
    ]


def biomedical_texts(data: Path, measured: Excluded, chooser: random.Random) -> list[Text]:
    """A text for each mention. Those of rare types come early, as if common ones were thinned."""
    taxonomy, types = Taxonomy(), {}
    for phrase in BIOMEDICAL_TYPES.values():
        own = taxonomy.define_phrase(phrase)
        assert own, phrase
        types[phrase] = tuple(dict.fromkeys([phrase, *Labeller([])(own)]))
    texts = [
        Text(words, [first, *(other for other in typed if other != first)])
        for words, mentions in biomedical_sentences(data)
        if " ".join(words) not in measured
        for typed in [[Typed(start, end, types[phrase]) for start, end, phrase in mentions]]
        for first in typed
    ]
    sizes = Counter(text.mentions[0].types for text in texts)
    return sorted(texts, key=lambda t: chooser.expovariate(sizes[t.mentions[0].types] ** -0.5))
