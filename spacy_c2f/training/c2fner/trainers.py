"""c2f_coarse, and c2f_refine with the finetune method, under `spacy train`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from spacy.language import Language
from spacy.training import Example
from spacy.util import logger

from ...errors import C2FError
from ...pipeline.coarse import CoarseRecognizer
from ...pipeline.fine import FineRecognizer
from ...pipeline.loading import load
from ...pipeline.settings import CoarseSettings
from ..model_choice import default_sentence_model
from ..privacy import note_strings
from ..request import Request
from ..targets import Target, labels_of, read_target
from .coarse_stage import CoarseTraining, MarginLoss
from .fine_stage import FineSettings, FineTraining, marked_target
from .finetuning import prepare_finetuning


@dataclass
class CoarseTrainer:
    pipe: CoarseRecognizer
    loss: MarginLoss | None
    settings: CoarseSettings

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        checkpoint: str | None = None,
    ) -> None:
        """Load the encoder, or a token-classification `checkpoint`, and cluster the entities."""
        pipe = self.pipe
        targets = [read_target(example, self.settings.seed) for example in get_examples()]
        pipe.remembered = pipe.training = None
        if checkpoint:
            pipe.model.start_from_checkpoint(checkpoint)
            self._refuse_unknown_labels(targets)
        elif not (source := pipe.own_encoder.source):
            raise C2FError(
                f"The encoder of '{pipe.name}' has no name. Set it under "
                f"[components.{pipe.name}.model.encoder] in the config."
            )
        elif labels := labels_of(targets):
            pipe.model.start_from_encoder(source, labels)
        else:
            raise C2FError(
                f"'{pipe.name}' found no entities in its training data. Give it annotated "
                "examples, or name a checkpoint under [initialize.components]."
            )
        if labels_of(targets):
            pipe.training = self._new_training()
            pipe.remembered = pipe.training.prepare(targets)

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        pipe = self.pipe
        if pipe.training is None:
            pipe.encoder  # noqa: B018 - raises if there are no weights
            pipe.training = self._new_training()
            if pipe.remembered and pipe.remembered.prototypes:
                pipe.training.resume(pipe.remembered)
        targets = [read_target(example, self.settings.seed) for example in examples]
        self._refuse_unknown_labels(targets)
        return pipe.training.backward(targets, dropout)

    def _refuse_unknown_labels(self, targets: Sequence[Target]) -> None:
        if unknown := [label for label in labels_of(targets) if label not in self.pipe.labels]:
            raise C2FError(
                f"The training data has the labels {', '.join(unknown)}, but '{self.pipe.name}' "
                f"knows only {', '.join(self.pipe.labels)}. Rename them, or train from a plain "
                "encoder."
            )

    def _new_training(self) -> CoarseTraining:
        settings = self.settings
        if settings.name_model == "auto":
            settings = replace(settings, name_model=default_sentence_model(self.pipe.vocab.lang))
        return CoarseTraining(self.pipe.model, self.loss, settings)


@dataclass
class FineTrainer:
    pipe: FineRecognizer

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        coarse: str | None = None,
        label_file: str | None = None,
        parent: str | None = None,
        texts: str | None = None,
        loss: Callable | None = FineSettings.loss,
        clusters: int = FineSettings.clusters,
        neighbours: int = FineSettings.neighbours,
        votes: int = FineSettings.votes,
        bootstrap_every: int = FineSettings.bootstrap_every,
        seed: int = 0,
    ) -> None:
        """Take over the encoder of the `coarse` pipeline, and retrieve its prototypes."""
        if not coarse:
            raise C2FError(
                f"'{self.pipe.name}' has no coarse model to start from. Pass --paths.model, or set "
                f"`coarse` under [initialize.components.{self.pipe.name}]."
            )
        settings = FineSettings(loss, clusters, neighbours, votes, bootstrap_every)
        if nlp:
            note_strings(nlp)
        source = load(coarse, lang=self.pipe.vocab.lang)
        request = Request(get_examples(), labels=label_file, parent=parent, texts=texts, seed=seed)
        prepared = prepare_finetuning(source, request.read(source), settings, self.pipe.own_encoder)
        self.pipe.adopt(prepared.training.model, prepared.parents)
        self.pipe.training = prepared.training
        for note in prepared.notes:
            logger.warning(note)

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        pipe = self.pipe
        if pipe.training is None:
            pipe.encoder  # noqa: B018 - raises if there are no weights
            # Prototypes are not saved, so a loaded component goes on with the cross-entropy.
            pipe.training = FineTraining(pipe.model, [], None, FineSettings(loss=None))
        return pipe.training.backward([marked_target(e.reference) for e in examples], dropout)
