"""MUCO's recipe (3.4): mine, pre-train on the base classes, and fine-tune on the few-shot ones."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.training import Example

from ...data.annotations import read_annotations
from ...data.docs import make_example
from ...errors import C2FError
from ...model.cosine import BASE_CLASSES, PrototypeLoss
from ...model.encoder import Encoder
from ...model.finder import Finder
from ...model.tags import TagSet, touching_odds
from ...pipeline.miner import Miner
from ...training.privacy import note_strings
from ..c2fner.targets import UNKNOWN_TAG, Target, labels_of, read_target, tag_ids
from .mining import OUTSIDE, UNKNOWN, Mining, class_names, joint_targets, mine_classes
from .token_table import TokenTable
from .token_training import Course, EncoderTrainer, Lesson, TokenTrainer

SoftLabels = dict[tuple[str, ...], torch.Tensor]
"""By a text's words, its tokens' shares in the mined classes (tokens, classes)."""


class MinerTraining:
    """The last stage, which spaCy's loop drives."""

    def __init__(
        self, finder: Finder, encoder: Encoder, loss: PrototypeLoss, mined: SoftLabels
    ) -> None:
        self.finder, self._encoder, self._mined = finder, encoder, mined
        self._frozen = bool(finder.network.whitening)
        trained = None if self._frozen else encoder
        self.trainer = TokenTrainer(finder.network, torch.zeros(0), 0, loss, trained)
        self.optimizer = self.trainer.optimizer

    def place_new_labels(self, support: Sequence[Target]) -> None:
        """Start their prototypes halfway between their tokens and the base labels' mean."""
        network, tags, base = self.finder.network, self.finder.tags, self.finder.base
        new = [column for column, tag in enumerate(tags) if column and tag[2:] not in base]
        features = TokenTable([target.doc for target in support]).encode(
            self._encoder, self._frozen
        )
        ids = _tags(support, tags)
        rows = torch.isin(ids, torch.tensor(new)) & features.visible
        if not rows.any():
            return
        targets = torch.nn.functional.one_hot(ids[rows], len(network.prototypes)).float()
        network.imprint(network.prepare(features.vectors[rows]), targets)
        for prefix in ("B-", "I-"):
            columns = [column for column in new if tags[column].startswith(prefix)]
            network.lean(columns, [tags.index(prefix + label) for label in base])

    def backward(self, targets: Sequence[Target], dropout: float) -> float:
        """Add the gradient of Eq. 7, and return the loss."""
        table, network = TokenTable([target.doc for target in targets]), self.finder.network
        if not table.passages:
            return 0.0
        rate = None if self._frozen else dropout
        rows, features = table.read(self._encoder, table.passages, self._frozen, rate)
        inputs, count = network.prepare(features), len(self.finder.tags)
        tags = _tags(targets, self.finder.tags)[rows]
        labels = torch.cat([self._soft_labels(target) for target in targets])[rows]
        wanted = joint_targets(tags.clamp(min=0), count, labels.nan_to_num() * (tags == 0)[:, None])
        # In a text that was not mined, any mined class is a correct answer for an O token.
        unmined = labels.isnan().any(dim=1) & (tags == 0)
        with torch.no_grad():
            predicted = network.probabilities(inputs[unmined]) + 1e-9
        predicted[:, 1:count] = 0
        wanted[unmined] = predicted / predicted.sum(dim=1, keepdim=True)
        return self.trainer.backward(inputs, Lesson(wanted, (tags != UNKNOWN_TAG).float()))

    def _soft_labels(self, target: Target) -> torch.Tensor:
        unknown = torch.full((len(target.doc), len(self.finder.mined)), torch.nan)
        return self._mined.get(_words(target), unknown)


class Recipe(NamedTuple):
    mining: Mining
    mapping: Course
    pretraining: Course
    loss: PrototypeLoss


