"""What the rivals share: the encoder of miner.cfg, and episodes drawn from the base set."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.tokens import Doc

from spacy_c2f.data.docs import make_example
from spacy_c2f.data.records import Record
from spacy_c2f.model.cosine import BASE_CLASSES, INITIAL_SCALE, PrototypeNetwork
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.finder import token_features
from spacy_c2f.papers.muco.token_table import TokenTable
from spacy_c2f.training.loop import DROPOUT, AdamW

RATE, RATE_FACTOR = 2e-5, 100
Entities = list[tuple[int, int, str]]
Tagger = Callable[[Sequence[Doc], Sequence[Doc]], list[Entities]]
"""From the marked support sentences and the test sentences, the entities of the latter."""
_QUERIES = 8


class Network:
    """As in MUCO, the encoder is trained, or a projection of its vectors if it is frozen."""

    def __init__(self, encoder: Encoder, base: Sequence[Doc]) -> None:
        self._encoder, self._is_frozen = encoder, not encoder.start_training()
        encoder.stop_training()
        self._mapping = PrototypeNetwork(encoder.width, None)
        if self._is_frozen:
            features = TokenTable(base).encode(encoder, frozen=True)
            self._mapping = features.whiten(features.visible, BASE_CLASSES)
        self.width = encoder.width

    def optimizer(self, head: Sequence[torch.nn.Parameter]) -> AdamW:
        weights = [self._mapping.projection, self._mapping.offset] if self._is_frozen else []
        return AdamW(None if self._is_frozen else self._encoder, [*weights, *head], RATE_FACTOR)

    def __call__(self, docs: Sequence[Doc]) -> torch.Tensor:
        """Vectors (tokens, width), whose dot products are MUCO's scaled cosine."""
        dropout = DROPOUT if torch.is_grad_enabled() and not self._is_frozen else None
        encoded = self._encoder.encode([doc[:] for doc in docs], dropout)
        features = torch.cat(
            [token_features(vectors, self._is_frozen) for vectors in encoded]
        ).cpu()
        places = self._mapping(self._mapping.prepare(features))
        return torch.nn.functional.normalize(places, dim=1) * INITIAL_SCALE**0.5


def marked_docs(nlp: Language, records: Sequence[Record]) -> list[Doc]:
    return [make_example(nlp, record).reference for record in records]


def bio_ids(docs: Sequence[Doc], labels: Sequence[str]) -> torch.Tensor:
    """In the order of `TagSet.bio(labels)`. A token of any other label is O."""
    firsts = {label: 1 + 2 * index for index, label in enumerate(labels)}
    tokens = (token for doc in docs for token in doc)
    return torch.tensor(
        [firsts[t.ent_type_] + (t.ent_iob_ == "I") if t.ent_type_ in firsts else 0 for t in tokens]
    )


class Episode(NamedTuple):
    labels: list[str]
    support: list[Doc]
    queries: list[Doc]


def episodes(base: Sequence[Doc], ways: int, shots: int) -> Iterator[Episode]:
    """Endless episodes. Half of the queries have one of the labels, and half are random."""
    chooser = random.Random(0)
    known = sorted({entity.label_ for doc in base for entity in doc.ents})
    having = {k: [doc for doc in base if any(e.label_ == k for e in doc.ents)] for k in known}
    while True:
        labels = chooser.sample(known, min(ways, len(known)))
        support = [doc for label in labels for doc in chooser.choices(having[label], k=shots)]
        marked = [chooser.choice(having[chooser.choice(labels)]) for _ in range(_QUERIES // 2)]
        yield Episode(labels, support, marked + chooser.choices(base, k=_QUERIES // 2))
