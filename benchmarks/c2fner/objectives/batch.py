"""Puts a rival's loss in the place of a component's own, under the same training loop."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from spacy.language import Language

from spacy_c2f.model.mentions import pool_mentions
from spacy_c2f.model.tagger import EntityTagger
from spacy_c2f.papers.c2fner.coarse_stage import HEAD_RATE_FACTOR
from spacy_c2f.papers.c2fner.targets import Target, tag_ids
from spacy_c2f.pipeline.component import Component, find_all
from spacy_c2f.training.loop import AdamW


class Batch(NamedTuple):
    cross_entropy: torch.Tensor
    tokens: torch.Tensor
    """(n, width)"""
    labels: torch.Tensor
    """(n,): 0 outside every entity."""
    sentences: torch.Tensor
    """(n,): the index of each token's sentence."""
    mentions: torch.Tensor
    """(m, 4, width), as from `pool_mentions`."""
    classes: torch.Tensor
    """(m,)"""


def read_batch(model: EntityTagger, targets: Sequence[Target], dropout: float) -> Batch:
    """Each target is one fully annotated sentence."""
    encoded = model.encoder.encode([target.doc[:] for target in targets], dropout)
    tokens, known = torch.cat([output.first for output in encoded]), ["", *model.tags.labels]
    tags, spans = (
        [tag for sentence in targets for tag in sentence.tags],
        [t.mentions.values() for t in targets],
    )

    def longs(values: list[int]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=tokens.device)

    pooled = (
        pool_mentions(vectors, target.doc[:], list(marks))
        for vectors, target, marks in zip(encoded, targets, spans, strict=True)
    )
    return Batch(
        torch.nn.functional.cross_entropy(
            model.head(tokens), longs(tag_ids(tags, model.tags.tags))
        ),
        tokens,
        longs([known.index(tag[2:]) for tag in tags]),
        longs([number for number, target in enumerate(targets) for _ in target.tags]),
        torch.cat(list(pooled)),
        longs([known.index(span.label_) - 1 for marks in spans for span in marks]),
    )


class Objective(torch.nn.Module):
    """Called with a `Batch`, it returns the loss."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()


def train_with(kind: type[Objective], nlp: Language) -> None:
    """Make the one component of an initialised pipeline train with this loss.

    The objective is kept in the component's `training`.
    """
    training = find_all(nlp, Component)[0].training
    model: EntityTagger = training.model
    objective = kind(model.encoder.width, len(model.tags.labels)).to(model.head.weight.device)

    def backward(targets: Sequence[Target], dropout: float) -> float:
        loss = objective(read_batch(model, targets, dropout))
        loss.backward()
        return loss.item()

    training.backward, training.objective = backward, objective
    if extra := list(objective.parameters()):
        training.optimizer = AdamW(
            model.encoder, [*model.head.parameters(), *extra], HEAD_RATE_FACTOR
        )
