"""The four corpora, each as examples to draw from, unlabelled text and test data."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy_c2f.data.records import Entity, Record

from ..harness import read_records

NAMES = ("fewnerd", "multiconer2", "dwie", "crossner")
_TEST_MENTIONS, _TEXT_MENTIONS, _TEXT_ARTICLES = 1500, 2500, 60
_CROSSNER_REMAINDERS = ("person", "organisation", "location", "misc")


@dataclass(frozen=True)
class Corpus:
    """An entity that has none of the fine labels is marked with its parent."""

    pool: list[Record]
    texts: list[Record]
    test: list[Record]
    parents: dict[str, str]
    """The parent of each fine label."""

    def parent_of(self, label: str) -> str:
        return self.parents.get(label, label)

    def examples(self, labels: Sequence[str], shots: int, seed: int) -> list[Record]:
        """Sentences with one mark each."""
        marks = [(record, entity) for record in self.pool for entity in record.entities]
        random.Random(seed).shuffle(marks)
        chosen = [[m for m in marks if m[1].label == label][:shots] for label in labels]
        return [
            replace(r, entities=(e,), complete=False)
            for label_marks in chosen
            for r, e in label_marks
        ]


def read_corpus(data: Path, name: str, split: str) -> Corpus:
    folder = data / name
    if name == "dwie":
        return _dwie(folder, split)
    if name == "fewnerd":
        train, test = read_records(folder / "train.txt"), read_records(folder / f"{split}.txt")
        parents = {e.label: e.label.partition("-")[0] for r in train for e in r.entities}
    elif name == "multiconer2":
        parents = json.loads((folder / "parents.json").read_text())
        dev, train = _take(read_records(folder / "train.jsonl"), _TEST_MENTIONS)
        test = dev if split == "dev" else read_records(folder / "test.jsonl")
    else:
        parents = json.loads((folder / "parents.json").read_text())
        remainders = {label: parents.pop(label) for label in _CROSSNER_REMAINDERS}
        train, dev, test = (
            _renamed(read_records(*sorted(folder.glob(f"*/{part}.jsonl"))), remainders)
            for part in ("train", "dev", "test")
        )
        dev, spare = _take(dev, _TEST_MENTIONS)
        train, test = train + spare, dev if split == "dev" else test
    texts, pool = _take(train, _TEXT_MENTIONS)
    return Corpus(pool, texts, _take(test, _TEST_MENTIONS)[0], parents)


def _dwie(folder: Path, split: str) -> Corpus:
    """Whole articles, and labels without their prefix, as a user would have them."""
    train, test = read_records(folder / "train.jsonl"), read_records(folder / f"{split}.jsonl")
    labels = {e.label: e.label.partition("-") for r in train for e in r.entities if "-" in e.label}
    short = {label: child for label, (_, _, child) in labels.items()}
    train, test = _renamed(train, short), _renamed(test, short)
    pool = [sentence for article in train[_TEXT_ARTICLES:] for sentence in _sentences(article)]
    parents = {child: parent for parent, _, child in labels.values()}
    return Corpus(pool, train[:_TEXT_ARTICLES], test, parents)


def _take(records: Sequence[Record], mentions: int) -> tuple[list[Record], list[Record]]:
    """A random part with about that many entities, and the rest."""
    by_text = {record.text: record for record in records if record.entities}
    rest, taken = random.Random(0).sample(list(by_text.values()), len(by_text)), []
    while rest and mentions > 0:
        taken.append(rest.pop())
        mentions -= len(taken[-1].entities)
    return taken, rest


def _renamed(records: Sequence[Record], renaming: dict[str, str]) -> list[Record]:
    def rename(entity: Entity) -> Entity:
        return entity._replace(label=renaming.get(entity.label, entity.label))

    return [replace(record, entities=tuple(map(rename, record.entities))) for record in records]


def _sentences(article: Record) -> Iterator[Record]:
    tokens: list[tuple[int, int]] = []
    for start, end in article.tokens or ():
        tokens.append((start, end))
        if article.text[start:end] in ".?!":
            first = tokens[0][0]
            inside = [e for e in article.entities if first <= e.start and e.end <= end]
            entities = tuple(Entity(e.start - first, e.end - first, e.label) for e in inside)
            offsets = tuple((a - first, b - first) for a, b in tokens)
            yield Record(article.text[first:end], entities, offsets)
            tokens = []
