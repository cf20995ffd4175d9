"""Each predicted or gold span's outcome, and the confusions, calibration and audit of these."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ...data.records import Record
from ...pipeline.spans import mentions_in

_BINS = 10
_Z = NormalDist().inv_cdf(0.975)


class Outcome(NamedTuple):
    """A span with its predicted label, `given`, and its gold one, `marked`. One may be None."""

    record: Record
    start: int
    end: int
    given: str | None
    marked: str | None
    score: float | None

    @property
    def is_right(self) -> bool:
        return self.given == self.marked


@dataclass(frozen=True)
class Estimate:
    """A share of `rows`, with its 95% Wilson interval."""

    value: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True)
class Audit:
    """Scores on a sheet's checked random rows. Entities that the pipeline misses do not count."""

    accuracy: Estimate
    precision: dict[str, Estimate]
    recall: dict[str, Estimate]


def finest_label(entity: Span) -> str:
    return entity._.c2f_fine or entity.label_


def judged_entities(doc: Doc, record: Record, spans_key: str | None) -> list[Span]:
    """The entities to score. In a partly annotated record, only those that overlap a gold span."""
    marks = (*record.entities, *record.drawn)
    # Of several spans in one place, the first is judged.
    places = {(ent.start, ent.end): ent for ent in reversed(mentions_in(doc, spans_key))}
    return [
        ent
        for ent in reversed(places.values())
        if record.complete or any(ent.start_char < m.end and m.start < ent.end_char for m in marks)
    ]


def find_outcomes(doc: Doc, record: Record, spans_key: str | None = None) -> list[Outcome]:
    marked = {(m.start, m.end): m.label or None for m in (*record.drawn, *record.entities)}
    given = {
        (ent.start_char, ent.end_char): (finest_label(ent), ent._.c2f_score)
        for ent in judged_entities(doc, record, spans_key)
    }
    return [
        Outcome(record, *place, label, marked.get(place), score)
        for place in sorted({*marked, *given})
        for label, score in [given.get(place, (None, None))]
    ]


def confusions(outcomes: Iterable[Outcome]) -> Counter[tuple[str, str]]:
    """Counts, by gold and predicted label, the spans that are right but for their label."""
    return Counter((o.marked, o.given) for o in outcomes if o.given and o.marked and not o.is_right)


def calibration_error(outcomes: Iterable[Outcome]) -> float | None:
    """The mean gap between score and accuracy, in ten bins of equal width. None with no scores."""
    gaps: dict[int, list[float]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None:
            bin_gaps = gaps[min(int(outcome.score * _BINS), _BINS - 1)]
            bin_gaps.append(outcome.score - outcome.is_right)
    total = sum(map(len, gaps.values()))
    return sum(abs(sum(bin_gaps)) for bin_gaps in gaps.values()) / total if total else None


def precision_by_threshold(outcomes: Sequence[Outcome]) -> list[tuple[float, float, float]]:
    """Threshold, coverage and precision of the outcomes that have a score, while any is left."""
    scored = [(o.score, o.is_right) for o in outcomes if o.score is not None]
    return [
        (step / 20, len(kept) / len(scored), sum(kept) / len(kept))
        for step in range(20)
        if (kept := [is_right for score, is_right in scored if score >= step / 20])
    ]


def audit(outcomes: Iterable[Outcome]) -> Audit | None:
    rows = [o for o in outcomes if any((o.start, o.end) == mark[:2] for mark in o.record.drawn)]
    if not rows:
        return None
    given, marked = ({getattr(o, side) or "" for o in rows} - {""} for side in ("given", "marked"))
    return Audit(
        estimate([o.is_right for o in rows]),
        {
            label: estimate([o.is_right for o in rows if o.given == label])
            for label in sorted(given)
        },
        {
            label: estimate([o.is_right for o in rows if o.marked == label])
            for label in sorted(marked)
        },
    )


def estimate(trials: Sequence[bool]) -> Estimate:
    size, share = len(trials), sum(trials) / len(trials)
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return Estimate(share, max(centre - half, 0.0), min(centre + half, 1.0), size)
