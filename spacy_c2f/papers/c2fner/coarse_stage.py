"""C2FNER's coarse stage (3.1): trains c2f_coarse, and builds its memory."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import torch
from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example
from spacy.util import minibatch

from ...errors import C2FError
from ...model.cosine import PrototypeLoss
from ...model.memory import LAST, Memory, ModelIdentity, average_clusters, condense, single_mentions
from ...model.mentions import encode_mentions
from ...model.tags import TagSet
from ...pipeline.coarse import CoarseRecognizer
from ...training.loop import DROPOUT, AdamW, endless, take_steps
from ...training.mention_sample import MentionKey, MentionSample
from ...training.model_choice import choose_name_reader
from ...training.privacy import forget_in_memory, note_strings
from .anchors import Anchors, fit_anchors
from .targets import Target, labels_of, read_target, run_tagger

# The head starts from random weights, so it gets a higher rate than the encoder.
HEAD_RATE_FACTOR = 10
_WARMUP_BATCH, _WARMUP_RATE = 32, 5e-5


class CoarseTraining:
    """The state of one run: the anchors, the optimizer, and the mentions for the memory."""

    def __init__(self, settings: "CoarseTrainer") -> None:
        model = settings.pipe.model
        self.model, self.loss, self.settings = model, settings.loss, settings
        # A checkpoint may have had any tag scheme, but from here on it learns BIO.
        model.tags = TagSet(model.tags.tags, strict=True)
        self.optimizer = AdamW(model.encoder, list(model.head.parameters()), HEAD_RATE_FACTOR)
        self._anchors: Anchors | None = None
        self._assigned: dict[MentionKey, int] = {}
        self._sample = MentionSample(settings.memory_mentions)
        self._readings: dict[MentionKey, torch.Tensor] = {}
        self._reader: ModelIdentity | None = None

    def prepare(self, targets: Sequence[Target]) -> Memory:
        """Cluster the corpus's entities (C2FNER 3.1), and return the starting weights' memory."""
        self._observe(targets)
        if self.loss is None:
            return self.build_memory()
        mentions = {key: span for target in targets for key, span in target.mentions.items()}
        spans = list(mentions.values())
        vectors = encode_mentions(self.model.encoder, spans, "Encoding entities")
        grouped_by = self._warmed_up(targets, spans) if self.settings.warmup_epochs else vectors
        classes = torch.tensor([self.model.tags.labels.index(span.label_) for span in spans])
        self._anchors, assigned = fit_anchors(
            vectors[:, LAST],
            grouped_by[:, LAST],
            classes,
            self.settings.clusters,
            self.settings.seed,
        )
        self._assigned = dict(zip(mentions, assigned.tolist(), strict=True))
        rows = {key: row for row, key in enumerate(mentions)}
        return self.build_memory(vectors[[rows[key] for key in self._sample.mentions()]])

    def resume(self, memory: Memory) -> None:
        """Continue training a loaded component, with its memory's prototypes as the anchors."""
        held = list(memory.prototypes.items())
        classes = [self.model.tags.labels.index(label) for label, p in held for _ in range(len(p))]
        vectors = torch.cat([prototypes.vectors[:, LAST] for _, prototypes in held])
        self._anchors = Anchors(vectors, torch.tensor(classes))

    def _warmed_up(self, targets: Sequence[Target], spans: list[Span]) -> torch.Tensor:
        """Mention vectors after training with cross-entropy alone. The weights are then reset."""
        by_length = sorted(targets, key=lambda target: len(target.doc.text))
        epoch, shuffler = (
            list(minibatch(by_length, _WARMUP_BATCH)),
            random.Random(self.settings.seed),
        )
        steps = self.settings.warmup_epochs * len(epoch)
        batches = endless(lambda: shuffler.sample(epoch, len(epoch)))
        backward, rates = partial(self.backward, dropout=DROPOUT), repeat(_WARMUP_RATE)
        with self.optimizer.trial():
            take_steps("Warming up", steps, batches, backward, self.optimizer, rates, decay=0.0)
            return encode_mentions(self.model.encoder, spans, "Encoding entities again")

    def backward(self, targets: Sequence[Target], dropout: float) -> float:
        """Add the gradient of Eq. 4, and return the loss."""
        self._observe(targets)
        result = run_tagger(self.model, targets, dropout)
        if result is None:
            return 0.0
        loss = result.cross_entropy + self._margin_loss(result.entities, result.mentions)
        loss.backward()
        return loss.item()

    def _margin_loss(
        self, entities: torch.Tensor, mentions: list[tuple[MentionKey, Span]]
    ) -> torch.Tensor | float:
        if self.loss is None or self._anchors is None or not mentions:
            return 0.0
        classes = torch.tensor([self.model.tags.labels.index(m.label_) for _, m in mentions])
        # An entity that was not clustered, such as an augmented one, takes its nearest anchor.
        nearest = self._anchors.nearest(entities.detach().cpu(), classes).tolist()
        assigned = torch.tensor(
            [
                self._assigned.get(key, near)
                for (key, _), near in zip(mentions, nearest, strict=True)
            ]
        )
        anchored = self._anchors.classes[assigned] == classes
        if not anchored.any():
            return 0.0
        inputs = self._anchors.vectors, assigned[anchored], self._anchors.classes
        return self.loss(entities[anchored], *(tensor.to(entities.device) for tensor in inputs))

    def _observe(self, targets: Iterable[Target]) -> None:
        for target in targets:
            for key, mention in target.mentions.items():
                self._sample.add(key, mention)

    def build_memory(self, vectors: torch.Tensor | None = None) -> Memory:
        """The memory under the current weights. Pass the sample's `vectors` if they are known."""
        encoder, settings, sample = self.model.encoder, self.settings, self._sample.mentions()
        spans = list(sample.values())
        if vectors is None:
            vectors = encode_mentions(encoder, spans, "Building the memory")
        readings = None
        if settings.name_model and spans:
            if unread := [key for key in sample if key not in self._readings]:
                asked = None if settings.name_model == "auto" else settings.name_model
                reader = choose_name_reader(settings.pipe.nlp, asked, memories=[])
                self._reader = reader.identity
                read = reader.read_mentions([sample[key] for key in unread], "Reading mentions")
                self._readings.update(zip(unread, read, strict=True))
            readings = torch.stack([self._readings[key] for key in sample])
        mentions, labels = single_mentions(vectors, readings), [span.label_ for span in spans]
        if settings.memory_prototypes is None:
            prototypes = average_clusters(mentions, labels, self._clusters(sample, vectors))
        else:
            prototypes = condense(mentions, labels, settings.memory_prototypes, settings.seed)
        return forget_in_memory(Memory(prototypes, encoder.fingerprint, self._reader))

    def _clusters(self, sample: dict[MentionKey, Span], vectors: torch.Tensor) -> torch.Tensor:
        """The margin loss's cluster for each mention, or new clusters if it has not made any."""
        if sample.keys() <= self._assigned.keys():
            return torch.tensor([self._assigned[key] for key in sample], dtype=torch.long)
        classes = torch.tensor([self.model.tags.labels.index(m.label_) for m in sample.values()])
        last, settings = vectors[:, LAST], self.settings
        return fit_anchors(last, last, classes, settings.clusters, settings.seed)[1]


