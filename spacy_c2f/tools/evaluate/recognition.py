"""What the upstream components made of each marked entity, whatever was fitted after them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...data.records import Entity, Record


class Labels(NamedTuple):
    coarse: str
    finest: str


Tagged = tuple[Mapping[tuple[int, int], Labels], Record]
"""A text's predictions by their offsets, and its marks."""


class Match(NamedTuple):
    """A marked entity, and the prediction in its place or else one that overlaps it."""

    mark: Entity
    found: Labels | None
    is_exact: bool


class UpstreamLabels(NamedTuple):
    """The labels that the components list."""

    learned: Collection[str] = ()
    ruled: Collection[str] = ()
    """Those that only rulers give, which may be fine labels."""


def match_marks(texts: Sequence[Tagged]) -> Iterator[Match]:
    for found, record in texts:
        covering = {at: labels for place, labels in found.items() for at in range(*place)}
        for mark in record.entities:
            near = (covering[at] for at in range(mark.start, mark.end) if at in covering)
            yield Match(mark, found.get(mark[:2]) or next(near, None), mark[:2] in found)


def coarse_labels(
    matches: Sequence[Match], given: Collection[str], ruled: Collection[str]
) -> dict[str, str]:
    """For each marked label, the coarse one to expect. `given` are the upstream labels.

    That is the label itself, or its prefix, or else what its entities are most often called. The
    fitted parents play no part, so that one recogniser always gets one score.
    """
    called: dict[str, Counter[str]] = defaultdict(Counter)
    for mark, found, _ in matches:
        called[mark.label].update([found.coarse] if found else [])
    expected = {}
    for label, counts in called.items():
        known = set(given) - ({label} if label in ruled else set())
        usual = min(counts, key=lambda coarse: (-counts[coarse], coarse), default=label)
        expected[label] = by_prefix(label, known) or usual
    return expected


def by_prefix(label: str, coarse: Collection[str]) -> str | None:
    """The coarse label that `label` is or starts with, as in person-athlete."""
    prefixes = (prefix for prefix in coarse if f"{label}-".startswith(f"{prefix}-"))
    return max(prefixes, key=len, default=None)
