"""C2FNER's fine stage (3.2): the state of one training run of the finetune method."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from spacy.tokens import Doc
from spacy.util import minibatch

from ...errors import C2FError
from ...model.cosine import PrototypeLoss
from ...model.memory import LAST
from ...model.mentions import encode_mentions
from ...model.tagger import EntityTagger
from ...model.tags import TagSet, touching_odds
from ...training.loop import DROPOUT, AdamW, endless, take_steps
from ...training.schedule import warmup_then_decay
from .losses import fine_prototype_loss
from .retrieval import UNASSIGNED, bootstrap_prototypes, cover_classes, retrieve_prototypes
from .targets import Pass, Target, run_tagger

# The loop of `refine`. configs/finetune.cfg gives `spacy train` the same values.
BATCH, RATE = 4, 1e-4
EPOCHS, ONE_SHOT_EPOCHS, MIN_STEPS = 20, 30, 240


@dataclass(frozen=True)
class FineSettings:
    loss: PrototypeLoss | None = fine_prototype_loss
    clusters: int = 50
    neighbours: int = 6
    votes: int = 3
    bootstrap_every: int = 10
    by_token: bool = True
    """Whether the loss sees each token of an entity, and not their mean."""
    join_fragments: bool = True
    """Whether to penalise label changes between adjacent tokens. Rarer changes cost more."""

    def __post_init__(self) -> None:
        for name in ("clusters", "neighbours", "votes", "bootstrap_every"):
            if getattr(self, name) < 1:
                raise C2FError(f"{name} is {getattr(self, name)}. Give at least 1.")


@dataclass(frozen=True)
class Candidates:
    """The prototypes (k, d) that may be retrieved, and by label, which of them (k,)."""

    vectors: torch.Tensor
    reach: Mapping[str, torch.Tensor]


def marked_target(doc: Doc) -> Target:
    """IO tags from the Doc's entities. Every other token is O, even if it is not annotated."""
    tags = [f"I-{token.ent_type_}" if token.ent_type else "O" for token in doc]
    return Target(doc, tags, {(b"", ent.start, ent.end): ent for ent in doc.ents})


def fine_tags(labels: Sequence[str], docs: Sequence[Doc], join_fragments: bool) -> TagSet:
    """IO tags. Token by token, one name often gets two related labels, and both parts are wrong."""
    if not join_fragments:
        return TagSet.io(labels)
    marked = [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in doc] for doc in docs]
    return TagSet.io(labels, touching_odds(marked))


class FineTraining:
    def __init__(
        self,
        model: EntityTagger,
        support: Sequence[Target],
        candidates: Candidates | None,
        settings: FineSettings,
    ) -> None:
        """With no `candidates`, the loss is the cross-entropy alone."""
        self.model, self.settings, self._support = model, settings, support
        self._texts_seen = self._bootstraps = 0
        self.prototypes, self.assigned = self._retrieve(candidates)
        self.optimizer = AdamW(model.encoder, [*model.head.parameters(), self.prototypes])

    def _retrieve(self, candidates: Candidates | None) -> tuple[torch.nn.Parameter, torch.Tensor]:
        """Algorithm 1."""
        vectors, assigned = torch.zeros(0, self.model.encoder.width), torch.zeros(0).long()
        if candidates:
            mentions = [m for target in self._support for m in target.mentions.values()]
            entities = encode_mentions(self.model.encoder, mentions, "Retrieving")[:, LAST]
            targets = torch.tensor([self.model.tags.labels.index(m.label_) for m in mentions])
            reach = torch.stack([candidates.reach[mention.label_] for mention in mentions])
            distances = torch.cdist(entities, candidates.vectors).masked_fill(~reach, torch.inf)
            retrieved = retrieve_prototypes(distances, targets)
            vectors, assigned = cover_classes(candidates.vectors, retrieved, entities, targets)
        device = self.model.head.weight.device
        return torch.nn.Parameter(vectors.to(device)), assigned.to(device)

    def backward(self, targets: Sequence[Target], dropout: float) -> float:
        """Add the gradient of Eq. 11, and return the loss."""
        self._bootstrap_if_due()
        self._texts_seen += len(targets)
        result = run_tagger(self.model, targets, dropout)
        if result is None:
            return 0.0
        loss, is_assigned = result.cross_entropy, self.assigned != UNASSIGNED
        if self.settings.loss and is_assigned.any():
            vectors, labels = self._labelled(result)
            if len(labels):
                mixtures = self.prototypes[is_assigned], self.assigned[is_assigned]
                loss = loss + self.settings.loss(vectors, labels, *mixtures)
        loss.backward()
        return loss.item()

    def _labelled(self, result: Pass) -> tuple[torch.Tensor, torch.Tensor]:
        """The vectors (n, d) that Eq. 9 applies to, and their labels (n,)."""
        if self.settings.by_token:
            # The tags are O, and then one for each label.
            inside = result.tags > 0
            return result.tokens[inside], result.tags[inside] - 1
        labels = [self.model.tags.labels.index(m.label_) for _, m in result.mentions]
        return result.entities, result.tags.new_tensor(labels)

    def _bootstrap_if_due(self) -> None:
        # `spacy train` does not tell a component its epoch, so the texts are counted.
        settings = self.settings
        if self._texts_seen >= self._bootstraps * settings.bootstrap_every * len(self._support):
            self._bootstraps += 1
            self.assigned = bootstrap_prototypes(
                self.prototypes.detach(), self.assigned, settings.neighbours, settings.votes
            )

    def run(self, epochs: int, min_steps: int, seed: int) -> None:
        """The whole stage, for callers that are not `spacy train`."""
        support, shuffler = list(self._support), random.Random(seed)
        steps = max(epochs * math.ceil(len(support) / BATCH), min_steps)
        batches = endless(lambda: minibatch(shuffler.sample(support, len(support)), BATCH))
        backward, rates = partial(self.backward, dropout=DROPOUT), warmup_then_decay(RATE, steps)
        take_steps("Fine-tuning", steps, batches, backward, self.optimizer, rates)
