"""The mentions that the report's maps show, collected while the pipeline tags."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from spacy.tokens import Span

from ...model.split import Split
from ...pipeline.answers import Trace
from ...pipeline.refine import Refiner
from .outcomes import Outcome
from .plots import MapPoint

_MAPPED = 300
_Seen = dict[str, tuple[Split, dict[tuple[str, int, int], torch.Tensor]]]


@contextmanager
def watching(refiner: Refiner | None) -> Iterator[_Seen]:
    """Collect the vectors of each split's first mentions."""
    seen: _Seen = {}

    def watch(entity: Span, trace: Trace) -> None:
        for split, _ in trace.steps:
            vectors = seen.setdefault(split.parent, (split, {}))[1]
            if len(vectors) < _MAPPED and trace.vector is not None:
                vectors[entity.doc.text, entity.start_char, entity.end_char] = trace.vector.clone()

    if refiner:
        refiner.watcher = watch
    try:
        yield seen
    finally:
        if refiner:
            refiner.watcher = None


def map_points(seen: _Seen, outcomes: Sequence[Outcome]) -> list[tuple[Split, list[MapPoint]]]:
    by_place = {(o.record.text, o.start, o.end): o for o in outcomes}

    def point(vector: torch.Tensor, outcome: Outcome) -> MapPoint:
        mention = outcome.record.text[outcome.start : outcome.end]
        hint = f"{mention}: given {outcome.given}, marked {outcome.marked or 'as nothing'}"
        return MapPoint(vector, outcome.marked, hint)

    return [
        (split, points)
        for split, vectors in map(seen.__getitem__, sorted(seen))
        if (
            points := [
                point(vectors[place], by_place[place]) for place in vectors if place in by_place
            ]
        )
    ]
