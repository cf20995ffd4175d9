"""Measures one method on one support set."""

import time
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from spacy.language import Language

from spacy_c2f import C2FError, load
from spacy_c2f.data.docs import make_example
from spacy_c2f.data.labels import labels_of
from spacy_c2f.data.records import Record
from spacy_c2f.fit.splits.fitting import SplitsFit
from spacy_c2f.model.memory import PROTOTYPES_PER_LABEL
from spacy_c2f.model.tags import TagSet
from spacy_c2f.papers.c2fner.fine_stage import marked_target
from spacy_c2f.papers.c2fner.finetuning import find_coarse
from spacy_c2f.tools.evaluate.scoring import score_entities
from spacy_c2f.training.request import Request

from ..caching import FrozenOutputs, encode_once
from ..harness import Figures, Results, digest, figures, placeable, read_records, score, train_here
from .baselines import Rivals
from .coarse_models import MARGIN, OBJECTIVE_FILE, PLAIN, CoarseModels, Protocol
from .objectives.batch import train_with
from .objectives.container import Container
from .objectives.scl import FineScl

# The coarse model, and how `Rivals` tags with it.
RIVALS = {
    "mean": (PLAIN, "nearest_mean"),
    "nnshot": (PLAIN, "nnshot"),
    "structshot": (PLAIN, "structshot"),
    "regression": (PLAIN, "regression"),
    "protonet": ("protonet", "nearest_mean"),
}
# The coarse model, and whether the fine stage has the mixtures.
FINETUNED = {
    "finetune": (MARGIN, True),
    "no-margin": (PLAIN, True),
    "no-mixtures": (MARGIN, False),
    "plain": (PLAIN, False),
    "SCL": ("SCL", False),
    "FCDC": ("FCDC", False),
    "CONTaiNER": ("CONTaiNER", False),
    "finetune-default": (MARGIN, True),
    "plain-default": (PLAIN, False),
}
# The paper's settings that differ from finetune.cfg. Methods that end in DEFAULT do not use them.
PAPER_RECIPE = {"initialize.components.c2f_refine.join_fragments": False}
DEFAULT = "-default"


