"""C2FNER's coarse stage (3.1): the state of one training run of c2f_coarse."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat

import torch
from spacy.tokens import Span
from spacy.util import minibatch

from ...models.mentions import LAST, encode_mentions
from ...models.name_reader import NameReader
from ...models.tagger import EntityTagger
from ...models.tags import TagSet
from ...pipeline.settings import CoarseSettings
from ...prototypes.anchors import Anchors, fit_anchors
from ...prototypes.memory import Memory, ModelIdentity, average_clusters, condense, single_mentions
from ..loop import DROPOUT, endless, take_steps
from ..mention_sample import MentionKey, MentionSample
from ..optimizer import AdamW
from ..targets import Target, run_tagger

MarginLoss = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]

# The head starts from nothing, so it learns faster than the encoder.
_HEAD_RATE_FACTOR = 10
_WARMUP_BATCH, _WARMUP_RATE = 32, 5e-5


class CoarseTraining:
    def __init__(
        self, model: EntityTagger, loss: MarginLoss | None, settings: CoarseSettings
    ) -> None:
        self.model, self.loss, self.settings = model, loss, settings
        # A checkpoint may have had any tag scheme, but from here on it learns BIO.
        model.tags = TagSet(model.tags.tags, strict=True)
        self.optimizer = AdamW(model.encoder, list(model.head.parameters()), _HEAD_RATE_FACTOR)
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
        """With no corpus to cluster, let a trained component's memory anchor the loss."""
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
                reader = NameReader(settings.name_model)
                self._reader = reader.identity
                read = reader.read_mentions([sample[key] for key in unread], "Reading mentions")
                self._readings.update(zip(unread, read, strict=True))
            readings = torch.stack([self._readings[key] for key in sample])
        mentions, labels = single_mentions(vectors, readings), [span.label_ for span in spans]
        if settings.memory_prototypes is None:
            prototypes = average_clusters(mentions, labels, self._clusters(sample, vectors))
        else:
            prototypes = condense(mentions, labels, settings.memory_prototypes, settings.seed)
        return Memory(prototypes, encoder.fingerprint, self._reader)

    def _clusters(self, sample: dict[MentionKey, Span], vectors: torch.Tensor) -> torch.Tensor:
        """The margin loss's cluster for each mention, or new clusters if it has not made any."""
        if sample.keys() <= self._assigned.keys():
            return torch.tensor([self._assigned[key] for key in sample], dtype=torch.long)
        classes = torch.tensor([self.model.tags.labels.index(m.label_) for m in sample.values()])
        last, settings = vectors[:, LAST], self.settings
        return fit_anchors(last, last, classes, settings.clusters, settings.seed)[1]
