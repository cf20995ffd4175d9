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

# The largest shares of all texts that come from a page's lead, and from its later paragraphs.
_FROM_LEADS, _FROM_BODIES = 0.42, 0.24


def gather_lessons(
    data: Path, corpus: Corpus, measured: Excluded, count: int, seed: int
) -> Lessons:
    """Lessons with enough real sentences for `count` texts."""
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
        (names[0], definition, mentioned[page] + 1.0)
        for page, (definition, names) in enumerate(
            zip(corpus.definitions, corpus.names, strict=True)
        )
        if definition and names
    ]
    return of_pages + [
        (tuple(tokenise(page.titles[0])), definition, 1.0)
        for page in (*brand_pages(data), *company_pages(data))
        # A name in capitals is a stock exchange's code.
        if page.titles[0].isascii() and not page.titles[0].isupper()
        if (definition := taxonomy.define(page)) and "organization" in definition.broader
    ]


def biomedical_texts(data: Path, measured: Excluded, chooser: random.Random) -> list[Text]:
    """A text for each mention, in a random order that puts rare types early."""
    taxonomy, types = Taxonomy(), {}
    for phrase in BIOMEDICAL_TYPES.values():
        definition = taxonomy.define_phrase(phrase)
        assert definition, phrase
        types[phrase] = tuple(dict.fromkeys([phrase, *Labeller([])(definition)]))
    texts = [
        Text(words, [first, *(other for other in typed if other != first)])
        for words, mentions in biomedical_sentences(data)
        if " ".join(words) not in measured
        for typed in [[Typed(start, end, types[phrase]) for start, end, phrase in mentions]]
        for first in typed
    ]
    sizes = Counter(text.mentions[0].types for text in texts)
    return sorted(texts, key=lambda t: chooser.expovariate(sizes[t.mentions[0].types] ** -0.5))