def pretrain(
    encoder: Encoder,
    base: Sequence[Target],
    support: Sequence[Target],
    labels: Sequence[str],
    recipe: Recipe,
) -> tuple[Finder, SoftLabels]:
    """Mine both corpora, and train on `base`. Return the soft labels of `support` too.

    Each of the `labels` gets prototypes, whether or not a corpus has it.
    """
    base_labels, tag_set = labels_of(base), TagSet.bio(labels)
    table = TokenTable([target.doc for target in (*base, *support)])
    tags, size = _tags([*base, *support], tag_set.tags), len(tag_set.tags)
    frozen = not encoder.start_training()
    encoder.stop_training()
    features = table.encode(encoder, frozen, "Encoding")
    known = (tags != UNKNOWN_TAG) & features.visible
    if frozen:
        trainer = TokenTrainer(
            features.whiten(known, BASE_CLASSES), features.vectors, recipe.mining.seed, recipe.loss
        )
    else:
        trainer = EncoderTrainer(table, features.vectors, recipe.mining.seed, recipe.loss, encoder)
    classes = torch.where(tags > 0, (tags - 1) // 2, OUTSIDE).masked_fill(~known, UNKNOWN)
    mined = mine_classes(trainer, classes, recipe.mining, recipe.mapping)
    targets = joint_targets(tags.clamp(min=0), size, mined)
    in_base = torch.arange(len(table)) < table.starts[len(base)]
    if base_labels:
        trainer.run(Lesson(targets, (known & in_base).float()), recipe.pretraining, "Pre-training")
    else:
        trainer.begin(Lesson(targets, known.float()))
    finder = Finder(
        network=trainer.network,
        tags=tag_set.tags,
        mined=class_names(mined.shape[1]),
        gives={label: label for label in labels},
        base=base_labels or labels,
        reach=0.0,
        fingerprint="",
        touching=touching_odds([target.tags for target in (*base, *support)]),
    )
    by_text = mined[~in_base].split([len(target.doc) for target in support])
    return finder, {_words(target): soft for target, soft in zip(support, by_text, strict=True)}


def _tags(targets: Sequence[Target], known: Sequence[str]) -> torch.Tensor:
    return torch.tensor(tag_ids([tag for target in targets for tag in target.tags], known))


def _words(target: Target) -> tuple[str, ...]:
    return tuple(token.text for token in target.doc)


@dataclass
class MinerTrainer:
    """c2f_miner under `spacy train`."""

    pipe: Miner
    loss: PrototypeLoss

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        base: str | None = None,
        method: str = Mining.method,
        classes: int | None = Mining.classes,
        pair_threshold: float | None = None,
        mapping_epochs: float = 3.0,
        base_epochs: float = 10.0,
        base_rate: float = 2e-5,
        batch_tokens: int = 2000,
        min_steps: int = 40,
        seed: int = 0,
    ) -> None:
        """Mine the examples and the `base` corpus together, and pre-train on that corpus."""
        nlp = nlp or self.pipe.nlp
        if not self.pipe.model.source:
            raise C2FError(
                f"The encoder of '{self.pipe.name}' has no name. Set it under "
                f"[components.{self.pipe.name}.model] in the config."
            )
        if pair_threshold is None:
            # A threshold leaves only tokens near entities as O, which would pull O towards them.
            pair_threshold = Mining.pair_threshold if classes is None else 0.0
        mapping, pretraining = (
            Course(epochs, base_rate, batch_tokens, min_steps)
            for epochs in (mapping_epochs, base_epochs)
        )
        recipe = Recipe(
            Mining(method, classes, pair_threshold, seed), mapping, pretraining, self.loss
        )
        note_strings(nlp)
        records = read_annotations(base, nlp).records if base else []
        corpus = [read_target(make_example(nlp, record), seed) for record in records]
        support = [read_target(example, seed) for example in get_examples()]
        if not labels_of(support):
            raise C2FError("The miner's training data has no entities. Give it annotated examples.")
        encoder = self.pipe.model.pretrained(self.pipe.model.source)
        finder, mined = pretrain(encoder, corpus, support, labels_of([*corpus, *support]), recipe)
        training = MinerTraining(finder, encoder, self.loss, mined)
        training.place_new_labels(support)
        self.pipe.model = encoder
        self.pipe.adopt([finder])
        self.pipe.training = training

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        """A miner that `refine` or `mine` has fitted takes no steps."""
        pipe, encoder = self.pipe, self.pipe.encoder
        if not pipe.is_trained:
            return 0.0
        pipe.training = pipe.training or MinerTraining(pipe.finders[0], encoder, self.loss, {})
        return pipe.training.backward([read_target(example, 0) for example in examples], dropout)
