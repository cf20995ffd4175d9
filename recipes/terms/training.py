"""Trains the term head on a frozen type model's vectors of the marked sentences."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import spacy
import torch
from spacy.tokens import Doc
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.runtimes.precision import autocast
from spacy_c2f.model.terms.head import TermHead, Tokens, shape_of
from spacy_c2f.model.terms.lexicon import FADE
from spacy_c2f.model.terms.spans import Trait
from spacy_c2f.model.types import SCALE
from spacy_c2f.model.windows import fill_batches
from spacy_c2f.progress import progress_bar
from spacy_c2f.training.loop import AdamW, take_steps
from spacy_c2f.training.schedule import warmup_then_decay

from .marking import Marked, Term

_RATE, _BATCH_TOKENS = 2e-3, 1500
_LEAST_USE = 3.0
_CENTRE_SENTENCES = 3000
_SENSES, _TYPES = 5, 12
_LOWERED, _UNSPLIT = 0.12, 0.4
# Beyond this many uses, a noun with n uses counts in the type loss about n ** 0.5 times an epoch.
_ALWAYS_TYPED = 8
_HYPHEN = re.compile(r"(?<=[^\W\d])(-)(?=[^\W\d])")


class Lesson(NamedTuple):
    """One sentence, with m marks."""

    layers: torch.Tensor
    shapes: list[int]
    lowered: list[int]
    """The shapes of the sentence in lower case."""
    places: torch.Tensor
    traits: torch.Tensor
    types: torch.Tensor
    """(m, senses, types), with -1 for none."""
    priors: torch.Tensor
    """(m, senses)"""
    chances: torch.Tensor
    """(m,): each mark's chance of counting in the type loss in an epoch."""


def count_types(sentences: Sequence[Marked]) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    chances = _chances(sentences)
    for sentence in sentences:
        for (start, end), term in sentence.terms.items():
            share = chances[sentence.words[start:end]] / (sum(s.weight for s in term.senses) or 1)
            for types, weight in term.senses:
                for rank, type_name in enumerate(types[:_TYPES]):
                    counts[type_name] += share * weight * FADE**rank
    return {
        type_name: counts[type_name]
        for type_name in sorted(counts)
        if counts[type_name] >= _LEAST_USE
    }


def _chances(sentences: Sequence[Marked]) -> dict[tuple[str, ...], float]:
    uses = Counter(s.words[start:end] for s in sentences for start, end in s.terms)
    return {words: min((_ALWAYS_TYPED / count) ** 0.5, 1) for words, count in uses.items()}


def read_lessons(
    sentences: Sequence[Marked], types: Sequence[str], encoder: Encoder
) -> list[Lesson]:
    """Encode the sentences. Some are split at hyphens, since tokenizers differ on those."""
    columns, chances = {type_name: i for i, type_name in enumerate(types)}, _chances(sentences)
    vocab, shuffler, lessons = spacy.blank("xx").vocab, random.Random(0), []
    ordered = sorted(sentences, key=lambda sentence: len(sentence.words))
    with progress_bar("Reading", len(ordered), "sentence") as bar:
        for batch in fill_batches(ordered, lambda sentence: len(sentence.words), 8000):
            splits = [shuffler.random() > _UNSPLIT for _ in batch]
            parts = [
                [_HYPHEN.split(word) if split else [word] for word in sentence.words]
                for sentence, split in zip(batch, splits, strict=True)
            ]
            docs = [
                Doc(vocab, [part for word in word_parts for part in word]) for word_parts in parts
            ]
            encoded = encoder.encode([doc[:] for doc in docs])
            for sentence, word_parts, doc, vectors in zip(batch, parts, docs, encoded, strict=True):
                starts = torch.tensor([0, *map(len, word_parts)]).cumsum(0)
                places = starts[torch.tensor(list(sentence.terms), dtype=torch.long).view(-1, 2)]
                shapes = [shape_of(t.text) for t in doc], [shape_of(t.lower_) for t in doc]
                typed = torch.tensor([chances[sentence.words[a:b]] for a, b in sentence.terms])
                targets = _targets(list(sentence.terms.values()), columns)
                lessons.append(Lesson(vectors.layers.bfloat16(), *shapes, places, *targets, typed))
            bar.update(len(batch))
    return lessons


