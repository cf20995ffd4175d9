"""Measures one method on one support set, and trains the coarse models that this takes."""

import shutil
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from spacy_c2f import C2FError, load
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Record
from spacy_c2f.evaluation.scoring import score_entities
from spacy_c2f.prototypes.memory import PROTOTYPES_PER_LABEL
from spacy_c2f.training.model_choice import ENGLISH_MODEL
from spacy_c2f.training.request import Request
from spacy_c2f.training.splits.fitting import SplitsFit
from spacy_c2f.workflows.convert import convert

from ..caching import FrozenOutputs, encode_once
from ..harness import (
    CONFIGS,
    Figures,
    Results,
    as_options,
    digest,
    figures,
    placeable,
    run_module,
    score,
    train_here,
)
from .baselines import Rivals

IN_DOMAIN = "fewnerd"
RIVALS = ("protonet", "nnshot", "structshot", "regression")
# Whether the coarse stage has the margin loss, and whether the fine stage has the mixtures.
FINETUNED = {
    "finetune": (True, True),
    "no-margin": (False, True),
    "no-mixtures": (True, False),
    "plain": (False, False),
}
_DEV_SHARE, _BATCH_SENTENCES, _CROSS_DOMAIN_MARGIN = 0.03, 32, 0.2


@dataclass(frozen=True)
class Protocol:
    data: Path
    runs: Path
    corpus: str = IN_DOMAIN
    corpus_file: Path | None = None
    """The coarse corpus, unless it is Few-NERD."""
    plain_model: str | None = None
    """A finished model that was trained on that corpus with the cross-entropy alone."""
    split: str = "test"
    sets: tuple[int, ...] = (1, 2, 3)
    seeds: tuple[int, ...] = (0,)
    coarse_overrides: dict[str, Any] = field(default_factory=dict)
    fine_overrides: dict[str, Any] = field(default_factory=dict)
    name_model: str = ENGLISH_MODEL
    gpu_id: int = -1


