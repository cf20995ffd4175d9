"""Checks newly given names against a pipeline's labels, and merges them with its earlier ones."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import combinations

from ..data.hierarchy import LabelTree
from ..data.name_forms import bare_name
from ..data.name_lists import KnownName, NameList
from ..data.wording import count, quote
from ..model.known_names import KnownNames


def merge_names(earlier: KnownNames, given: NameList, tree: LabelTree) -> KnownNames:
    """A given name replaces an earlier one under the same parent. Adds to `given.notes`."""
    labels, roots = {*tree.parents, *tree.children}, cache(tree.roots)
    new = _without_clashes([own for own in given.names if own.label in labels], given, tree)
    replaced = {(bare_name(own.name), root) for own in new for root in roots(own.label)}
    kept = [
        (name, label)
        for name, label in earlier
        if label in labels and not any((bare_name(name), r) in replaced for r in roots(label))
    ]
    lost = Counter(label for _, label, *_ in (*earlier, *given.names) if label not in labels)
    given.notes += [
        f"Left out {count(number, 'known name')} of {label}, which is not a fine label. "
        "To use them, list it in the label file, or use an entity ruler."
        for label, number in sorted(lost.items())
    ]
    return KnownNames([*kept, *(own[:2] for own in new)])


def merge_new_label_names(
    earlier: KnownNames, given: NameList, labels: Collection[str]
) -> KnownNames:
    """For the given names of these new `labels`. A name can have only one of them."""
    own = replace(given, names=[name for name in given.names if name.label in labels])
    return merge_names(earlier, own, LabelTree(("", label) for label in sorted(labels)))


def _without_clashes(names: list[KnownName], given: NameList, tree: LabelTree) -> list[KnownName]:
    """Georgia may be a country and a singer, but not two children of one parent."""
    splits = {parent: tree.branches(parent) for parent in tree.children}

    @cache
    def clash(*labels: str) -> bool:
        answers = ({own.get(label, p) for label in labels} - {p} for p, own in splits.items())
        return any(len(own) > 1 for own in answers)

    by_name: dict[str, dict[str, KnownName]] = defaultdict(dict)
    for own in names:
        by_name[own.name].setdefault(own.label, own)
    kept: list[KnownName] = []
    for name, entries in by_name.items():
        pair = next((pair for pair in combinations(entries, 2) if clash(*pair)), None)
        if pair is None:
            kept += entries.values()
        else:
            given.refuse(
                " and ".join(entries[label].place for label in pair),
                f"{quote(name)} is listed as {pair[0]} and as {pair[1]}. Keep one, or remove "
                "both so that its context decides.",
            )
    return kept
