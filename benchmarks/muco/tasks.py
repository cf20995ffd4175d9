"""Each corpus as a base set, support sets and test sets."""

import json
import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import spacy

from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Record

_DEV_SENTENCES, _FEWEST_FILTERED = 500, 100
_SNIPS_HELD_OUT = ("RateBook", "SearchCreativeWork")


@dataclass(frozen=True)
class Task:
    base: list[Record]
    labels: Collection[str]
    """The few-shot labels."""
    pool: list[Record]
    """Training sentences outside the base set. The first few hundred serve as dev data."""
    test: list[Record]
    filtered: list[Record] | None = None
    """The authors' own test sentences, where we have them."""
    published_sets: Path | None = None
    lang: str = "en"

    def scored(self, split: str) -> dict[str, list[Record]]:
        """The sentences to score on, as "whole" and "filtered".

        Filtered sentences have a few-shot entity and no other, as the authors' do. That set is left
        out if it is too small to say anything.
        """
        whole = self.test if split == "test" else self.pool[: self._dev_size]
        kept = [r for r in whole if r.entities and all(e.label in self.labels for e in r.entities)]
        kept = self.filtered if self.filtered and split == "test" else kept
        return ({"filtered": kept} if len(kept) >= _FEWEST_FILTERED else {}) | {"whole": whole}

    def support(self, shots: int, number: int) -> list[Record]:
        """Whole sentences, until each label has at least `shots` mentions."""
        if self.published_sets:
            return _read(self.published_sets / f"{shots}shot-{number}.txt")
        counts, chosen = Counter[str](), []
        for record in _shuffled(self.pool[self._dev_size :], number):
            marked = [entity.label for entity in record.entities if entity.label in self.labels]
            if any(counts[label] < shots for label in marked):
                counts.update(marked)
                chosen.append(record)
        return chosen

    @property
    def _dev_size(self) -> int:
        return min(_DEV_SENTENCES, len(self.pool) // 3)


def _read(path: Path) -> list[Record]:
    return read_annotations(path, spacy.blank("xx")).records


def _shuffled(records: Sequence[Record], seed: int | str = "pool") -> list[Record]:
    return random.Random(seed).sample(records, len(records))


def _labels(records: Sequence[Record]) -> set[str]:
    return {entity.label for record in records for entity in record.entities}


def _held_out(folder: str, suffix: str, labels: set[str], lang: str, data: Path) -> Task:
    train, test = (_read(data / folder / f"{part}.{suffix}") for part in ("train", "test"))
    base = [record for record in train if not _labels([record]) & labels]
    pool = [record for record in train if _labels([record]) & labels]
    return Task(_shuffled(base), labels, _shuffled(pool), test, lang=lang)


def _conll(data: Path) -> Task:
    authors = data / "conll2003" / "muco"
    return replace(
        _held_out("conll2003", "txt", {"PER"}, "en", data),
        base=_shuffled(_read(authors / "train_base.txt")),
        filtered=_read(authors / "test_few.txt"),
        published_sets=authors,
    )


def _anem(data: Path) -> Task:
    pool, test = (_read(data / "anem" / f"{part}.conll") for part in ("train", "test"))
    base = _read(data / "conll2003" / "muco" / "train_base.txt")
    return Task(_shuffled(base), _labels(pool), _shuffled(pool), test)


def _snips(data: Path) -> Task:
    def read(part: str, held_out: bool) -> list[Record]:
        path = data / "snips" / f"{part}.jsonl"
        rows = map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").splitlines()))
        texts = {" ".join(row["tokens"]) for row in rows if row["intent"] in _SNIPS_HELD_OUT}
        return [record for record in _read(path) if (record.text in texts) == held_out]

    pool = _shuffled(read("train", True))
    return Task(
        _shuffled(read("train", False)),
        _labels(pool),
        pool,
        _read(data / "snips/test.jsonl"),
        read("test", True),
    )


TASKS: dict[str, Callable[[Path], Task]] = {
    "conll2003": _conll,
    "re3d": partial(_held_out, "re3d", "conll", {"Person", "Nationality", "Weapon"}, "en"),
    "cluener": partial(
        _held_out, "cluener", "jsonl", {"game", "government", "name", "scene"}, "zh"
    ),
    "anem": _anem,
    "snips": _snips,
}