class Cells:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self._results = protocol, Results(protocol.runs)
        self.models = CoarseModels(protocol)
        self._test_file = protocol.data / f"{protocol.split}.txt"
        self._frozen: dict[str, FrozenOutputs] = defaultdict(FrozenOutputs)
        self._rivals: dict[str, Rivals] = {}
        self._memories: dict[int, Any] = {}

    def measure(
        self, method: str, labels: int, shots: int, prototypes: int = PROTOTYPES_PER_LABEL
    ) -> list[Figures]:
        """A result for each support set, and for each seed where the method depends on one."""
        protocol, found = self.protocol, []
        model = self.models.name((FINETUNED.get(method) or RIVALS.get(method) or [MARGIN])[0])
        for number in protocol.sets:
            support = self._support_file(labels, shots, number)
            for seed in protocol.seeds if method in FINETUNED else [0]:
                settings = protocol.fine_overrides if method in FINETUNED else protocol.name_model
                inputs = digest(support, self._test_file, settings, prototypes)
                key = f"{model}, {method}, {support.stem}, seed {seed}, {inputs}"
                arguments: tuple[Any, ...]
                if method == "CONTaiNER":
                    arguments = self._container, support, labels, seed
                elif method in FINETUNED:
                    arguments = self._finetune, method, support, labels, shots, seed
                elif method in RIVALS:
                    arguments = self._rival, method, support, labels
                else:
                    arguments = self._fast, method == "fast", support, labels, prototypes
                found.append(self._results.cell(key, *arguments))
        return found

    def test(self, labels: int) -> list[Record]:
        if labels == 66:
            return self._test
        merged = set(labels_of(self.support(labels, 5)))
        return [
            replace(
                r, entities=tuple(e._replace(label=_merge(e.label, merged)) for e in r.entities)
            )
            for r in self._test
        ]

    @cached_property
    def _test(self) -> list[Record]:
        return read_records(self._test_file)

    def support(self, labels: int, shots: int) -> list[Record]:
        """The first support set."""
        return read_records(self._support_file(labels, shots, self.protocol.sets[0]))

    def _support_file(self, labels: int, shots: int, number: int) -> Path:
        scheme = "fine" if labels == 66 else "medium-fine"
        return self.protocol.data / "support" / f"{scheme}-{shots}shot-{number}.jsonl"

    def _finetune(self, method: str, support: Path, labels: int, shots: int, seed: int) -> Figures:
        kind, mixtures = FINETUNED[method]
        overrides: dict[str, Any] = {
            "paths.model": self.models.place(kind),
            # The last model counts, so no dev set is consulted.
            "paths.train": str(support),
            "paths.dev": str(support),
            "system.seed": seed,
            "initialize.after_init.epochs": 30 if shots == 1 else 20,
            **({} if method.endswith(DEFAULT) else PAPER_RECIPE),
            **self.protocol.fine_overrides,
        }
        if not mixtures:
            overrides["initialize.components.c2f_refine.loss"] = None
        start = time.perf_counter()
        prepare = partial(train_with, FineScl) if method == "SCL" else None
        nlp = train_here("finetune.cfg", overrides, self.protocol.gpu_id, prepare)
        seconds = time.perf_counter() - start
        fine: Any = nlp.get_pipe("c2f_refine")
        self._frozen[kind].lend(fine.encoder)
        return score(nlp, self.test(labels)) | {"seconds": seconds}

    def _container(self, support: Path, labels: int, seed: int) -> Figures:
        """Tune CONTaiNER with its own loss, then tag by the nearest support token."""
        torch.manual_seed(seed)
        folder, records = self.models.place("CONTaiNER"), read_records(support)
        nlp = load(folder)
        model = find_coarse(nlp).model
        model.start_head(TagSet.io(sorted(labels_of(records))))
        objective = Container(model.encoder.width, 0).to(model.head.weight.device)
        objective.load_state_dict(safetensors.torch.load_file(Path(folder, OBJECTIVE_FILE)))
        objective.tune(model, [marked_target(make_example(nlp, r).reference) for r in records])
        docs = Rivals(nlp, [], self._test, self.protocol.name_model).nnshot(records)
        return figures(score_entities(zip(docs, self.test(labels), strict=True), {}))

    def _rival(self, method: str, support: Path, labels: int) -> Figures:
        kind, way = RIVALS[method]
        if kind not in self._rivals:
            encode_once(nlp := load(self.models.place(kind)))
            corpus = read_records(self.models.corpus[0])
            self._rivals[kind] = Rivals(nlp, corpus, self._test, self.protocol.name_model)
        docs = getattr(self._rivals[kind], way)(read_records(support))
        return figures(score_entities(zip(docs, self.test(labels), strict=True), {}))

    @cached_property
    def _fast_pipeline(self) -> Language:
        nlp = load(self.models.place(MARGIN))
        encode_once(nlp)
        nlp.add_pipe("c2f_refine")
        return nlp

    def _fast(self, use_names: bool, support: Path, labels: int, prototypes: int) -> Figures:
        """The memory comes from Few-NERD's training text, without its labels."""
        nlp = self._fast_pipeline
        refiner: Any = nlp.get_pipe("c2f_refine")
        refiner.splits, refiner.memory = [], self._memories.get(prototypes)
        request = Request(
            examples=placeable(nlp, refiner.name, read_records(support))[0],
            texts=None if refiner.memory else self.protocol.data / "train.txt",
            exhaustive=True,
            use_names=use_names,
            name_model=self.protocol.name_model,
        )
        data = replace(request.read(nlp), memory_prototypes=prototypes)
        refiner.adopt(*SplitsFit(refiner, data).run()[0])
        self._memories[prototypes] = refiner.memory
        return score(nlp, self.test(labels))


def _merge(label: str, merged: set[str]) -> str:
    """The one of the 39 labels whose name lists `label`, as `art-music/film` does `art-film`."""
    parent, _, child = label.partition("-")
    for candidate in sorted(merged):
        if (
            candidate.startswith(f"{parent}-")
            and f"/{child}/" in f"/{candidate.partition('-')[2]}/"
        ):
            return candidate
    raise C2FError(f"No label of the medium-fine support sets holds {label}. Unpack them again.")
