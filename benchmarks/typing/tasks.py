"""The tasks, and their scores."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from sklearn.metrics import f1_score

from spacy_c2f.data.records import Record

from ..harness import Figures
from .corpora import Corpus

SHOTS = {"Names only": 0, "1 shot": 1, "5 shots": 5, "Not exhaustive": 5, "Half": 5, "Open": 5}
PARTIAL = ("Half", "Open")


class Task(NamedTuple):
    labels: list[str]
    examples: list[Record]
    exhaustive: bool
    scores_outsiders: bool = True
    """Whether an entity that has none of the labels counts. It never does in an exhaustive task."""


class Answer(NamedTuple):
    marked: str
    given: str
    score: float
    name: str = ""
    text: int = 0
    """The index of the test record."""
    in_table: bool = False
    """Whether the name table has the name, in any sense."""


def make_task(corpus: Corpus, kind: str, seed: int) -> Task:
    """A partial task has half of each parent's children, or two if open, and never a catch-all."""
    labels = sorted(corpus.parents)
    if kind in PARTIAL:
        children, chooser = defaultdict(list), random.Random(seed)
        for label in labels:
            if not is_catch_all(label):
                children[corpus.parents[label]].append(label)
        labels = [
            label
            for siblings in children.values()
            for label in chooser.sample(
                siblings, min(len(siblings), 2) if kind == "Open" else -(-len(siblings) // 2)
            )
        ]
    exhaustive = kind not in (*PARTIAL, "Not exhaustive")
    return Task(labels, corpus.examples(labels, SHOTS[kind], seed), exhaustive, kind in PARTIAL)


def seeds_of(kind: str, sets: int) -> range:
    """Open tasks vary most, so they are drawn twice as often."""
    return range({"Names only": 1, "Open": 2 * sets}.get(kind, sets))


def is_catch_all(label: str) -> bool:
    return label.lower().rpartition("-")[2].startswith("other") or label == "ORG"


def score_answers(
    answers: Sequence[Answer], corpus: Corpus, task: Task, unseen: Collection[str] = ()
) -> Figures:
    """Score the answers. The `unseen` labels, and the others, also get separate macro F1s.

    `outsiders` is the share wrongly given a label, among the entities of a split parent that have
    none of the task's labels.
    """
    parents = {corpus.parents[label] for label in task.labels}
    outsiders = [
        answer.given in task.labels
        for answer in answers
        if answer.marked not in task.labels and corpus.parent_of(answer.marked) in parents
    ]
    if task.exhaustive or not task.scores_outsiders:
        answers = [answer for answer in answers if answer.marked in task.labels]
    marked = [a.marked if a.marked in task.labels else corpus.parent_of(a.marked) for a in answers]
    right = [answer.given == label for answer, label in zip(answers, marked, strict=True)]
    gaps: dict[int, float] = defaultdict(float)
    for answer, is_right in zip(answers, right, strict=True):
        gaps[min(int(10 * answer.score), 9)] += answer.score - is_right
    present = sorted(set(task.labels) & set(marked))
    f1s = f1_score(marked, [a.given for a in answers], labels=present, average=None)
    parts: dict[str, list[float]] = defaultdict(list)
    for answer, is_right in zip(answers, right, strict=True):
        parts["inside" if answer.in_table else "outside"].append(is_right)
    for label, f1 in zip(present, f1s, strict=True):
        parts["unseen macro" if label in unseen else "seen macro"].append(f1)
    return {key: fmean(values) for key, values in parts.items()} | {
        "in table": len(parts["inside"]) / len(answers),
        "unseen labels": len(parts["unseen macro"]) / len(present),
        "accuracy": fmean(right),
        "macro": fmean(f1s),
        "outsiders": fmean(outsiders or [0]),
        "calibration": float(sum(map(abs, gaps.values())) / len(answers)),
    }
