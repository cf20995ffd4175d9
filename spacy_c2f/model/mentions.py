"""Mention vectors: the mention in two layers, its sentence, and the words beside it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

from ..progress import progress_bar
from .alignment import TokenVectors
from .encoder import Encoder
from .passages import PASSAGE_TOKENS, Passage, cut_passages, group_passages

CONTEXT_TOKENS = 32
BLOCK_TOKENS = 64
_SENTENCE_ENDS = frozenset(Sentencizer.default_punct_chars)


def context_of(mention: Span) -> Span:
    """The mention's sentence, up to CONTEXT_TOKENS on each side.

    Punctuation decides, not `doc.sents`, so that adding a parser changes no label.
    """
    return _sentence_of(mention, mention.start - CONTEXT_TOKENS, mention.end + CONTEXT_TOKENS)


def surroundings_of(mention: Span) -> Span:
    """The text to encode: all of a short Doc, else the sentence. It contains `context_of(mention)`.

    A sentence that runs on is cut near fixed places, so that neighbours share one reading, and what
    is read for one mention never depends on which others are asked for.
    """
    if len(mention.doc) <= BLOCK_TOKENS:
        return mention.doc[:]
    lowest = mention.start - mention.start % BLOCK_TOKENS - CONTEXT_TOKENS
    highest = mention.end + -mention.end % BLOCK_TOKENS + CONTEXT_TOKENS
    return _sentence_of(mention, lowest, highest)[:PASSAGE_TOKENS]


def _sentence_of(mention: Span, lowest: int, highest: int) -> Span:
    doc, start, end = mention.doc, mention.start, mention.end
    lowest, highest = max(lowest, 0), min(highest, len(doc))
    while start > lowest and not ends_sentence(doc[start - 1].text):
        start -= 1
    while end < highest:
        end += 1
        if ends_sentence(doc[end - 1].text):
            break
    return doc[start:end]


def ends_sentence(word: str) -> bool:
    return word in _SENTENCE_ENDS or word.count("\n") > 1


def pool_mentions(vectors: TokenVectors, passage: Span, mentions: Sequence[Span]) -> torch.Tensor:
    """Return (mentions, 4, width).

    MIDDLE and LAST are the mention's mean in those layers, and CONTEXT is its sentence's in the
    last. NEIGHBOURS is the token before it minus the token after it, in the middle layer.
    """
    layers, device = vectors.layers, vectors.layers.device
    if not mentions:
        return layers.new_zeros(0, 4, layers.shape[2])
    bounds = np.array([(s.start, s.end) for s in [*mentions, *map(context_of, mentions)]])
    positions = np.arange(passage.start, passage.end)
    inside = (positions >= bounds[:, :1]) & (positions < bounds[:, 1:])
    weights = torch.from_numpy(inside).to(device) * vectors.sizes
    mention_weights, context_weights = (
        weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    ).chunk(2)
    spans, in_sentence = bounds[: len(mentions)], inside[len(mentions) :]
    signs = ((positions == spans[:, :1] - 1) * 1 - (positions == spans[:, 1:])) * in_sentence
    beside, (middle, last) = torch.from_numpy(signs).to(layers), layers.unbind(dim=1)
    return torch.stack(
        [mention_weights @ middle, mention_weights @ last, context_weights @ last, beside @ middle],
        dim=1,
    )


def encode_mentions(
    encoder: Encoder, mentions: Sequence[Span], task: str = "", by_sentence: bool = False
) -> torch.Tensor:
    """Return (mentions, 4, width) on the CPU. A `task` name shows a progress bar.

    The text is read as a tagger reads it, or `by_sentence`, which skips all that is not needed.
    """
    owned = _by_sentence(mentions) if by_sentence else _by_passage(mentions)
    result = torch.zeros(len(mentions), 4, encoder.width)
    with progress_bar(task, len(mentions), "mention") as bar:
        for group in group_passages(list(owned)):
            encoded = encoder.encode([passage.span for passage in group])
            pooled = [
                pool_mentions(vectors, passage.span, [mentions[row] for row in owned[passage]])
                for passage, vectors in zip(group, encoded, strict=True)
            ]
            rows = [row for passage in group for row in owned[passage]]
            result[rows] = torch.cat(pooled).cpu()
            bar.update(len(rows))
    return result


def _by_passage(mentions: Sequence[Span]) -> Mapping[Passage, list[int]]:
    rows_of: dict[Doc, list[int]] = defaultdict(list)
    for row, mention in enumerate(mentions):
        rows_of[mention.doc].append(row)
    return {
        passage: rows
        for passage in cut_passages(list(rows_of))
        if (rows := [r for r in rows_of[passage.span.doc] if mentions[r].start in passage.owned])
    }


def _by_sentence(mentions: Sequence[Span]) -> Mapping[Passage, list[int]]:
    rows_of: dict[Passage, list[int]] = defaultdict(list)
    docs: dict[Doc, int] = {}
    for row, span in enumerate(map(surroundings_of, mentions)):
        index = docs.setdefault(span.doc, len(docs))
        rows_of[Passage(index, span, range(span.start, span.end))].append(row)
    return rows_of
