"""Labels that can hold together, such as actor and politician."""

from collections.abc import Collection, Sequence

from ..data.hierarchy import LabelTree
from ..data.wording import quote, suggest
from ..errors import C2FError, option

LEAST_TO_HOLD = 0.5
# A split learns that one label excludes the others, so even a true second label gets only a small
# share. Taking this power of its ratio to the first label undoes that.
POWER = 0.3


def without_rivalry(odds: Sequence[float], columns: Collection[int]) -> list[float]:
    """A split's probabilities, changed so that the labels in `columns` do not exclude each other.

    The likeliest gets their total. Each other gets that total times (its p / best p) ** POWER.
    """
    shares = [odds[column] for column in columns]
    total, best = sum(shares), max(shares, default=0)
    if not best:
        return list(odds)
    return [total * (p / best) ** POWER if c in columns else p for c, p in enumerate(odds)]


def check_together(labels: Collection[str], tree: LabelTree) -> None:
    for label in labels:
        if label not in tree.parents:
            raise C2FError(
                f"{option('together')} has {quote(label)}, which no split gives."
                + (suggest(label, tree.parents) or " Name one fine label at a time.")
            )
        siblings = {child for parent in tree.parents[label] for child in tree.children[parent]}
        if siblings.intersection(labels) == {label}:
            raise C2FError(
                f"{option('together')} has {label}, but no other label with its parent. Name at "
                "least two labels that share a parent."
            )
