"""A linear layer over BIO tags, trained on the support set alone."""

from collections.abc import Sequence
from itertools import repeat

import torch
from spacy.tokens import Doc

from spacy_c2f.model.tags import TagSet
from spacy_c2f.training.loop import AdamW, take_steps

from .network import RATE, Entities, Network, Tagger, bio_ids

_STEPS = 60


class LinearTagger:
    def __init__(self, network: Network, ways: int) -> None:
        self._network, self.head = network, torch.nn.Linear(network.width, 1 + 2 * ways)
        self.optimizer: AdamW = network.optimizer(list(self.head.parameters()))

    def backward(self, docs: Sequence[Doc], labels: Sequence[str]) -> float:
        loss = torch.nn.functional.cross_entropy(
            self.head(self._network(docs)), bio_ids(docs, labels)
        )
        loss.backward()
        return loss.item()

    def adapt(self, support: Sequence[Doc], labels: Sequence[str], steps: int) -> None:
        def backward(docs: Sequence[Doc]) -> float:
            return self.backward(docs, labels)

        take_steps("", steps, repeat(support), backward, self.optimizer, repeat(RATE))

    def as_tagger(self, labels: Sequence[str], steps: int) -> Tagger:
        """A tagger that trains for `steps` on a support set, tags, and then undoes the training."""

        def tag(support: Sequence[Doc], test: Sequence[Doc]) -> list[Entities]:
            with self.optimizer.trial():
                self.adapt(support, labels, steps)
                with torch.no_grad():
                    rows = self.head(self._network(test)).split([len(doc) for doc in test])
            return [TagSet.bio(labels).decode(scores.numpy()) for scores in rows]

        return tag


def bert(network: Network, base: Sequence[Doc], labels: Sequence[str], shots: int) -> Tagger:
    return LinearTagger(network, len(labels)).as_tagger(labels, _STEPS)
