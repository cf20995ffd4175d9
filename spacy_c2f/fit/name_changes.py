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
    new = _without_clashes([entry for entry in given.names if entry.label in labels], given, tree)
    replaced = {(bare_name(entry.name), root) for entry in new for root in roots(entry.label)}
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
    return KnownNames([*kept, *(entry[:2] for entry in new)])


def merge_new_label_names(
    earlier: KnownNames, given: NameList, labels: Collection[str]
) -> KnownNames:
    """`merge_names` for these new `labels`. A name can have only one of them."""
    relevant = replace(given, names=[name for name in given.names if name.label in labels])
    return merge_names(earlier, relevant, LabelTree(("", label) for label in sorted(labels)))


def _without_clashes(names: list[KnownName], given: NameList, tree: LabelTree) -> list[KnownName]:
    """Georgia may be a country and a singer, but not two children of one parent."""
    splits = {parent: tree.branches(parent) for parent in tree.children}

    @cache
    def clash(*labels: str) -> bool:
        answers = (
            {branches.get(label, split_parent) for label in labels} - {split_parent}
            for split_parent, branches in splits.items()
        )
        return any(len(chosen) > 1 for chosen in answers)

    by_name: dict[str, dict[str, KnownName]] = defaultdict(dict)
    for entry in names:
        by_name[entry.name].setdefault(entry.label, entry)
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
