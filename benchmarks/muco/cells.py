"""One training run of configs/miner.cfg for each method, corpus and support set."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy_c2f.data.docs import make_doc
from spacy_c2f.evaluation.scoring import score_entities

from ..harness import Figures, Results, digest, train_here, write_records
from .tasks import TASKS, Task

METHODS = {"MUCO": "muco", "WS": "kmeans", "WPN": "muco"}


@dataclass(frozen=True)
class Cells:
    data: Path
    corpus: str
    runs: Path
    split: str
    sets: Sequence[int]
    base_sentences: int | None
    classes: int
    overrides: Mapping[str, Any]
    gpu_id: int

    @cached_property
    def task(self) -> Task:
        return TASKS[self.corpus](self.data)

    def measure(self, method: str, shots: int, classes: int | None = None) -> list[Figures]:
        classes = 0 if method == "WPN" else classes or self.classes
        results, recipe = Results(self.runs), digest(self.overrides, self.base_sentences)
        name = f"{self.split}, {self.corpus}, {method}, {classes} classes, {shots} shots, {recipe}"
        return [
            results.cell(f"{name}, {n}", self._run, method, classes, shots, n) for n in self.sets
        ]

    def _run(self, method: str, classes: int, shots: int, number: int) -> Figures:
        task = self.task
        with tempfile.TemporaryDirectory() as folder:
            support = write_records(task.support(shots, number), Path(folder, "support.jsonl"))
            overrides = {
                "nlp.lang": task.lang,
                "paths.base": write_records(
                    task.base[: self.base_sentences], Path(folder, "base.jsonl")
                ),
                "paths.train": support,
                "paths.dev": support,
                "system.seed": number,
                "training.logger.progress_bar": None,
                "initialize.components.c2f_miner.method": METHODS[method],
                "initialize.components.c2f_miner.classes": classes,
            }
            nlp = train_here("miner.cfg", overrides | dict(self.overrides), self.gpu_id)
        figures = {}
        for name, records in task.scored(self.split).items():
            docs = nlp.pipe(make_doc(nlp, replace(record, entities=())) for record in records)
            scores = score_entities(zip(docs, records, strict=True), {}, only=task.labels)
            figures[name] = scores.fine.macro_f1
        return figures
