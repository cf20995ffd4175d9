"""The rivals that leave the coarse model's weights as they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from spacy.language import Language
from spacy.tokens import Doc, Span
from torch.nn.functional import normalize

from spacy_c2f.data.docs import make_doc, make_example
from spacy_c2f.data.records import Record
from spacy_c2f.model.memory import ALONE, SENTENCE
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.tags import TagSet
from spacy_c2f.papers.c2fner.finetuning import find_coarse

Entities = list[tuple[int, int, str]]
# Both were chosen on Few-NERD's dev.txt.
STRUCTSHOT_TEMPERATURE = 0.01
REGRESSION_C = 10.0


def protonet_scores(
    tokens: torch.Tensor, support: torch.Tensor, tags: torch.Tensor, count: int
) -> torch.Tensor:
    """Minus the squared distance (n, count) from `tokens` to each tag's mean in the `support`."""
    means = torch.stack([support[tags == tag].mean(dim=0) for tag in range(count)])
    return (-(torch.cdist(tokens, means) ** 2)).nan_to_num(-torch.inf)


def nnshot_scores(
    tokens: torch.Tensor, support: torch.Tensor, tags: torch.Tensor, count: int
) -> torch.Tensor:
    """Minus the squared distance (n, count) to each tag's nearest token, as unit vectors."""
    support, rows = normalize(support), []
    for chunk in normalize(tokens).split(2048):
        closeness = 2 * chunk @ support.T - 2
        scores = torch.full((len(chunk), count), -torch.inf)
        rows.append(scores.scatter_reduce(1, tags.expand_as(closeness), closeness, "amax"))
    return torch.cat(rows)


def transition_scores(sentences: Sequence[Sequence[str]], labels: int, tau: float) -> np.ndarray:
    """StructShot's log transitions (1 + labels, 1 + labels), with O first.

    They are counted on the coarse corpus's labels, where "" is O, then spread evenly over the fine
    `labels`, raised to the power `tau` and normalised. A sentence starts as if after O.
    """
    moves = Counter(
        (bool(before), "same" if before and before == after else bool(after))
        for sentence in sentences
        for before, after in pairwise(["", *sentence])
    )
    counts = np.full((labels + 1, labels + 1), moves[True, True] / max(labels - 1, 1))
    np.fill_diagonal(counts, moves[True, "same"])
    counts[0], counts[:, 0] = moves[False, True] / labels, moves[True, False]
    counts[0, 0] = moves[False, False]
    weights = (counts + 1e-6) ** tau
    return np.log(weights / weights.sum(axis=1, keepdims=True))


def viterbi(emissions: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The best tags (n,) for log `emissions` (n, tags). `transitions` go from row to column."""
    best, back = transitions[0] + emissions[0], []
    for row in emissions[1:]:
        candidates = best[:, None] + transitions
        back.append(candidates.argmax(axis=0))
        best = candidates.max(axis=0) + row
    path = [best.argmax()]
    for pointers in reversed(back):
        path.append(pointers[path[-1]])
    return np.array(path[::-1])


class Rivals:
    """Each method takes a support set, and returns the test sentences with its entities."""

    def __init__(
        self, nlp: Language, corpus: Sequence[Record], test: Sequence[Record], name_model: str
    ) -> None:
        self._nlp, self._corpus, self._name_model = nlp, corpus, name_model
        self._test = [make_doc(nlp, replace(record, entities=())) for record in test]

    def nearest_mean(self, support: Sequence[Record]) -> list[Doc]:
        tags, vectors, ids = self._read_support(support)
        return self._decoded(tags, protonet_scores(self._tokens, vectors, ids, len(tags.tags)))

    def nnshot(self, support: Sequence[Record]) -> list[Doc]:
        tags, vectors, ids = self._read_support(support)
        return self._decoded(tags, nnshot_scores(self._tokens, vectors, ids, len(tags.tags)))

    def structshot(
        self, support: Sequence[Record], tau: float = STRUCTSHOT_TEMPERATURE
    ) -> list[Doc]:
        tags, vectors, ids = self._read_support(support)
        scores = nnshot_scores(self._tokens, vectors, ids, len(tags.tags)).log_softmax(dim=1)
        transitions = transition_scores(self._corpus_labels, len(tags.labels), tau)
        paths = [viterbi(rows.numpy(), transitions) for rows in self._by_sentence(scores)]
        return self._decoded(tags, torch.eye(len(tags.tags))[np.concatenate(paths)])

    def regression(self, support: Sequence[Record], c: float = REGRESSION_C) -> list[Doc]:
        """The coarse model's spans, typed among their label's children if it has any."""
        marks = [entity for doc in self._marked(support) for entity in doc.ents]
        model = LogisticRegression(C=c, max_iter=1000, class_weight="balanced")
        model.fit(self._embed(marks), [mark.label_ for mark in marks])
        found, features = self._coarse_mentions
        rows = iter(model.predict_proba(features) if len(features) else [])
        parents = np.array([label.partition("-")[0] for label in model.classes_])

        def choose(mention: Span) -> str:
            return str(model.classes_[(next(rows) + (parents == mention.label_)).argmax()])

        return self._with([[(e.start, e.end, choose(e)) for e in doc.ents] for doc in found])

    @cached_property
    def _coarse_mentions(self) -> tuple[list[Doc], np.ndarray]:
        docs = list(self._nlp.pipe(doc.copy() for doc in self._test))
        return docs, self._embed([entity for doc in docs for entity in doc.ents])

    @cached_property
    def _reader(self) -> NameReader:
        return NameReader(self._name_model)

    def _embed(self, mentions: Sequence[Span]) -> np.ndarray:
        return self._reader.read_mentions(mentions)[:, [ALONE, SENTENCE]].flatten(1).numpy()

    @cached_property
    def _corpus_labels(self) -> list[list[str]]:
        return [[token.ent_type_ for token in doc] for doc in self._marked(self._corpus)]

    @cached_property
    def _tokens(self) -> torch.Tensor:
        return self._encode(self._test)

    def _encode(self, docs: Sequence[Doc]) -> torch.Tensor:
        encoded = find_coarse(self._nlp).encoder.encode([doc[:] for doc in docs])
        return torch.cat([vectors.first.cpu() for vectors in encoded])

    def _marked(self, records: Sequence[Record]) -> list[Doc]:
        return [make_example(self._nlp, record).reference for record in records]

    def _read_support(self, support: Sequence[Record]) -> tuple[TagSet, torch.Tensor, torch.Tensor]:
        docs = self._marked(support)
        tags = TagSet.io(sorted({entity.label_ for doc in docs for entity in doc.ents}))
        ids = [["", *tags.labels].index(token.ent_type_) for doc in docs for token in doc]
        return tags, self._encode(docs), torch.tensor(ids)

    def _by_sentence(self, scores: torch.Tensor) -> Sequence[torch.Tensor]:
        return scores.split([len(doc) for doc in self._test])

    def _decoded(self, tags: TagSet, scores: torch.Tensor) -> list[Doc]:
        return self._with([tags.decode(rows.numpy()) for rows in self._by_sentence(scores)])

    def _with(self, entities: Sequence[Entities]) -> list[Doc]:
        docs = [doc.copy() for doc in self._test]
        for doc, found in zip(docs, entities, strict=True):
            doc.set_ents([Span(doc, *entity) for entity in found])
        return docs
