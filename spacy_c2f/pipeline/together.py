"""Labels that can hold together, such as actor and politician."""

from collections.abc import Collection, Sequence

from ..data.hierarchy import LabelTree
from ..data.wording import quote, suggest
from ..errors import C2FError, option

LEAST_TO_HOLD = 0.5
# A split learns that one label excludes the others, so even a true second label gets only a small
# probability. It is as likely as not at this share of the geometric mean of the first label's
# probability and that of all answers outside the group. The share is lower where the sentence says
# outright what the mention is, since the model attends mostly to the first noun there.
_EVEN_SHARE, _EVEN_SHARE_IF_STATED = 0.4, 0.12
# An exhaustive split may have no answer outside the group.
_LEAST_OUTSIDE = 0.003


def without_rivalry(odds: Sequence[float], columns: Collection[int], stated: float) -> list[float]:
    """A split's probabilities, changed so that the labels in `columns` do not exclude each other.

    The likeliest of them gets their total, and the others a part of it. `stated` is the
    probability that the sentence says outright what the mention is.
    """
    shares = [odds[column] for column in columns]
    total, best = sum(shares), max(shares, default=0)
    share = stated * _EVEN_SHARE_IF_STATED + (1 - stated) * _EVEN_SHARE
    even = share * (best * max(1 - total, _LEAST_OUTSIDE)) ** 0.5
    return [
        p if column not in columns else total if p == best else total * p / (p + even)
        for column, p in enumerate(odds)
    ]


def check_together(labels: Collection[str], tree: LabelTree) -> None:
    for label in labels:
        if label not in tree.parents:
            raise C2FError(
                f"{option('together')} has {quote(label)}, which no split gives."
                + (suggest(label, tree.parents) or " Name one fine label at a time.")
            )
    for label in labels:
        siblings = {child for parent in tree.parents[label] for child in tree.children[parent]}
        if siblings.intersection(labels) == {label}:
            raise C2FError(
                f"{option('together')} has {label}, but no other label with its parent. Name at "
                "least two labels that share a parent."
            )
