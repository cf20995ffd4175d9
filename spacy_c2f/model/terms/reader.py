"""Runs the encoder and the term head over Docs, sentence by sentence."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from torch.nn.functional import normalize

from ..encoder import Encoder
from ..mentions import BLOCK_TOKENS, ends_sentence
from ..passages import Passage, group_passages
from ..runtimes.precision import autocast
from ..windows import cut_windows
from .head import Tokens, shape_of
from .model import TermModel
from .spans import WIDEST, Terms, Trait, term_key

Place = tuple[int, int]

# A span is typed only if its log odds of being a phrase are above this.
_PROPOSED = -3.5
_SHORT_LINE = 6
_LONGEST, _OVERLAP = 112, 2 * WIDEST + 8


class Spans(NamedTuple):
    """The spans of some sentences."""

    terms: Terms
    starts: torch.Tensor
    """Each span's first token, counted through all the sentences as in `Tokens`."""
    places: list[tuple[int, int, int]]
    """Each one's Doc, by its index, and its start and end there."""


@dataclass(frozen=True)
class TermReader:
    encoder: Encoder
    model: TermModel

    def read(self, docs: Sequence[Doc], wanted: Sequence[Collection[Place]]) -> Iterator[Spans]:
        """The spans that the head proposes, and each Doc's `wanted` ones if they have any text."""
        passages = [p for i, doc in enumerate(docs) for p in _sentences(i, doc, wanted[i])]
        by_start: dict[Place, list[int]] = defaultdict(list)
        for index, places in enumerate(wanted):
            for start, end in places:
                by_start[index, start].append(end)
        for group in group_passages(passages):
            encoded = self.encoder.encode([passage.span for passage in group])
            # A blank token has no vector. A span may hold one, but never starts or ends on one.
            visible = [np.flatnonzero(vectors.sizes.cpu().numpy()) for vectors in encoded]
            sentences = [
                _Sentence(passage, indices + passage.span.start, vectors.layers.cpu()[indices])
                for passage, indices, vectors in zip(group, visible, encoded, strict=True)
                if len(indices)
            ]
            if sentences:
                yield self._read(sentences, by_start)

    @torch.no_grad()
    def _read(self, sentences: Sequence["_Sentence"], wanted: dict[Place, list[int]]) -> Spans:
        words = [[s.passage.span.doc[i].text for i in s.indices.tolist()] for s in sentences]
        tokens = Tokens(
            [s.layers for s in sentences],
            [list(map(shape_of, sentence_words)) for sentence_words in words],
        )
        head, lexicon = self.model
        with autocast(self.encoder.settings.precision, torch.device("cpu")):
            states = head.states(tokens)
            traits = head.span_traits(states)
            proposed = ((traits[..., Trait.PHRASE] > _PROPOSED) & tokens.inside()).numpy()
            rows, places, texts = [], [], []
            for sentence, start, sentence_words in zip(
                sentences, tokens.starts, words, strict=True
            ):
                spans = sentence.spans(proposed[start : start + len(sentence_words)], wanted)
                rows += [(start + first, start + last, first) for first, last in spans.values()]
                places += [(sentence.passage.doc_index, *place) for place in spans]
                texts += [" ".join(sentence_words[first:last]) for first, last in spans.values()]
            starts, ends, offsets = torch.tensor(rows, dtype=torch.long).view(-1, 3).T
            means = tokens.means(starts, ends)
            vectors = head.span_types(tokens, states, starts, ends, means)
        vectors = lexicon.inform(vectors, texts)
        baselines = lexicon.prior.baselines(vectors)
        sizes = (ends - starts).clamp(max=WIDEST)
        span_traits = traits[starts, sizes - 1]
        cases = [(text[0].isupper(), any(map(str.isupper, text[1:]))) for text in texts]
        first, later = torch.tensor(cases, dtype=torch.bool).view(-1, 2).T
        capitals = later | (first & ((offsets > 0) | (span_traits[:, Trait.NAME] > 0)))
        keys = torch.tensor(list(map(term_key, texts)), dtype=torch.long)
        terms = Terms(
            vectors, baselines, normalize(means[:, 1], dim=1), span_traits, sizes, capitals, keys
        )
        return Spans(terms, starts, places)


class _Sentence(NamedTuple):
    passage: Passage
    indices: np.ndarray
    """The Doc's indices of the sentence's tokens that are not blank."""
    layers: torch.Tensor

    def spans(self, proposed: np.ndarray, wanted: dict[Place, list[int]]) -> dict[Place, Place]:
        """From each span's place in the Doc to its place among the `indices`."""
        (doc, owned), indices = (self.passage.doc_index, self.passage.owned), self.indices.tolist()
        found = {
            (indices[first], indices[first + extra] + 1): (first, first + extra + 1)
            for first, extra in np.argwhere(proposed).tolist()
            if indices[first] in owned
        }
        for start in owned:
            for end in wanted.get((doc, start), ()):
                first, last = np.searchsorted(self.indices, (start, end)).tolist()
                if first < last:
                    found[start, end] = first, last
        return found


def _sentences(index: int, doc: Doc, wanted: Collection[Place]) -> Iterator[Passage]:
    """Cut after short lines and, in a long Doc, at sentence ends, but never in a `wanted` span."""
    inside = {position for start, end in wanted for position in range(start + 1, end)}
    ends = {token.i + 1 for token in doc if len(doc) > BLOCK_TOKENS and ends_sentence(token.text)}
    # A short line is a heading or an item of a list. A long one may be wrapped.
    breaks = [0, *(token.i + 1 for token in doc if token.is_space and "\n" in token.text)]
    ends |= {end for start, end in pairwise(breaks) if end - start <= _SHORT_LINE}
    for first, last in pairwise(sorted({0, len(doc)} | (ends - inside))):
        for window in cut_windows(last - first, _LONGEST, _OVERLAP):
            start, end, keep_start, keep_end = (first + position for position in window)
            yield Passage(index, doc[start:end], range(keep_start, keep_end))
