"""Typed mentions in whole sentences, from Wikipedia and MedMentions."""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..wiki.definitions import Definition, Taxonomy
from ..wiki.exclusion import Excluded
from ..wiki.mentions import Mention, MentionFinder, Sentence
from ..wiki.passages import Page, Words, read_pages, split_sentences
from ..wiki.sampling import Sampler

BIOMEDICAL = "biomedical term"
_TOKEN = re.compile(r"(?:[A-Z]\.){2,}|'s\b|\w+(?:[-&]\w+|[.,]\d+)*|\S")
_LONGEST_SENTENCE = 45
# The shares of body text, leads and abstracts. Users' text is most like the first.
_SHARES = (0.5, 0.4, 0.1)


class Typed(NamedTuple):
    words: Words
    start: int
    end: int
    types: Sequence[str]
    """The last is the broadest."""

    @property
    def name(self) -> Words:
        return tuple(self.words[self.start : self.end])


def gather_mentions(data: Path, count: int, measured: Excluded) -> list[Typed]:
    """`data` holds wiki/passages.json.gz and the folder open."""
    pages = read_pages(data / "wiki" / "passages.json.gz")
    titles = {title for page in pages for title in page.titles}
    pages += [
        Page([row["title"]], split_sentences(" ".join(_TOKEN.findall(row["text"]))))
        for row in _rows(data, "leads")
        if row["title"] not in titles
    ]
    definitions = list(map(Taxonomy().define, pages))
    finder, chooser = MentionFinder(pages, definitions), random.Random(0)
    page_of = {t: n for n, page in enumerate(pages) if definitions[n] for t in page.titles}
    bodies = [*_body_sentences(data, finder, page_of), *_linked_sentences(data, page_of)]
    some = chooser.sample(range(len(pages)), min(len(pages), 2 * count))
    leads = [sentence for page in some for sentence in finder.sentences(page)]
    sizes = [round(share * count) for share in _SHARES]
    found = [
        *_drawn(bodies, definitions, sizes[0]),
        *_drawn(leads, definitions, sizes[1]),
        *_biomedical(data, sizes[2], chooser),
    ]
    return [own for own in found if " ".join(own.words) not in measured]


def _rows(data: Path, name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(data / "open" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _body_sentences(
    data: Path, finder: MentionFinder, page_of: dict[str, int]
) -> Iterator[Sentence]:
    for row in _rows(data, "bodies"):
        page = page_of.get(row["title"], -1)
        names = finder.own_names(page) if page >= 0 else set()
        for sentence in split_sentences(" ".join(_TOKEN.findall(row["text"]))):
            words = tuple(sentence.split())
            yield Sentence(words, list(finder.mentions_in(words, names, page)))


def _linked_sentences(data: Path, page_of: dict[str, int]) -> Iterator[Sentence]:
    for row in _rows(data, "linked"):
        for start, end, title in row["links"]:
            if (page := page_of.get(title[:1].upper() + title[1:])) is not None:
                before = _TOKEN.findall(row["text"][:start].rpartition(". ")[2])
                name = _TOKEN.findall(row["text"][start:end])
                after = _TOKEN.findall("".join(row["text"][end:].partition(". ")[:2]))
                mention = Mention(len(before), len(before) + len(name), page)
                yield Sentence((*before, *name, *after), [mention] if name else [])


def _drawn(
    sentences: Sequence[Sentence], definitions: Sequence[Definition | None], count: int
) -> Iterator[Typed]:
    short = [own for own in sentences if len(own.words) <= _LONGEST_SENTENCE]
    sampler = Sampler(short, definitions, seed=0)
    for sentence, (start, end, page) in sampler.choose(count)[0]:
        yield Typed(sentence.words, start, end, sampler.label(page).split("/"))


def _biomedical(data: Path, count: int, chooser: random.Random) -> list[Typed]:
    """Common types are thinned, as in Wikipedia."""
    found = [
        Typed(tuple(row["tokens"]), start, end, [*types, BIOMEDICAL])
        for row in _rows(data, "medmentions")
        if len(row["tokens"]) <= _LONGEST_SENTENCE
        for start, end, types in row["mentions"]
    ]
    sizes = Counter(own.types[0] for own in found)
    return sorted(found, key=lambda own: chooser.expovariate(sizes[own.types[0]] ** -0.5))[:count]
