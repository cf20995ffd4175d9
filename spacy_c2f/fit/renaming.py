"""Changes a label wherever a pipeline stores it, with no refit."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from spacy.language import Language

from ..model.known_names import KnownNames
from ..model.tags import TagSet
from ..pipeline.component import find_all
from ..pipeline.fine import FineRecognizer
from ..pipeline.kept_examples import relabel_examples
from ..pipeline.miner import Miner
from ..pipeline.name_search import NameSearch
from ..pipeline.refine import Refiner
from .splits.examples import take_rows

Moves = Mapping[str, str]
"""From a label to the one that takes its place, or to "" if none does."""


def move_evidence(nlp: Language, moves: Moves) -> None:
    """Relabel or drop known names, kept examples, the marks of splits and `together`."""

    def moved(names: KnownNames) -> KnownNames:
        return KnownNames((name, to) for name, old in names if (to := moves.get(old, old)))

    relabel_examples(nlp, moves)
    for miner in find_all(nlp, Miner):
        miner.search = NameSearch(moved(miner.search.names))
    for refiner in find_all(nlp, Refiner):
        refiner.names = moved(refiner.names)
        if together := refiner.cfg["together"]:
            kept = {moves.get(label, label) for label in together} - {""}
            refiner.configure("together", sorted(kept) or None)
        if taught := refiner.taught:
            rows = list(taught.marks), taught.vectors
            marks, vectors = take_rows(rows, lambda m: moves.get(m.label or m.found) != "")
            marks = [
                m._replace(label=moves.get(m.label, m.label), found=moves.get(m.found, m.found))
                for m in marks
            ]
            parent = taught.options.parent or ""
            options = taught.options._replace(parent=moves.get(parent, parent) or None)
            refiner.taught = replace(taught, marks=marks, vectors=vectors, options=options)


def rename(nlp: Language, old: str, new: str) -> None:
    """Rename a label in every component. `new` must not be a label of the pipeline already."""

    def one(label: str) -> str:
        return new if label == old else label

    def each(labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(one, labels))

    def with_parents(labels: Mapping) -> dict:
        return {one(k): about._replace(parents=each(about.parents)) for k, about in labels.items()}

    move_evidence(nlp, {old: new})
    for refiner in find_all(nlp, Refiner):
        memory, taught = refiner.memory, refiner.taught
        refiner.adopt(
            [replace(s, parent=one(s.parent), children=each(s.children)) for s in refiner.splits],
            memory
            and replace(memory, prototypes={one(k): v for k, v in memory.prototypes.items()}),
            refiner.model,
            {one(parent): each(answers) for parent, answers in refiner.pooled.items()},
            refiner.names,
            taught and replace(taught, labels=with_parents(taught.labels)),
        )
    for miner in find_all(nlp, Miner):
        miner.terms = [
            replace(finder, columns=list(each(finder.columns)), labels=with_parents(finder.labels))
            for finder in miner.terms
        ]
        miner.adopt(
            [
                replace(finder, gives={k: one(v) for k, v in finder.gives.items()})
                for finder in miner.finders
            ]
        )
    for tuned in find_all(nlp, FineRecognizer):
        tags = tuned.model.tags
        labelled = zip(tags.tags, tags.tag_labels, strict=True)
        renamed = [tag.removesuffix(tag_label) + one(tag_label) for tag, tag_label in labelled]
        tuned.model.tags = TagSet(renamed, tags.strict, tags.touching)
        tuned.adopt(tuned.model, {one(k): each(parents) for k, parents in tuned.parents.items()})
