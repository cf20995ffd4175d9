"""Training examples as tags on tokens, and a tagger's cross-entropy on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from spacy.tokens import Doc, Span
from spacy.training import Example, biluo_to_iob

from ...errors import C2FError
from ...model.memory import LAST
from ...model.mentions import pool_mentions
from ...model.passages import cut_passages
from ...model.tagger import EntityTagger
from ...training.mention_sample import MentionKey, text_key

UNKNOWN_TAG = -100


@dataclass(frozen=True)
class Target:
    """An example on the pipeline's own tokens. "-" tags a token that is not known."""

    doc: Doc
    tags: list[str]
    mentions: dict[MentionKey, Span]


def read_target(example: Example, seed: int) -> Target:
    doc, key = example.predicted, text_key(example.text, seed)
    biluo = [tag or "-" for tag in example.get_aligned_ner()]
    mentions, start = {}, 0
    for position, tag in enumerate(biluo):
        if tag[0] in "BU":
            start = position
        if tag[0] in "LU":
            mentions[key, start, position + 1] = Span(doc, start, position + 1, tag[2:])
    return Target(doc, biluo_to_iob(biluo), mentions)


def labels_of(targets: Sequence[Target]) -> list[str]:
    return sorted({mention.label_ for target in targets for mention in target.mentions.values()})


class Pass(NamedTuple):
    """One forward pass over a batch, with gradients."""

    cross_entropy: torch.Tensor
    entities: torch.Tensor
    """(mentions, width): each one's mean in the last layer."""
    mentions: list[tuple[MentionKey, Span]]
    tokens: torch.Tensor
    """(tokens, width): what the head reads."""
    tags: torch.Tensor
    """(tokens,): the right ones, or UNKNOWN_TAG."""


def run_tagger(model: EntityTagger, targets: Sequence[Target], dropout: float) -> Pass | None:
    """C2FNER's Eq. 3, and the vectors for the other losses. None if there is no token."""
    passages = cut_passages([target.doc for target in targets])
    if not passages:
        return None
    encoded = model.encoder.encode([passage.span for passage in passages], dropout)
    tags, entities = [], []
    mentions: list[tuple[MentionKey, Span]] = []
    for passage, vectors in zip(passages, encoded, strict=True):
        target, span = targets[passage.doc_index], passage.span
        tags += tag_ids(target.tags[span.start : span.end], model.tags.tags)
        in_passage = {key: m for key, m in target.mentions.items() if m.start in passage.owned}
        entities.append(pool_mentions(vectors, span, list(in_passage.values()))[:, LAST])
        mentions += in_passage.items()
    tokens = torch.cat([vectors.first for vectors in encoded])
    blank = torch.cat([vectors.sizes for vectors in encoded]) == 0
    truth = torch.tensor(tags, device=tokens.device).masked_fill(blank, UNKNOWN_TAG)
    loss = torch.nn.functional.cross_entropy(model.head(tokens), truth, reduction="sum")
    mean = loss / (truth != UNKNOWN_TAG).sum().clamp(min=1)
    return Pass(mean, torch.cat(entities), mentions, tokens, truth)


def tag_ids(tags: list[str], known: Sequence[str]) -> list[int]:
    ids = {tag: index for index, tag in enumerate(known)} | {"-": UNKNOWN_TAG}
    if stray := sorted(set(tags) - set(ids)):
        raise C2FError(
            f"The training data has the tags {', '.join(stray)}, but the model knows only "
            f"{', '.join(known)}. Rename them, or train from a plain encoder."
        )
    return [ids[tag] for tag in tags]
