"""Sentences with typed mentions, from below the lead of a page and from biomedical abstracts."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from .mentions import Mention, MentionFinder, Sentence
from .passages import Words, split_sentences, tokenise
from .sources import read_rows

_SENTENCE = re.compile(r".+?(?:(?<=[a-z0-9)]{2})\.(?= +[A-Z])|$)")
# MedMentions' semantic types that name a kind of thing, and a definition's words for each.
BIOMEDICAL_TYPES = {
    "amino acid, peptide, or protein": "protein",
    "gene or genome": "gene",
    "disease or syndrome": "disease",
    "neoplastic process": "cancer",
    "mental or behavioral dysfunction": "mental disorder",
    "sign or symptom": "symptom",
    "organic chemical": "chemical compound",
    "pharmacologic substance": "drug",
    "antibiotic": "antibiotic",
    "body part, organ, or organ component": "organ",
    "tissue": "tissue",
    "cell": "cell",
    "cell component": "organelle",
    "bacterium": "bacterium",
    "virus": "virus",
    "fungus": "fungus",
    "mammal": "mammal",
    "plant": "flowering plant",
    "food": "food",
    "medical device": "medical device",
    "therapeutic or preventive procedure": "therapy",
    "diagnostic procedure": "diagnostic procedure",
    "laboratory procedure": "laboratory technique",
}


def body_sentences(
    data: Path, finder: MentionFinder, page_of: Mapping[str, int]
) -> Iterator[Sentence]:
    for row in read_rows(data, "bodies"):
        page = page_of.get(row["title"], -1)
        names = finder.own_names(page) if page >= 0 else set()
        for sentence in split_sentences(" ".join(tokenise(row["text"]))):
            words = tuple(sentence.split())
            yield Sentence(words, list(finder.mentions_in(words, names, page)))


def linked_sentences(data: Path, page_of: Mapping[str, int]) -> Iterator[Sentence]:
    """Sentences whose mentions are the links that Wikipedia's contributors made."""
    for row in read_rows(data, "linked"):
        text = row["text"]
        for sentence in _SENTENCE.finditer(text):
            words: list[str] = []
            mentions, at = [], sentence.start()
            for start, end, title in row["links"]:
                page, name = page_of.get(title[:1].upper() + title[1:]), tokenise(text[start:end])
                if page is not None and name and at <= start and end <= sentence.end():
                    words += tokenise(text[at:start])
                    mentions.append(Mention(len(words), len(words) + len(name), page))
                    words, at = words + name, end
            yield Sentence((*words, *tokenise(text[at : sentence.end()])), mentions)


def biomedical_sentences(data: Path) -> Iterator[tuple[Words, list[tuple[int, int, str]]]]:
    """Each sentence's words, and its mentions as start, end and a value of `BIOMEDICAL_TYPES`."""
    for row in read_rows(data, "medmentions"):
        mentions = [
            (start, end, BIOMEDICAL_TYPES[types[0]])
            for start, end, types in row["mentions"]
            if types[0] in BIOMEDICAL_TYPES
        ]
        if mentions:
            yield tuple(row["tokens"]), mentions
