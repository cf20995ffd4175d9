"""Changing a pipeline's known names, with no refit."""

from collections.abc import Iterable

from spacy.language import Language

from ..data.name_lists import NameList, NameSource
from ..data.wording import quote, suggest
from ..errors import C2FError, with_keywords
from ..pipeline.component import find_last
from ..pipeline.known_names import Entry, KnownNames, closest
from ..pipeline.refine import Refiner
from ..training.name_changes import merge_names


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
    return list(map(with_keywords, read_and_add(nlp, names, encoding, skip_bad)))


def read_and_add(nlp: Language, names: NameSource, encoding: str, skip_bad: bool) -> list[str]:
    refiner = fitted_refiner(nlp)
    tree = refiner.tree
    labels = {*tree.parents, *tree.children}
    given = NameList(labels, encoding, skip_bad)
    given.read(names)
    unknown = next((own for own in given.names if own.label not in labels), None)
    if unknown and not skip_bad:
        raise C2FError(
            f"{unknown.place}: {quote(unknown.label)} is not one of the fine labels, which are "
            f"{', '.join(refiner.labels)}.{suggest(unknown.label, labels)} To add a label, run "
            "refine. To leave its names out, pass --skip-bad."
        )
    refiner.names = merge_names(refiner.names, given, tree)
    return given.notes


def remove_names(nlp: Language, names: str | Iterable[str]) -> None:
    """Let the context decide these names again. If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        names: One of its known names, or several.
    """
    refiner = fitted_refiner(nlp)
    removed: set[Entry] = set()
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str) or not (entries := refiner.names.matches(name)):
            raise C2FError(
                f"{quote(name)} is not one of the pipeline's known names. To list them, run "
                "`python -m spacy_c2f names PIPELINE`."
            )
        removed.update(closest(entries, name, {}))
    refiner.names = KnownNames(entry for entry in refiner.names if entry not in removed)


def fitted_refiner(nlp: Language) -> Refiner:
    refiner = find_last(nlp, Refiner)
    if refiner is None or not refiner.splits:
        raise C2FError(
            "Known names need a pipeline whose labels were split by the fast method. Run refine "
            "first, and give it the names."
        )
    return refiner
