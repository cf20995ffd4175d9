"""Correcting the labels and examples of a refined pipeline."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from spacy.language import Language

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.labels import check_spellings, clean_label
from ..data.wording import quote, suggest
from ..errors import C2FError, option
from ..fit.components import find_miner
from ..fit.corrections import Correction, all_labels, correcting, count_marks, label_tree
from ..fit.metadata import describe_refined
from ..fit.name_keys import forget_names
from ..fit.renaming import rename
from ..pipeline.component import attach, find_all, find_last, new_labels
from ..pipeline.kept_examples import drop_examples
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..training.summary import Summary
from ..training.upstream import Upstream

_NO_VECTORS = (
    "The finetune method, new labels without a term head and format version 1 save none. Correct "
    "the example files, and refine the original pipeline again."
)


class LabelRow(NamedTuple):
    parents: tuple[str, ...]
    examples: int | None
    """None if the pipeline does not hold its examples."""
    known_names: int


def list_labels(nlp: Language) -> dict[str, LabelRow]:
    """The fine labels and the new ones."""
    parents, marks, held = label_tree(nlp).parents, count_marks(nlp), _held(nlp)
    names = [pipe.names for pipe in find_all(nlp, Refiner)]
    names += [pipe.search.names for pipe in find_all(nlp, Miner)]
    known = Counter(label for known_names in names for _, label in known_names)
    return {
        label: LabelRow(
            parents.get(label, ()), marks[label] if label in held else None, known[label]
        )
        for label in sorted({*parents, *new_labels(nlp)})
    }


def rename_label(nlp: Language, old: str, new: str) -> list[str]:
    """Give a label another name, and return notes. No score changes.

    If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        old: One of its fine labels or new labels.
        new: A name that is no label of the pipeline yet.
    """
    _check_labels(nlp, [old])
    rename(nlp, old, _free_name(nlp, new, [old]))
    describe_refined(nlp)
    return _ruler_notes(nlp, [old])


def remove_label(
    nlp: Language, label: str | Iterable[str], *, name_model: str | os.PathLike[str] | None = None
) -> list[str]:
    """Remove a label with its examples and known names, fit the rest again, and return notes.

    If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        label: One of its fine labels or new labels, or several.
        name_model: The folder of the name model, if another machine fitted with a folder.
    """
    labels = _droppable(nlp, label)
    with correcting(nlp) as correction:
        correction.drop(dict.fromkeys(labels, ""))
        return _finish(nlp, correction, name_model) + _ruler_notes(nlp, labels)


def merge_labels(
    nlp: Language,
    labels: str | Iterable[str],
    into: str,
    *,
    name_model: str | os.PathLike[str] | None = None,
) -> list[str]:
    """Give the examples and known names of some labels to another, fit again, and return notes.

    If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        labels: One of its fine labels or new labels, or several.
        into: Another of them, a parent of the `labels`, or a name that is no label yet.
        name_model: As for `remove_label`.
    """
    given = [labels] if isinstance(labels, str) else labels
    labels, into = _droppable(nlp, [label for label in given if label != into]), clean_label(into)
    is_new = into not in all_labels(nlp)
    _check_kinds(nlp, labels, labels[0] if is_new else into)
    if is_new:
        _free_name(nlp, into, labels)
    with correcting(nlp) as correction:
        if is_new:
            correction.rename(labels[0], into)
        correction.drop(dict.fromkeys(labels[is_new:], into))
        return _finish(nlp, correction, name_model) + _ruler_notes(nlp, labels)


def withdraw_examples(
    nlp: Language,
    examples: Source,
    *,
    name_model: str | os.PathLike[str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
    whole_words: bool = False,
) -> list[str]:
    """Take examples out of a pipeline, fit the rest again, and return notes.

    If this raises, `nlp` is as it was.

    Args:
        nlp: A refined pipeline.
        examples: Marks that it was fitted with, in any form that `refine` takes.
        name_model: As for `remove_label`.
        format, encoding, tag_names, skip_bad, whole_words: As for `refine`.
    """
    _check_labels(nlp, [])
    if not _held(nlp):
        raise C2FError(f"The pipeline has no vectors of its examples to withdraw. {_NO_VECTORS}")
    with nlp.memory_zone():
        options = ReadOptions(format, encoding, tag_names, skip_bad, whole_words)
        read = read_annotations(examples, nlp, options)
    with correcting(nlp) as correction:
        unmatched = [
            f"{record.source}: no example of the pipeline marks {quote(record.text[start:end])} in "
            "this text."
            for record, (start, end, _) in correction.withdraw(read.records)
        ]
        if unmatched and not skip_bad:
            raise C2FError(
                f"{unmatched[0]} Give the text exactly as it was fitted, or pass "
                f"{option('skip_bad')}."
            )
        drop_examples(nlp, read.records)
        return _finish(nlp, correction, name_model) + read.notes + unmatched


def _finish(
    nlp: Language, correction: Correction, name_model: str | os.PathLike[str] | None
) -> list[str]:
    summary = correction.finish(Summary({}, []), name_model)
    forget_names(nlp, [])
    describe_refined(nlp, summary)
    return summary.notes


def _held(nlp: Language) -> set[str]:
    """The labels that can be fitted again without their files."""
    refiner, miner = find_last(nlp, Refiner), find_miner(nlp)
    taught = refiner.taught.labels if refiner and refiner.taught else ()
    return {*taught, *(miner.term_labels if miner else ())}


def _check_labels(nlp: Language, labels: Iterable[str]) -> None:
    attach(nlp)
    if not (correctable := list_labels(nlp)):
        raise C2FError("The pipeline has no fine labels to correct. Give one that was refined.")
    for label in labels:
        if label not in correctable:
            raise C2FError(
                f"{quote(label)} is not one of the labels that can be corrected, which are "
                f"{', '.join(correctable)}.{suggest(str(label), correctable)}"
            )


def _droppable(nlp: Language, given: str | Iterable[str]) -> list[str]:
    labels = [given] if isinstance(given, str) else list(dict.fromkeys(given))
    _check_labels(nlp, labels)
    if not labels:
        raise C2FError("There is nothing to change. Name a label that should go.")
    if lacking := sorted(set(labels) - _held(nlp)):
        raise C2FError(
            f"{', '.join(lacking)} can only be renamed, since the pipeline has no vectors of its "
            f"examples. {_NO_VECTORS}"
        )
    for label in labels:
        if below := sorted(label_tree(nlp).descendants(label) - set(labels)):
            raise C2FError(
                f"{label} is split into {', '.join(below)}. Remove or merge those first."
            )
    return labels


def _free_name(nlp: Language, label: str, leaving: Collection[str]) -> str:
    label, taken = clean_label(label), all_labels(nlp)
    if not label or label == "O":
        raise C2FError(f"{quote(label)} cannot be a label. Choose another name.")
    if label in taken:
        raise C2FError(
            f"The pipeline has the label {label} already. To make one label of the two, merge them "
            "with `labels --merge` or spacy_c2f.merge_labels."
        )
    check_spellings([(label, "The new name")], taken.difference(leaving))
    return label


def _check_kinds(nlp: Language, labels: Iterable[str], into: str) -> None:
    """Splits and new labels save different vectors of their examples."""
    refiner, new, held = find_last(nlp, Refiner), new_labels(nlp), _held(nlp)
    below = refiner.tree.descendants(into) if refiner else ()
    for label in labels:
        if label not in below and (into not in held or (label in new) != (into in new)):
            raise C2FError(
                f"{label} cannot be merged into {into}. A split's label can join another such "
                "label or its own parent, and a new label can join another new label. Remove "
                f"{label}, and add its examples again as {into}."
            )


def _ruler_notes(nlp: Language, labels: Iterable[str]) -> list[str]:
    ruled = Upstream(nlp).ruler_labels()
    return [
        f"A ruler still gives {label}. Change its patterns too."
        for label in labels
        if label in ruled
    ]
