"""What unlabelled text teaches: its usual words, and the coarse labels of the labels' mentions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from spacy.tokens import Doc

from ...data.docs import make_doc
from ...data.records import Record
from ...model.finder import Stretch
from ...model.name_reader import NameReader
from ...model.terms.fitting import Lessons, first_scorer
from ...model.terms.reader import Spans, TermReader
from ...model.terms.scorer import TermScorer
from ...model.terms.spans import apart, term_key
from ...model.windows import fill_batches
from ...pipeline.name_search import NameSearch
from ...progress import progress_bar
from ...training.upstream import Upstream
from .retrieval import count_words, likeliest_first, sentences_of

# The first tokens are drawn at random, since retrieved ones are not the text's usual words.
_RANDOM_TOKENS, _CHUNK_TOKENS = 2000, 2000
# Reading stops once a chunk adds less than this share to the terms of every label.
_LITTLE_MORE = 0.2
# The upstream components tag this many of a label's surest mentions. One of their labels is a
# parent if it has at least so many of them.
_TAGGED, _LEAST_VOTES = 40, 2


class Sighting(NamedTuple):
    record: Record
    start_char: int
    end_char: int
    odds: float


class _Chunk(NamedTuple):
    records: Sequence[Record]
    docs: list[Doc]
    spans: list[Spans]


class UnlabelledText:
    def __init__(self, upstream: Upstream, reader: TermReader, labels: Sequence[str]) -> None:
        self._upstream, self._reader, self._labels = upstream, reader, labels
        self._seen: dict[str, dict[int, list[Sighting]]] = {k: defaultdict(list) for k in labels}

    def read(
        self,
        texts: Sequence[Record],
        lessons: Lessons,
        ranking: tuple[Sequence[Sequence[str]], NameReader],
        search: NameSearch,
        max_tokens: int,
    ) -> Lessons:
        """Find the labels' mentions, and return `lessons` centred on the text's mean word.

        `ranking` holds the last two arguments of `likeliest_first`.
        """
        sentences = list({sentence.text: sentence for sentence in sentences_of(texts)}.values())
        first = next(fill_batches(sentences, count_words, min(_RANDOM_TOKENS, max_tokens)))
        left = max_tokens - sum(map(count_words, first))
        read = self._read(first)
        words = torch.cat([lessons.centre[None], *(spans.terms.words for spans in read.spans)])
        lessons = replace(lessons, centre=words.mean(dim=0))
        scorer = first_scorer(lessons, self._reader.model.lexicon.prior)
        self._note(read, scorer, search)
        rest = likeliest_first(sentences[len(first) :], *ranking) if left > 0 else []
        with progress_bar("Reading the texts", max(left, 0), "token") as bar:
            for chunk in fill_batches(rest, count_words, min(_CHUNK_TOKENS, left)):
                before = [len(terms) for terms in self._seen.values()]
                self._note(self._read(chunk), scorer, search)
                size = sum(map(count_words, chunk))
                bar.update(min(size, left))
                left -= size
                grown = zip(self._seen.values(), before, strict=True)
                if left <= 0 or all(len(terms) <= (1 + _LITTLE_MORE) * n for terms, n in grown):
                    break
        return lessons

    def parents(self, label: str) -> Counter[str]:
        """The labels that the upstream components often give to exactly its surest mentions."""
        firsts = (
            max(sightings, key=lambda seen: seen.odds) for sightings in self._seen[label].values()
        )
        sure = sorted(firsts, key=lambda seen: -seen.odds)[:_TAGGED]
        docs = self._upstream.tag([seen.record for seen in sure])
        votes = Counter(
            entity.label_
            for seen, doc in zip(sure, docs, strict=True)
            for entity in doc.ents
            if (entity.start_char, entity.end_char) == (seen.start_char, seen.end_char)
        )
        return Counter({parent: count for parent, count in votes.items() if count >= _LEAST_VOTES})

    def _read(self, records: Sequence[Record]) -> _Chunk:
        docs = [make_doc(self._upstream.nlp, record) for record in records]
        return _Chunk(records, docs, list(self._reader.read(docs, [()] * len(docs))))

    def _note(self, chunk: _Chunk, scorer: TermScorer, search: NameSearch) -> None:
        found = [list(search.search(doc)) for doc in chunk.docs]
        for terms, starts, places in chunk.spans:
            best, columns = scorer(terms, starts).sigmoid().max(dim=1)
            for row in (best >= scorer.weights["bar"][columns]).nonzero()[:, 0].tolist():
                (index, start, end), label = places[row], self._labels[int(columns[row])]
                found[index].append(Stretch(start, end, label, float(best[row])))
        for record, doc, matches in zip(chunk.records, chunk.docs, found, strict=True):
            for row in apart([span[:2] for span in matches], [span.score for span in matches]):
                span, (label, odds) = doc[matches[row].start : matches[row].end], matches[row][2:]
                if label in self._seen:
                    seen = Sighting(record, span.start_char, span.end_char, odds)
                    self._seen[label][term_key(span.text)].append(seen)
