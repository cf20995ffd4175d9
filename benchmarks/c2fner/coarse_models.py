"""The settings of a run, and the coarse models that its methods start from."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
from spacy.language import Language

from spacy_c2f.model.published import ENGLISH_SENTENCES
from spacy_c2f.papers.c2fner.finetuning import find_coarse
from spacy_c2f.tools.convert import convert
from spacy_c2f.tools.output import staged_folder

from ..harness import digest, read_records, train_here
from ..resuming import Stage, resuming
from .objectives.batch import Objective, train_with
from .objectives.container import Container
from .objectives.fcdc import Fcdc
from .objectives.protonet import ProtoNet
from .objectives.scl import Scl

IN_DOMAIN, MARGIN, PLAIN = "fewnerd", "margin", "plain"
OBJECTIVES: dict[str, type[Objective]] = {
    "protonet": ProtoNet,
    "SCL": Scl,
    "CONTaiNER": Container,
    "FCDC": Fcdc,
}
OBJECTIVE_FILE = "objective.safetensors"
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
    name_model: str = ENGLISH_SENTENCES
    gpu_id: int = -1


class CoarseModels:
    """A model's `kind` is its loss: MARGIN, PLAIN or one of the OBJECTIVES."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._corpus_file = protocol.corpus_file or protocol.data / "train.txt"

    def name(self, kind: str) -> str:
        if self._protocol.plain_model and kind == PLAIN:
            return self._protocol.plain_model
        inputs = digest(self._corpus_file, self._protocol.coarse_overrides)
        return f"{self._protocol.corpus}-{kind}-{inputs}"

    @cached_property
    def corpus(self) -> tuple[Path, Path]:
        """The training and dev files, with coarse labels."""
        protocol = self._protocol
        stem = protocol.runs / "corpus" / protocol.corpus
        train, dev = (Path(f"{stem}-{part}.spacy") for part in ("train", "dev"))
        if protocol.corpus_file:
            convert(self._corpus_file, train, dev_output=dev, dev_share=_DEV_SHARE)
        else:
            convert(self._corpus_file, train, coarse=True)
            convert(protocol.data / "dev.txt", dev, coarse=True)
        return train, dev

    def place(self, kind: str) -> str:
        """The model's name or folder, for `load`. A missing model is trained first."""
        if self._protocol.plain_model and kind == PLAIN:
            return self._protocol.plain_model
        folder = self._protocol.runs / "models" / self.name(kind)
        if not folder.exists():
            self._train(kind, folder)
        return str(folder)

    def _train(self, kind: str, folder: Path) -> None:
        overrides, gpu_id = self._overrides(kind), self._protocol.gpu_id
        with resuming(folder) as steps:

            def prepare(nlp: Language) -> None:
                if kind in OBJECTIVES:
                    train_with(OBJECTIVES[kind], nlp)
                training = find_coarse(nlp).training
                training.backward = Stage(
                    steps / "Training.pt", training.backward, training.optimizer
                )

            nlp = train_here("coarse-paper.cfg", overrides, gpu_id, prepare)
            with staged_folder(folder) as staged:
                nlp.to_disk(staged)
                if kind in OBJECTIVES:
                    weights = find_coarse(nlp).training.objective.state_dict()
                    safetensors.torch.save_file(weights, staged / OBJECTIVE_FILE)

    def _overrides(self, kind: str) -> dict[str, Any]:
        train, dev = self.corpus
        overrides: dict[str, Any] = {"paths.train": str(train), "paths.dev": str(dev)}
        if self._protocol.corpus_file:
            lengths = [len(record.tokens or ()) for record in read_records(train)]
            words = int(round(_BATCH_SENTENCES * sum(lengths) / len(lengths), -1))
            overrides["training.batcher.words"] = words
            overrides["components.c2f_coarse.loss.margin"] = _CROSS_DOMAIN_MARGIN
        overrides |= self._protocol.coarse_overrides
        if kind == MARGIN:
            return overrides
        loss = "components.c2f_coarse.loss"
        overrides = {k: v for k, v in overrides.items() if not k.startswith(loss)} | {loss: None}
        # No method retrieves from a rival's memory, and a full one takes minutes to build.
        return overrides | ({} if kind == PLAIN else {"components.c2f_coarse.memory_mentions": 1})
