"""Decides which labels belong to an entity, and which can change from one mention to the next."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...data.hierarchy import LabelTree
from ...data.wording import quote
from ...errors import option
from ...model.memory import NEIGHBOURS
from ...model.split import Split
from ...pipeline.refine import Refiner
from ...saved.taught import Mark
from .examples import Examples


def choose_pooled(
    refiner: Refiner,
    examples: Examples,
    setting: bool | None,
    tree: LabelTree,
    fitted: Sequence[str],
    notes: list[str],
) -> dict[str, tuple[str, ...]]:
    """By parent, the answers that an entity's mentions share. Only the `fitted` parents change."""
    pooled = {p: tuple(answers) for p, answers in refiner.pooled.items() if p in tree.children}
    settings = setting, refiner.cfg["one_label_per_name"]
    for parent in fitted:
        disputed = _disputed_names(examples.marks, tree.branches(parent))
        varying = {label for labels in disputed.values() for label in labels}
        pooled[parent] = tuple(a for a in (*tree.children[parent], parent) if a not in varying)
        if disputed and settings == (None, None):
            name = min(disputed, key=lambda checksum: examples.spellings.get(checksum, "\uffff"))
            shown = quote(examples.spellings[name]) if name in examples.spellings else "a name"
            notes.append(
                f"The examples mark {shown} as {' and as '.join(sorted(disputed[name]))}, so "
                f"{', '.join(sorted(varying))} are decided for each mention alone. To give a name "
                f"one label throughout a document, pass {option('one_label_per_name')}."
            )
    return dict(sorted(pooled.items()))


def with_marked_names(split: Split, marks: Sequence[Mark], tree: LabelTree) -> Split:
    """The split, remembering the label of each marked name, unless the context decides it."""
    if split.whitening.weights[NEIGHBOURS]:
        return split
    branches, answers = tree.branches(split.parent), (*split.children, split.parent)
    varying = {label for labels in _disputed_names(marks, branches).values() for label in labels}
    given = ((mark.name, branches[mark.label]) for mark in marks if mark.label in branches)
    return replace(
        split, marked={n: answers.index(answer) for n, answer in given if answer not in varying}
    )


def _disputed_names(marks: Sequence[Mark], branches: dict[str, str]) -> dict[int, set[str]]:
    """The names whose examples lie in several branches of a split, with those branches."""
    found: dict[int, set[str]] = defaultdict(set)
    for mark in marks:
        if mark.label in branches:
            found[mark.name].add(branches[mark.label])
    return {name: labels for name, labels in found.items() if len(labels) > 1}