class Cells:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self._results = protocol, Results(protocol.runs)
        self._blank = spacy.blank("en")
        self._corpus_file = protocol.corpus_file or protocol.data / "train.txt"
        self._test_file = protocol.data / f"{protocol.split}.txt"
        self._frozen = {True: FrozenOutputs(), False: FrozenOutputs()}
        self._memories: dict[int, Any] = {}

    def measure(
        self, method: str, labels: int, shots: int, prototypes: int = PROTOTYPES_PER_LABEL
    ) -> list[Figures]:
        """A result for each support set, and for each seed where the method depends on one."""
        protocol, found = self.protocol, []
        margin = FINETUNED[method][0] if method in FINETUNED else method not in RIVALS
        for number in protocol.sets:
            support = self._support_file(labels, shots, number)
            for seed in protocol.seeds if method in FINETUNED else [0]:
                settings = protocol.fine_overrides if method in FINETUNED else protocol.name_model
                inputs = digest(support, self._test_file, settings, prototypes)
                key = f"{self._model_name(margin)}, {method}, {support.stem}, seed {seed}, {inputs}"
                arguments: tuple[Any, ...]
                if method in FINETUNED:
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
        support = self._read(self._support_file(labels, 5, self.protocol.sets[0]))
        merged = {entity.label for record in support for entity in record.entities}
        return [
            replace(
                r, entities=tuple(e._replace(label=_merge(e.label, merged)) for e in r.entities)
            )
            for r in self._test
        ]

    @cached_property
    def _test(self) -> list[Record]:
        return self._read(self._test_file)

    def _read(self, path: Path) -> list[Record]:
        return read_annotations(path, self._blank).records

    def _support_file(self, labels: int, shots: int, number: int) -> Path:
        scheme = "fine" if labels == 66 else "medium-fine"
        return self.protocol.data / "support" / f"{scheme}-{shots}shot-{number}.jsonl"

    def _finetune(self, method: str, support: Path, labels: int, shots: int, seed: int) -> Figures:
        margin, mixtures = FINETUNED[method]
        overrides: dict[str, Any] = {
            "paths.model": str(self._model(margin)),
            # The last model counts, so no dev set is consulted.
            "paths.train": str(support),
            "paths.dev": str(support),
            "system.seed": seed,
            "initialize.after_init.epochs": 30 if shots == 1 else 20,
        } | self.protocol.fine_overrides
        if not mixtures:
            overrides["initialize.components.c2f_refine.loss"] = None
        start = time.perf_counter()
        nlp = train_here("finetune.cfg", overrides, self.protocol.gpu_id)
        seconds = time.perf_counter() - start
        fine: Any = nlp.get_pipe("c2f_refine")
        self._frozen[margin].lend(fine.encoder)
        return score(nlp, self.test(labels)) | {"seconds": seconds}

    @cached_property
    def _rivals(self) -> Rivals:
        nlp = load(self._model(margin=False))
        encode_once(nlp)
        corpus = self._read(self._coarse_corpus[0])
        return Rivals(nlp, corpus, self._test, self.protocol.name_model)

    def _rival(self, method: str, support: Path, labels: int) -> Figures:
        docs = getattr(self._rivals, method)(self._read(support))
        return figures(score_entities(zip(docs, self.test(labels), strict=True), {}))

    @cached_property
    def _fast_pipeline(self) -> Language:
        nlp = load(self._model(margin=True))
        encode_once(nlp)
        nlp.add_pipe("c2f_refine")
        return nlp

    def _fast(self, use_names: bool, support: Path, labels: int, prototypes: int) -> Figures:
        """The memory comes from Few-NERD's training text, without its labels."""
        nlp = self._fast_pipeline
        refiner: Any = nlp.get_pipe("c2f_refine")
        refiner.splits, refiner.memory = [], self._memories.get(prototypes)
        request = Request(
            examples=placeable(nlp, refiner.name, self._read(support))[0],
            texts=None if refiner.memory else self.protocol.data / "train.txt",
            exhaustive=True,
            use_names=use_names,
            name_model=self.protocol.name_model,
        )
        data = replace(request.read(nlp), memory_prototypes=prototypes)
        refiner.adopt(*SplitsFit(refiner, data).run()[0])
        self._memories[prototypes] = refiner.memory
        return score(nlp, self.test(labels))

    def _model_name(self, margin: bool) -> str:
        if self.protocol.plain_model and not margin:
            return self.protocol.plain_model
        inputs = digest(self._corpus_file, self.protocol.coarse_overrides)
        return f"{self.protocol.corpus}-{'margin' if margin else 'plain'}-{inputs}"

    @cached_property
    def _coarse_corpus(self) -> tuple[Path, Path]:
        stem = self.protocol.runs / "corpus" / self.protocol.corpus
        train, dev = (Path(f"{stem}-{part}.spacy") for part in ("train", "dev"))
        if self.protocol.corpus_file:
            convert(self._corpus_file, train, dev_output=dev, dev_share=_DEV_SHARE)
        else:
            convert(self._corpus_file, train, coarse=True)
            convert(self.protocol.data / "dev.txt", dev, coarse=True)
        return train, dev

    def _model(self, margin: bool) -> Path | str:
        """The folder of the coarse model, which is trained if it is not there."""
        protocol = self.protocol
        if protocol.plain_model and not margin:
            return protocol.plain_model
        folder = protocol.runs / "models" / self._model_name(margin)
        if folder.exists():
            return folder
        train, dev = self._coarse_corpus
        overrides: dict[str, Any] = {"paths.train": str(train), "paths.dev": str(dev)}
        if protocol.corpus_file:
            lengths = [len(record.tokens or ()) for record in self._read(train)]
            words = int(round(_BATCH_SENTENCES * sum(lengths) / len(lengths), -1))
            overrides["training.batcher.words"] = words
            overrides["components.c2f_coarse.loss.margin"] = _CROSS_DOMAIN_MARGIN
        overrides |= protocol.coarse_overrides
        if not margin:
            loss = "components.c2f_coarse.loss"
            overrides = {k: v for k, v in overrides.items() if not k.startswith(loss)} | {
                loss: None
            }
        scratch = protocol.runs / "training"
        options = ["--output", scratch, "--gpu-id", protocol.gpu_id, *as_options(overrides)]
        run_module("spacy", "train", CONFIGS / "coarse-paper.cfg", *options)
        folder.parent.mkdir(exist_ok=True)
        (scratch / "model-last").rename(folder)
        shutil.rmtree(scratch)
        return folder


def _merge(label: str, merged: set[str]) -> str:
    """The one of the 39 labels whose name lists `label`, as `art-music/film` does `art-film`."""
    parent, _, child = label.partition("-")
    for name in sorted(merged):
        if name.startswith(f"{parent}-") and f"/{child}/" in f"/{name.partition('-')[2]}/":
            return name
    raise C2FError(f"No label of the medium-fine support sets holds {label}. Unpack them again.")
