"""Changing a pipeline's known names, with no refit."""

from collections.abc import Iterable

from spacy.language import Language

from ..data.hierarchy import LabelTree
from ..data.name_lists import NameList, NameSource
from ..data.wording import quote, suggest
from ..errors import C2FError, option
from ..fit.components import find_miner
from ..fit.metadata import describe_refined
from ..fit.name_changes import merge_names, merge_new_label_names
from ..model.known_names import Entry, KnownNames, closest
from ..pipeline.component import find_last
from ..pipeline.miner import Miner
from ..pipeline.name_search import NameSearch
from ..pipeline.refine import Refiner


def add_names(
    nlp: Language, names: NameSource, *, encoding: str = "utf-8", skip_bad: bool = False
) -> list[str]:
    """Make names always get their label, and return notes on any that were left out.

    For example, `add_names(nlp, {"airline": ["KLM"]})`. If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline that has the names' labels.
        names: The names, in any form that `refine` takes.
        encoding, skip_bad: As for `refine`.
    """
    refiner, miner = _holders(nlp)
    tree, new = refiner.tree if refiner else LabelTree(), miner.new_labels if miner else ()
    labels = {*tree.parents, *tree.children, *new}
    given = NameList(labels, encoding, skip_bad)
    given.read(names)
    unknown = next((entry for entry in given.names if entry.label not in labels), None)
    if unknown and not skip_bad:
        raise C2FError(
            f"{unknown.place}: {quote(unknown.label)} is not one of the fine labels, which are "
            f"{', '.join(sorted({*tree.parents, *new}))}.{suggest(unknown.label, labels)} To add a "
            f"label, run refine. To leave its names out, pass {option('skip_bad')}."
        )
    searched = merge_new_label_names(miner.search.names if miner else KnownNames(), given, new)
    given.names = [entry for entry in given.names if entry.label not in new]
    _store(nlp, merge_names(refiner.names if refiner else KnownNames(), given, tree), searched)
    return given.notes


def remove_names(nlp: Language, names: str | Iterable[str]) -> None:
    """Let the context decide these names again. If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        names: One of its known names, or several.
    """
    known, (_, miner) = known_names(nlp), _holders(nlp)
    removed: set[Entry] = set()
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str) or not (entries := known.matches(name)):
            raise C2FError(
                f"{quote(name)} is not one of the pipeline's known names. To list them, run "
                "`python -m spacy_c2f names PIPELINE`."
            )
        removed.update(closest(entries, name, {}))
    kept, searched = set(known) - removed, set(miner.search.names if miner else ())
    _store(nlp, KnownNames(kept - searched), KnownNames(kept & searched))


def known_names(nlp: Language) -> KnownNames:
    """The known names of the splits and of the new labels."""
    refiner, miner = _holders(nlp)
    return KnownNames([*(refiner.names if refiner else ()), *(miner.search.names if miner else ())])


def _store(nlp: Language, split: KnownNames, searched: KnownNames) -> None:
    (refiner, miner), before = _holders(nlp), set(known_names(nlp))
    if refiner:
        refiner.names = split
    if miner:
        miner.search = NameSearch(searched)
    if set(known_names(nlp)) != before:
        describe_refined(nlp)


def _holders(nlp: Language) -> tuple[Refiner | None, Miner | None]:
    refiner, miner = find_last(nlp, Refiner), find_miner(nlp)
    if not (refiner and refiner.splits) and not (miner and miner.new_labels):
        raise C2FError(
            "Known names need a pipeline that was refined by the fast method. Run refine first, "
            "and give it the names."
        )
    return refiner, miner
