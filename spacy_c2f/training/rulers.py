"""Tells the fine labels that a ruler already gives from the coarse labels of a pipeline."""

from collections import Counter
from collections.abc import Collection

from .parents import KnownLabels
from .request import FitInput
from .support import Support
from .upstream import Upstream

# A ruler's label is a fine one if this share of its examples also go by another label.
_MIN_SHARE = 0.3


def without_ruled_fine_labels(
    known: KnownLabels, upstream: Upstream, support: Support, data: FitInput
) -> KnownLabels:
    """`known` without the rulers' fine labels. `support` then ignores votes for them too.

    A label that only rulers give is fine if the label file, an earlier fit or its prefix says so,
    or if the pipeline calls its examples something else where no pattern matches.
    """
    scheme, parent = data.scheme, data.request.parent
    ruled, marks = upstream.ruler_labels(), Counter(support.labels)
    parents = {parent, *(p for spec in scheme.labels.values() for p in spec.parents or ())}
    listed = {
        label for label, spec in scheme.labels.items() if spec.parents or label not in parents
    }
    prefixed = {label for label in ruled & marks.keys() if _has_prefix(label, known.coarse)}
    fine = ruled & {*listed, *known.splits.parents, *prefixed}
    doubtful = (ruled & marks.keys()) - fine - parents
    for label in sorted(doubtful):
        others = support.count_votes(label, fine | {label})
        if others.total() >= _MIN_SHARE * marks[label]:
            fine.add(label)
    support.ignore_votes_for(fine)
    return KnownLabels(set(known.coarse) - fine, known.splits)


def _has_prefix(label: str, coarse: Collection[str]) -> bool:
    return any(label.startswith(f"{prefix}-") for prefix in coarse)
