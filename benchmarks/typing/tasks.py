"""The tasks, and their scores."""

import random
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sklearn.metrics import f1_score

from spacy_c2f.data.records import Record

from ..harness import Figures
from .corpora import Corpus

SHOTS = {"Names only": 0, "1 shot": 1, "5 shots": 5, "Open": 5}


class Task(NamedTuple):
    labels: list[str]
    examples: list[Record]
    exhaustive: bool


class Answer(NamedTuple):
    marked: str
    given: str
    score: float
    name: str = ""
    text: int = 0
    """The index of the test record."""


def make_task(corpus: Corpus, kind: str, seed: int) -> Task:
    """An open task has two children of each parent, and never a catch-all."""
    labels = sorted(corpus.parents)
    if kind == "Open":
        children, chooser = defaultdict(list), random.Random(seed)
        for label in labels:
            if not label.lower().rpartition("-")[2].startswith("other") and label != "ORG":
                children[corpus.parents[label]].append(label)
        labels = [c for own in children.values() for c in chooser.sample(own, min(len(own), 2))]
    return Task(labels, corpus.examples(labels, SHOTS[kind], seed), kind != "Open")


def seeds_of(kind: str, sets: int) -> range:
    """Open tasks vary most, so they are drawn twice as often."""
    return range({"Names only": 1, "Open": 2 * sets}.get(kind, sets))


def score_answers(answers: Sequence[Answer], corpus: Corpus, task: Task) -> Figures:
    """An exhaustive task leaves out the entities that have none of the labels."""
    if task.exhaustive:
        answers = [answer for answer in answers if answer.marked in task.labels]
    marked = [a.marked if a.marked in task.labels else corpus.parent_of(a.marked) for a in answers]
    right = [answer.given == label for answer, label in zip(answers, marked, strict=True)]
    gaps: dict[int, float] = defaultdict(float)
    for answer, is_right in zip(answers, right, strict=True):
        gaps[min(int(10 * answer.score), 9)] += answer.score - is_right
    present = sorted(set(task.labels) & set(marked))
    return {
        "accuracy": fmean(right),
        "macro": f1_score(marked, [a.given for a in answers], labels=present, average="macro"),
        "calibration": float(sum(map(abs, gaps.values())) / len(answers)),
    }