def _targets(
    terms: Sequence[Term], columns: dict[str, int]
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    types, priors = [], []
    for term in terms:
        senses = [
            ([columns[t] for t in sense_types if t in columns], w) for sense_types, w in term.senses
        ]
        senses = [*(sense for sense in senses if sense[0]), *[([], 0.0)] * _SENSES][:_SENSES]
        types.append([[*type_columns, *[-1] * _TYPES][:_TYPES] for type_columns, _ in senses])
        priors.append([weight for _, weight in senses])
    traits = [[1, term.listed, term.whole, term.name, term.breadth] for term in terms]
    return (
        torch.tensor(traits, dtype=torch.float).view(-1, len(Trait)),
        torch.tensor(types, dtype=torch.int16).view(-1, _SENSES, _TYPES),
        torch.tensor(priors).view(-1, _SENSES),
    )


def train_head(
    lessons: list[Lesson],
    counts: dict[str, float],
    reader: NameReader,
    epochs: int,
    start: TermHead | None = None,
) -> TermHead:
    """Train a new head, or continue from `start`, the head of a similar type model."""
    torch.manual_seed(0)
    head, shuffler = (start or TermHead(reader.width)).requires_grad_(True), random.Random(0)
    batches: list[list[Lesson]] = []
    for _ in range(epochs):
        shuffler.shuffle(lessons)
        batches += fill_batches(lessons, lambda lesson: len(lesson.shapes), _BATCH_TOKENS)
    type_vectors, shares = reader.read_names(list(counts)), torch.tensor(list(counts.values()))

    def backward(batch: list[Lesson]) -> float:
        shapes = [
            drawn.lowered if shuffler.random() < _LOWERED else drawn.shapes for drawn in batch
        ]
        tokens = Tokens([drawn.layers for drawn in batch], shapes)
        with autocast("auto", torch.device("cpu")):
            loss = _loss(head, tokens, batch, type_vectors, (shares / shares.sum()).log())
        loss.backward()
        return loss.item()

    rates, optimizer = warmup_then_decay(_RATE, len(batches)), AdamW(None, list(head.parameters()))
    take_steps("Training", len(batches), batches, backward, optimizer, rates)
    return head


def usual_words(lessons: Sequence[Lesson]) -> torch.Tensor:
    """The mean vector of the terms in the first sentences, for `TermPrior.centre`."""
    sample = lessons[:_CENTRE_SENTENCES]
    tokens = Tokens([lesson.layers for lesson in sample], [lesson.shapes for lesson in sample])
    places = torch.cat(
        [lesson.places + at for lesson, at in zip(sample, tokens.starts, strict=True)]
    )
    return normalize(tokens.means(*places.T)[:, 1], dim=1).mean(dim=0)


def _loss(
    head: TermHead,
    tokens: Tokens,
    batch: list[Lesson],
    type_vectors: torch.Tensor,
    prior: torch.Tensor,
) -> torch.Tensor:
    places = torch.cat(
        [lesson.places + at for lesson, at in zip(batch, tokens.starts, strict=True)]
    )
    traits, types, priors, chances = map(torch.cat, list(zip(*batch, strict=True))[4:])
    states, (starts, ends) = head.states(tokens), places.T
    predicted = head.span_traits(states)
    wanted, weights = (
        torch.zeros_like(predicted),
        tokens.inside()[..., None].repeat(1, 1, len(Trait)),
    )
    fits = ends - starts <= predicted.shape[1]
    marked = starts[fits], (ends - starts - 1)[fits]
    wanted[marked] = traits[fits]
    # The traits from NAME on count in the loss only for spans that are phrases.
    weights[..., Trait.NAME :] &= wanted[..., :1] > 0
    spans = binary_cross_entropy_with_logits(predicted, wanted, weights.float(), reduction="sum")

    drawn = torch.rand(len(chances)) < chances
    starts, ends, types, priors = starts[drawn], ends[drawn], types[drawn].long(), priors[drawn]
    means = tokens.means(starts, ends)
    vectors = head.span_types(tokens, states, starts, ends, means)
    logits = (SCALE * vectors @ type_vectors.T).float() + prior
    total = logits.logsumexp(dim=1)
    fading = normalize((types >= 0) * FADE ** torch.arange(_TYPES), p=1, dim=2)
    senses = (logits.gather(1, types.clamp(min=0).flatten(1)).view_as(types) * fading).sum(dim=2)
    # No mark says which sense is meant, so the loss accepts any of a term's senses.
    typed = priors.any(dim=1)
    chosen = (senses + normalize(priors, p=1, dim=1).log())[typed].logsumexp(dim=1)
    # A name with no type is trained to keep the type model's vector.
    kept = normalize(means[:, 1], dim=1)
    drift = (1 - (vectors * kept).sum(dim=1))[~typed & (traits[drawn, Trait.NAME] > 0)]
    typing = (total[typed] - chosen).sum() + 4 * drift.sum()
    return (spans + typing) / _BATCH_TOKENS
