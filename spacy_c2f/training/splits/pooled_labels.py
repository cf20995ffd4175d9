"""Decides which labels belong to an entity, and which can change from one mention to the next."""

from collections import defaultdict
from collections.abc import Sequence

from ...data.hierarchy import LabelTree
from ...data.name_forms import name_key
from ...data.records import Record
from ...data.wording import quote
from ...pipeline.refine import Refiner
from ..request import FitInput


def choose_pooled(
    refiner: Refiner, data: FitInput, tree: LabelTree, fitted: Sequence[str], notes: list[str]
) -> dict[str, tuple[str, ...]]:
    """By parent, the answers that an entity's mentions share. Only the `fitted` parents change."""
    pooled = {p: tuple(own) for p, own in refiner.pooled.items() if p in tree.children}
    settings = data.request.one_label_per_name, refiner.cfg["one_label_per_name"]
    examples = data.drawn_examples()
    for parent in fitted:
        disputed = _disputed_names(examples, tree.branches(parent))
        varying = {label for labels in disputed.values() for label in labels}
        pooled[parent] = tuple(a for a in (*tree.children[parent], parent) if a not in varying)
        if disputed and settings == (None, None):
            name = min(disputed)
            notes.append(
                f"The examples mark {quote(name)} as {' and as '.join(sorted(disputed[name]))}, so "
                f"{', '.join(sorted(varying))} are decided for each mention alone. To give a name "
                "one label throughout a document, pass --one-label-per-name."
            )
    return dict(sorted(pooled.items()))


def _disputed_names(examples: Sequence[Record], branches: dict[str, str]) -> dict[str, set[str]]:
    """The names whose examples lie in several branches of a split, with those branches."""
    spellings: dict[str, set[str]] = defaultdict(set)
    found: dict[str, set[str]] = defaultdict(set)
    for record in examples:
        for start, end, label in record.entities:
            if label in branches:
                key = name_key(name := record.text[start:end])
                spellings[key].add(name)
                found[key].add(branches[label])
    return {min(spellings[key]): own for key, own in found.items() if len(own) > 1}
