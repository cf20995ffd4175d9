"""c2f_coarse: finds entities, and keeps a memory of the ones that it was trained on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ..errors import C2FError
from ..models.name_reader import default_sentence_model
from ..models.tagger import EntityTagger, Found
from ..prototypes.memory import Memory
from ..prototypes.saving import dump_memory, restore_memory
from ..training.c2fner.coarse_stage import CoarseTraining, MarginLoss, TrainingSettings
from ..training.targets import read_target
from .recognizer import Recognizer


class CoarseRecognizer(Recognizer):
    REMEDY = (
        "Train it with `python -m spacy train`, or start from a Hugging Face checkpoint with "
        "spacy_c2f.load(NAME)."
    )

    def __init__(
        self,
        vocab: Vocab,
        model: EntityTagger,
        name: str,
        *,
        loss: MarginLoss | None,
        settings: TrainingSettings,
    ) -> None:
        self.vocab, self.model, self.name = vocab, model, name
        self.cfg: dict[str, Any] = {}
        self.scorer = get_ner_prf
        self.loss, self.settings = loss, settings
        self._memory: Memory | None = None
        self._training: CoarseTraining | None = None

    @property
    def memory(self) -> Memory | None:
        """Always that of today's weights: it is rebuilt here if training has changed them."""
        stale = self._memory is None or self._memory.fingerprint != self.encoder.fingerprint
        if self._training and stale:
            self._memory = self._training.build_memory()
        return self._memory

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Found]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            self._set_entities(doc, entities)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        checkpoint: str | None = None,
    ) -> None:
        """Load the encoder, or a token-classification `checkpoint`, and cluster the entities."""
        targets = [read_target(example, self.settings.seed) for example in get_examples()]
        labels = sorted({m.label_ for target in targets for m in target.mentions.values()})
        self._memory = self._training = None
        if checkpoint:
            self.model.start_from_checkpoint(checkpoint)
            self._refuse_stray(labels)
        elif not (source := self.model.encoder.source):
            raise C2FError(
                f"The encoder of '{self.name}' has no name. Set it under "
                f"[components.{self.name}.model.encoder] in the config."
            )
        elif labels:
            self.model.start_from_encoder(source, labels)
        else:
            raise C2FError(
                f"'{self.name}' found no entities in its training data. Give it annotated "
                "examples, or name a checkpoint under [initialize.components]."
            )
        if labels:
            self._training = self._new_training()
            self._memory = self._training.prepare(targets)

    def _refuse_stray(self, labels: Iterable[str]) -> None:
        if stray := sorted(set(labels) - set(self.labels)):
            raise C2FError(
                f"The training data has the labels {', '.join(stray)}, but '{self.name}' knows "
                f"only {', '.join(self.labels)}. Rename them, or train from a plain encoder."
            )

    def _new_training(self) -> CoarseTraining:
        name_model = self.settings.name_model
        if name_model == "auto":
            name_model = default_sentence_model(self.vocab.lang)
        return CoarseTraining(self.model, self.loss, replace(self.settings, name_model=name_model))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples = list(examples)
        validate_examples(examples, "CoarseRecognizer.update")
        if self._training is None:
            self.encoder  # noqa: B018 - raises if there are no weights
            self._training = self._new_training()
            if self._memory and self._memory.prototypes:
                self._training.resume(self._memory)
        targets = [read_target(example, self.settings.seed) for example in examples]
        self._refuse_stray(m.label_ for target in targets for m in target.mentions.values())
        return self._report(self._training.backward(targets, drop), sgd, losses)

    def finish_update(self, sgd: Optimizer) -> None:
        if self._training:
            self._training.optimizer.step(sgd.learn_rate, sgd.L2, sgd.grad_clip)

    def dump(self) -> dict[str, bytes]:
        return {**self.model.dump(), **dump_memory(self.memory)}

    def restore(self, files: dict[str, bytes]) -> None:
        self._training, self._memory = None, restore_memory(files)
        self.model.restore(files)
