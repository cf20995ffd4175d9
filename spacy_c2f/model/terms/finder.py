"""The new labels of one fit, and how the scores of a Doc's spans become entities."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc

from ..finder import Stretch
from ..tagger import claimed_tokens
from .fitting import Lessons
from .reader import TermReader
from .scorer import TermScorer
from .spans import Terms, apart

# A span below this probability is dropped: `suggest` omits it, and repeats cannot raise it.
_FLOOR = 0.02


class NewLabel(NamedTuple):
    parents: tuple[str, ...]
    """The labels of the entities that it may take over. It is also given outside them."""
    found_by: str
    listed: bool = False
    """Whether a label file had it."""

    @property
    def stays(self) -> bool:
        """Whether it stays without examples. Pipelines before format version 5 have no `listed`."""
        return self.listed or self.found_by == "label file"


@dataclass(frozen=True, eq=False)
class TermFinder:
    columns: Sequence[str]
    """The scorer's labels."""
    labels: Mapping[str, NewLabel]
    """The labels that it still gives. A later fit may have taken over the others."""
    scorer: TermScorer
    lessons: Lessons
    fingerprint: str

    def __call__(self, terms: Terms, starts: torch.Tensor) -> torch.Tensor:
        """Log odds (n, columns)."""
        return self.scorer(terms, starts) + self.lessons.marks.recall(terms, len(self.columns))


class Scored(NamedTuple):
    start: int
    end: int
    key: int
    odds: np.ndarray
    """The probability of each column."""


def score_spans(
    reader: TermReader, finders: Sequence[TermFinder], docs: Sequence[Doc]
) -> list[list[list[Scored]]]:
    """By Doc and by finder, the spans that reach _FLOOR. Every entity is tried as a span."""
    found: list[list[list[Scored]]] = [[[] for _ in finders] for _ in docs]
    for terms, starts, places in reader.read(
        docs, [[(e.start, e.end) for e in d.ents] for d in docs]
    ):
        for index, finder in enumerate(finders):
            probabilities = finder(terms, starts).sigmoid().numpy()
            for row in np.flatnonzero(probabilities.max(axis=1) >= _FLOOR).tolist():
                doc, start, end = places[row]
                found[doc][index].append(
                    Scored(start, end, int(terms.keys[row]), probabilities[row].copy())
                )
    scorers = [finder.scorer for finder in finders]
    return [
        [_pooled(*pair) for pair in zip(by_finder, scorers, strict=True)] for by_finder in found
    ]


def _surest(spans: Sequence[Scored], scorer: TermScorer) -> list[Scored]:
    """Those that pass the bar and overlap no better one, whatever entities are there."""
    passing = [span for span in spans if (span.odds >= scorer.weights["bar"].numpy()).any()]
    rows = apart([span[:2] for span in passing], [span.odds.max() for span in passing])
    return [passing[row] for row in rows]


def _pooled(spans: list[Scored], scorer: TermScorer) -> list[Scored]:
    """A term that is found in a Doc is evidence for its other mentions there."""
    spans.sort(key=lambda span: span[:2])
    sure = _surest(spans, scorer)
    totals: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(1))
    counts, places = dict.fromkeys((span.key for span in sure), 0), {span[:2] for span in sure}
    for span in sure:
        totals[span.key] = totals[span.key] + span.odds
        counts[span.key] += 1
    for row, span in enumerate(spans):
        is_sure = span[:2] in places
        if others := counts.get(span.key, 0) - is_sure:
            lift = (
                scorer.weights["repeat"].numpy() * (totals[span.key] - is_sure * span.odds) / others
            )
            # The fit may have met the term too, and its evidence is in the odds already.
            met = scorer.met(torch.tensor([span.key]))[0].numpy()
            raised = span.odds * np.exp((lift - met).clip(min=0) * (met >= 0))
            spans[row] = span._replace(odds=raised / (raised + 1 - span.odds))
    return spans


class Room:
    """Where in a Doc a new label may still go."""

    def __init__(self, doc: Doc, overwrite: bool, ours: Collection[str]) -> None:
        """An entity that has one of `ours` stays, even with `overwrite`."""
        self.claimed = claimed_tokens(doc)
        self._fixed, self._entities = self.claimed.copy(), {}
        for entity in doc.ents:
            if entity.label_ not in ours:
                self._entities[entity.start, entity.end] = entity.label_
                self._fixed[entity.start : entity.end] = False
        self._overwrite = overwrite

    def allows(self, start: int, end: int, parents: Collection[str]) -> bool:
        if self._fixed[start:end].any():
            return False
        is_free = not self.claimed[start:end].any()
        return is_free or self._overwrite or self._entities.get((start, end)) in parents

    def take(self, spans: Sequence[Stretch]) -> list[Stretch]:
        """Return the best of the `spans` that do not overlap, and mark their tokens as taken."""
        kept = [spans[row] for row in apart([s[:2] for s in spans], [s.score for s in spans])]
        for start, end, *_ in kept:
            self.claimed[start:end] = self._fixed[start:end] = True
        return kept


def allowed_answers(
    finder: TermFinder, spans: Sequence[Scored], room: Room, bar: float | None = None
) -> list[Stretch]:
    """Each span with its likeliest label, if that reaches the label's own `bar` and has room."""
    bars, found = finder.scorer.weights["bar"].tolist(), []
    for start, end, _, probabilities in spans:
        column = int(probabilities.argmax())
        label, score = finder.columns[column], float(probabilities[column])
        is_given = label in finder.labels and score >= (bars[column] if bar is None else bar)
        if is_given and room.allows(start, end, finder.labels[label].parents):
            found.append(Stretch(start, end, label, score))
    return found
