"""One run for each method, corpus and support set."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import load_config, registry

from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.records import Record
from spacy_c2f.tools.evaluate.scoring import score_entities

from ..harness import CONFIGS, Figures, Results, digest, train_here, write_records
from .authors_scorer import authors_f1
from .baselines.bert import bert
from .baselines.maml import maml
from .baselines.network import Network, Tagger, marked_docs
from .baselines.tapnet import tapnet
from .sharing import sharing_pretraining
from .tasks import TASKS, Task

_RIVALS = {"MAML": maml, "L-TapNet with CDT": tapnet, "BERT": bert}
METHODS = ("MUCO", "WS", "WPN", "PN", *_RIVALS)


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
    shared: bool = False
    """Whether the miner's support sets start from one pre-training."""
    _pretrained: dict[tuple[str, int], Tagger] = field(default_factory=dict)

    @cached_property
    def task(self) -> Task:
        return TASKS[self.corpus](self.data)

    def measure(self, method: str, shots: int, classes: int | None = None) -> list[Figures]:
        classes = classes or self.classes if method in ("MUCO", "WS") else 0
        name = f"{self.split}, {self._name(method, classes)}, {shots} shots"
        cell = Results(self.runs).cell
        return [cell(f"{name}, {n}", self._run, method, classes, shots, n) for n in self.sets]

    def _name(self, method: str, classes: int) -> str:
        recipe = digest(self.overrides, self.base_sentences, self.shared)
        return f"{self.corpus}-{method}-{classes}-{recipe}"

    def _run(self, method: str, classes: int, shots: int, number: int) -> Figures:
        task, scored = self.task, self.task.scored(self.split)
        support, test = task.support(shots, number), [r for part in scored.values() for r in part]
        if method in _RIVALS:
            docs = self._rival(method, shots, support, test)
        else:
            nlp = self._train_miner(method, classes, support, number)
            docs = list(nlp.pipe(self._unmarked(nlp, test)))
        figures = {}
        for name, records in scored.items():
            tagged, docs = docs[: len(records)], docs[len(records) :]
            scores = score_entities(zip(tagged, records, strict=True), {}, only=task.labels)
            figures[name] = scores.fine.macro_f1
            if "authors" not in figures:
                figures["authors"] = authors_f1(
                    tagged, marked_docs(self._blank, records), task.labels
                )
        return figures

    def _train_miner(
        self, method: str, classes: int, support: Sequence[Record], seed: int
    ) -> Language:
        kept = self.runs / "models" / self._name(method, classes)
        sharing = sharing_pretraining(kept, self.task.labels) if self.shared else nullcontext()
        with tempfile.TemporaryDirectory() as folder, sharing:
            examples = write_records(support, Path(folder, "support.jsonl"))
            base = write_records(self._base, Path(folder, "base.jsonl"))
            overrides = {
                "nlp.lang": self.task.lang,
                "paths.base": None if method == "PN" else base,
                "paths.train": examples,
                "paths.dev": examples,
                "system.seed": seed,
                "training.logger.progress_bar": None,
                "initialize.components.c2f_miner.method": "kmeans" if method == "WS" else "muco",
                "initialize.components.c2f_miner.classes": classes,
            }
            return train_here("miner.cfg", overrides | dict(self.overrides), self.gpu_id)

    def _rival(
        self, method: str, shots: int, support: Sequence[Record], test: Sequence[Record]
    ) -> list[Doc]:
        """The support sets of one size share the pre-training."""
        if (method, shots) not in self._pretrained:
            torch.manual_seed(0)
            config = load_config(CONFIGS / "miner.cfg", dict(self.overrides), interpolate=True)
            model = registry.resolve({"model": config["components"]["c2f_miner"]["model"]})["model"]
            base, labels = marked_docs(self._blank, self._base), sorted(self.task.labels)
            network = Network(model.pretrained(model.source), base)
            self._pretrained.clear()
            self._pretrained[method, shots] = _RIVALS[method](network, base, labels, shots)
        docs = self._unmarked(self._blank, test)
        found = self._pretrained[method, shots](marked_docs(self._blank, support), docs)
        for doc, entities in zip(docs, found, strict=True):
            doc.set_ents([Span(doc, *entity) for entity in entities])
        return docs

    @cached_property
    def _blank(self) -> Language:
        return spacy.blank(self.task.lang)

    @property
    def _base(self) -> list[Record]:
        return self.task.base[: self.base_sentences]

    @staticmethod
    def _unmarked(nlp: Language, records: Sequence[Record]) -> list[Doc]:
        return [make_doc(nlp, replace(record, entities=())) for record in records]
