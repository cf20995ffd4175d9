"""What a user adds after the first fit on news: known names, bare names, or checked suggestions."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from sklearn.metrics import f1_score

from spacy_c2f import refine, suggest
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.records import Entity, Record

from ..harness import Figures
from .corpora import Corpus
from .product import Product
from .tasks import Answer, Task, score_answers

_NAMES, _ROWS, _COMMON_LABEL = 300, 100, 50


class Newsroom:
    def __init__(self, product: Product, corpus: Corpus, task: Task) -> None:
        self._product, self._corpus, self._task = product, corpus, task
        marks = (
            (record.text[start:end], label)
            for record in (*corpus.texts, *corpus.pool)
            for start, end, label in record.entities
            if label in corpus.parents
        )
        labels: dict[str, Counter[str]] = defaultdict(Counter)
        for name, label in marks:
            labels[name][label] += 1
        commonest = sorted(labels, key=lambda name: (-labels[name].total(), name))[:_NAMES]
        self._names = {name: labels[name].most_common(1)[0][0] for name in commonest}

    def measure(self) -> Figures:
        return dict(self._variants())

    def _variants(self) -> Iterator[tuple[str, Figures]]:
        product, task, corpus = self._product, self._task, self._corpus
        product.fit(task, with_text=True, with_parents=False)
        plain = product.answers(corpus.test)
        yield "Five examples a label", self._score(plain, plain)
        product.refiner.configure("one_label_per_name", False)
        yield "Each mention decided alone", self._score(product.answers(corpus.test), plain)
        product.refiner.configure("one_label_per_name", None)
        yield "Behind a dictionary of the names", self._score(map(self._look_up, plain), plain)
        with TemporaryDirectory() as folder:
            refine(product.nlp, self._checked_sheet(Path(folder) / "sheet.csv"), add=True)
        yield f"{_ROWS} rows from `suggest`", self._score(product.answers(corpus.test), plain)
        by_label = defaultdict(list)
        for name, label in self._names.items():
            by_label[label].append(name)
        product.fit(task, with_text=True, with_parents=False, names=by_label)
        yield "The names as known names", self._score(product.answers(corpus.test), plain)
        bare = [
            Record(name, (Entity(0, len(name), known_label),))
            for name, known_label in self._names.items()
        ]
        product.fit(task._replace(examples=task.examples + bare), True, with_parents=False)
        yield "The names as bare examples", self._score(product.answers(corpus.test), plain)

    def _look_up(self, answer: Answer) -> Answer:
        label, parent_of = self._names.get(answer.name), self._corpus.parent_of
        is_known = label and parent_of(label) == parent_of(answer.marked)
        return answer._replace(given=label, score=1.0) if label and is_known else answer

    def _checked_sheet(self, path: Path) -> Path:
        """Fill in a `suggest` sheet from the corpus's marks. A row with no mark stays unchecked."""
        nlp, articles = self._product.nlp, self._corpus.texts
        texts = [make_doc(nlp, replace(record, entities=())) for record in articles]
        suggest(nlp, texts, path, count=_ROWS, examples=self._task.examples)
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        for row in rows:
            article = next((record for record in articles if row["text"] in record.text), None)
            start = article.text.index(row["text"]) + int(row["start"]) if article else -1
            for mark in article.entities if article else ():
                if mark[:2] == (start, start + len(row["entity"])):
                    row.update(checked="x", label=mark.label)
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def _score(
        self, answers: Iterator[Answer] | Sequence[Answer], plain: Sequence[Answer]
    ) -> Figures:
        answers = list(answers)
        given = defaultdict(list)
        for answer in answers:
            given[answer.text, answer.name, self._corpus.parent_of(answer.marked)].append(
                answer.given
            )
        before, after = _f1_of_common_labels(plain), _f1_of_common_labels(answers)
        return score_answers(answers, self._corpus, self._task) | {
            "two labels": fmean(
                len(set(labels)) > 1 for labels in given.values() if len(labels) > 1
            ),
            "largest loss": max(
                0, *(before[label] - after[label] for label in before if label in self._task.labels)
            ),
        }


def _f1_of_common_labels(answers: Sequence[Answer]) -> dict[str, float]:
    marked, given = [answer.marked for answer in answers], [answer.given for answer in answers]
    common = [label for label, size in Counter(marked).items() if size >= _COMMON_LABEL]
    return dict(zip(common, f1_score(marked, given, labels=common, average=None), strict=True))