@dataclass
class CoarseTrainer:
    """c2f_coarse under `spacy train`, with the settings of its config."""

    pipe: CoarseRecognizer
    loss: PrototypeLoss | None
    clusters: int
    warmup_epochs: int
    memory_mentions: int
    memory_prototypes: int | None
    name_model: str | None
    seed: int

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        checkpoint: str | None = None,
    ) -> None:
        """Load the encoder, or a token-classification `checkpoint`, and cluster the entities."""
        pipe = self.pipe
        # `spacy debug data` initialises frozen components too.
        frozen = (nlp or pipe.nlp).config["training"].get("frozen_components", ())
        if pipe.own_encoder.is_loaded and pipe.name in frozen:
            return
        note_strings(nlp or pipe.nlp)
        targets = [read_target(example, self.seed) for example in get_examples()]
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
            pipe.training = CoarseTraining(self)
            pipe.remembered = pipe.training.prepare(targets)

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        pipe = self.pipe
        if pipe.training is None:
            pipe.encoder  # noqa: B018 - raises if there are no weights
            pipe.training = CoarseTraining(self)
            if pipe.remembered and pipe.remembered.prototypes:
                pipe.training.resume(pipe.remembered)
        targets = [read_target(example, self.seed) for example in examples]
        self._refuse_unknown_labels(targets)
        return pipe.training.backward(targets, dropout)

    def _refuse_unknown_labels(self, targets: Sequence[Target]) -> None:
        if unknown := [label for label in labels_of(targets) if label not in self.pipe.labels]:
            raise C2FError(
                f"The training data has the labels {', '.join(unknown)}, but '{self.pipe.name}' "
                f"knows only {', '.join(self.pipe.labels)}. Rename them, or train from a plain "
                "encoder."
            )
