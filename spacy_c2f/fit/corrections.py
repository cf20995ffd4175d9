"""Takes back part of what a pipeline was taught, and fits the rest again."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch
from spacy.language import Language

from ..data.hierarchy import LabelTree
from ..data.records import Entity, Record
from ..data.scheme import LabelScheme
from ..errors import C2FError
from ..model.terms.finder import NewLabel
from ..pipeline.component import Component, find_all, find_last, new_labels
from ..pipeline.kept_examples import relabel_examples
from ..pipeline.refine import Refiner
from ..saved.taught import TaughtLabel
from ..training.mention_reader import MentionReader
from ..training.model_choice import sharing_name_readers
from ..training.request import FitInput, ModelName, Request
from ..training.summary import Summary
from ..training.support import Support
from ..training.upstream import Upstream
from .components import changing, find_miner, remove_idle
from .renaming import Moves, move_evidence, rename
from .splits.examples import apart_from, given_marks, recognised, take_rows
from .splits.fitting import SplitsFit
from .terms import editing
from .terms.marks import marks_of, place_key


def label_tree(nlp: Language) -> LabelTree:
    """The fine labels of all spacy_c2f components, under their parents."""
    return LabelTree(pair for pipe in find_all(nlp, Component) for pair in pipe.tree.pairs)


def all_labels(nlp: Language) -> set[str]:
    """The pipeline's coarse, fine and new labels."""
    tree, declared = label_tree(nlp), Upstream(nlp).declared_labels() if nlp.pipe_names else ()
    return {*tree.parents, *tree.children, *new_labels(nlp), *declared}


def count_marks(nlp: Language) -> Counter[str]:
    """By label, the examples that the pipeline holds the vectors of."""
    refiner, miner = find_last(nlp, Refiner), find_miner(nlp)
    counts = Counter(m.label for m in refiner.taught.marks) if refiner and refiner.taught else {}
    for finder in miner.terms if miner else ():
        targets = finder.lessons.marks.targets.tolist()
        counts = {
            **counts,
            **{label: targets.count(finder.columns.index(label)) for label in finder.labels},
        }
    return Counter(counts)


@contextmanager
def correcting(nlp: Language) -> Iterator["Correction"]:
    """End the block with `finish`. If it raises, `nlp` is as it was."""
    with changing(nlp), sharing_name_readers(nlp):
        yield Correction(nlp)


class Correction:
    """New labels are fitted again at each step. The splits cannot tag until `finish` has run."""

    def __init__(self, nlp: Language) -> None:
        self._nlp, self._refiner, self._miner = nlp, find_last(nlp, Refiner), find_miner(nlp)
        self._tree = self._refiner.tree if self._refiner else LabelTree()
        self._splits = list(self._refiner.splits) if self._refiner else []
        self._fitted: list[Component] = [
            pipe for pipe in (self._refiner, self._miner) if pipe and pipe.fingerprints
        ]
        self._had_examples = self._shown()
        self._touched: set[str] = set()
        """The labels of the splits' marks that have changed since the splits were fitted."""
        self._lapsed: list[str] = []
        self._edited: object = None
        """What the refiner had been taught when a fit with `add` began."""

    def withdraw(self, records: Sequence[Record]) -> list[tuple[Record, Entity]]:
        """Take out the earlier marks at these places, and return the entities that had none."""
        found = self._withdraw_from_splits(records, relabelled_only=False)
        keys = {place_key(r.text, *m[:2]) for r in records for m in marks_of(r)}
        found |= self._withdraw_from_terms(keys, records)
        marked = ((record, mark) for record in records for mark in record.entities)
        return [(r, mark) for r, mark in marked if place_key(r.text, *mark[:2]) not in found]

    def make_way(self, data: FitInput) -> set[str]:
        """Before a fit with `add`, remove the marks that it corrects, and emptied labels.

        Returns the new labels that may lose all their examples in the fit itself.
        """
        records, miner = data.drawn_examples(), self._miner
        self._withdraw_from_splits(records, relabelled_only=True)
        parents = (p for spec in data.scheme.labels.values() for p in spec.parents or ())
        named = (known_name.label for known_name in data.names.names)
        marked = (mark.label for record in records for mark in record.entities)
        wanted = {*marked, *named, *parents, *data.scheme.labels, data.request.parent}
        self._drop_lapsed(self._tree.parents.keys() - wanted)
        self._edited = self._refiner and self._refiner.taught
        if not (miner and miner.terms):
            return set()
        with self._nlp.memory_zone():
            resized = {key for record in records for key in editing.resized_places(miner, record)}
        self._withdraw_from_terms(resized)
        given = torch.tensor([place_key(r.text, *m[:2]) for r in records for m in marks_of(r)])
        safe = set()
        for finder in miner.terms:
            marks = finder.lessons.marks
            targets = marks.targets[~torch.isin(marks.places, given)].tolist()
            safe |= {label for at, label in enumerate(finder.columns) if at in targets}
        return (miner.term_labels.keys() & self._had_examples) - safe

    def follow(self, records: Sequence[Record]) -> None:
        """After a fit with `add`, update the miner's marks that the `records` relabelled.

        A new label's mark becomes a negative example unless it is now that label or one below it.
        """
        refiner, miner = find_last(self._nlp, Refiner), self._miner
        tree = refiner.tree if refiner else LabelTree()
        if self._refiner and self._refiner.taught is not self._edited:
            self._touched.clear()
        given = {place_key(r.text, *m[:2]): m.label for r in records for m in marks_of(r)}
        for finder in list(miner.terms) if miner else ():
            assert miner
            marks, columns = finder.lessons.marks, finder.columns
            with self._nlp.memory_zone():
                places = editing.recognised_places(miner, marks, records)
            wrong = [
                at >= 0 and place in given and columns[at] not in tree.roots(given[place])
                for place, at in zip(places, marks.targets.tolist(), strict=True)
            ]
            if any(wrong):
                changed = editing.with_marks(miner, finder, editing.rejecting(marks, wrong))
                miner.terms = [changed if other is finder else other for other in miner.terms]

    def drop(self, moves: Moves) -> None:
        """Remove labels that have no children. Their examples and names follow `moves`."""
        refiner, miner = self._refiner, self._miner
        self._touched |= {*moves, *moves.values()}
        if miner:
            miner.terms = editing.without_labels(miner, moves)
        marks = refiner.taught.marks if refiner and refiner.taught else ()
        move_evidence(self._nlp, moves)
        if not (refiner and refiner.taught):
            return
        labels = dict(refiner.taught.labels)
        for label in sorted(moves.keys() & labels.keys()):
            gone, into = labels.pop(label), moves[label]
            if into in labels and label not in self._tree.descendants(into):
                labels[into] = _merged(labels[into], gone, self._tree)
        refiner.taught = replace(refiner.taught, labels=labels)
        refiner.splits = [
            replace(split, children=tuple(c for c in split.children if c not in moves))
            for split in refiner.splits
        ]
        if memory := refiner.memory:
            kept = {
                label: prototypes
                for label, prototypes in memory.prototypes.items()
                if label not in moves
            }
            refiner.memory = replace(memory, prototypes=kept)
        self._drop_if_empty({mark.sentence for mark in marks if mark.label in moves})

    def rename(self, old: str, label: str) -> None:
        """Rename a label, and learn from its new name in place of its old one and description."""
        refiner, miner = self._refiner, self._miner
        rename(self._nlp, old, label)
        self._tree = refiner.tree if refiner else self._tree
        self._touched.add(label)
        if miner:
            miner.terms = [editing.with_name_read(miner, finder, label) for finder in miner.terms]
        if refiner and (taught := refiner.taught) and label in taught.labels:
            renamed = taught.labels[label]._replace(
                described=None, listed=taught.labels[label].stays
            )
            refiner.taught = replace(taught, labels={**taught.labels, label: renamed})

    def finish(self, summary: Summary, name_model: ModelName | None) -> Summary:
        """Fit the splits that changed, and add what became of the labels to the `summary`."""
        self._drop_lapsed(self._had_examples)
        self._check_terms()
        labels, notes = summary.labels, summary.notes
        roots = {root for label in self._touched for root in self._tree.roots(label)}
        if not roots.isdisjoint(self._tree.children):
            refitted = self._refit(roots, name_model)
            labels, notes = labels | refitted.labels, notes + refitted.notes
        unsplit = self._tree.children.keys() - label_tree(self._nlp).children.keys()
        coarse = (
            unsplit - self._tree.parents.keys() - set(self._miner.labels if self._miner else ())
        )
        relabel_examples(self._nlp, dict.fromkeys(coarse, ""))
        remove_idle(self._nlp, self._fitted)
        if not (lapsed := sorted(self._lapsed)):
            return replace(summary, labels=labels, notes=notes)
        stale = tuple(f"No example of {label}:" for label in lapsed)
        note = (
            f"No example is left of {', '.join(lapsed)}, so the pipeline no longer gives "
            f"{'them' if lapsed[1:] else 'it'}. To keep a label, list it in the label file."
        )
        return Summary(
            {label: about for label, about in labels.items() if label not in lapsed},
            [note, *(earlier_note for earlier_note in notes if not earlier_note.startswith(stale))],
            tuple(lapsed),
        )

    def _refit(self, roots: Collection[str], name_model: ModelName | None) -> Summary:
        """Fit the splits below these `roots` again. The others stay exactly as they were."""
        assert self._refiner
        data = FitInput(Request(add=True, name_model=name_model), [], LabelScheme(), [], [])
        with self._nlp.memory_zone():
            learned, summary = SplitsFit(self._refiner, data).run()
        before = {
            (split.parent, frozenset(split.children)): split
            for split in self._splits
            if set(roots).isdisjoint(self._tree.roots(split.parent))
        }
        splits = [before.get((s.parent, frozenset(s.children)), s) for s in learned.splits]
        self._refiner.adopt(*learned._replace(splits=splits))
        return summary

    def _withdraw_from_splits(self, records: Sequence[Record], relabelled_only: bool) -> set[int]:
        """Remove earlier marks that the `records` overlap, or only those that they change.

        Returns the `place_key` of each mark of the `records` that overlapped a removed one.
        """
        refiner = self._refiner
        if not (refiner and refiner.splits and (taught := refiner.taught) and records):
            return set()
        records = [replace(record, entities=tuple(marks_of(record))) for record in records]
        support = Support(Upstream(self._nlp, refiner), records)
        given = given_marks(support)
        with self._nlp.memory_zone():
            earlier = recognised(
                taught,
                given,
                lambda: support.read(MentionReader(refiner.encoder, not refiner.recognizer)),
            )
        same = {(*mark[:3], mark.label) for mark in given if relabelled_only}
        free = set(apart_from(earlier, given))
        kept = [r for r, m in enumerate(earlier) if r in free or (*m[:3], m.label) in same]
        gone = [r for r in set(range(len(earlier))).difference(kept) if earlier[r].label]
        if gone or not relabelled_only:
            marks, vectors = [taught.marks[row] for row in kept], taught.vectors.take(kept)
            refiner.taught = replace(taught, marks=marks, vectors=vectors)
            self._touched |= {earlier[row].label for row in gone}
        if not relabelled_only:
            self._drop_if_empty({m.sentence for m in (*given, *(taught.marks[r] for r in gone))})
        unmatched = set(apart_from(given, (earlier[row] for row in gone)))
        matched = (indexed for row, indexed in enumerate(support.marks) if row not in unmatched)
        return {place_key(support.records[index].text, *entity[:2]) for index, entity in matched}

    def _withdraw_from_terms(
        self, keys: Collection[int], records: Sequence[Record] = ()
    ) -> set[int]:
        """Remove the miner's marks with these `place_key`s, and return the keys that had one.

        A mark whose key was dropped for privacy is matched to the `records` by its vector.
        """
        miner, found = self._miner, set()
        for finder in list(miner.terms) if miner else ():
            assert miner
            with self._nlp.memory_zone():
                places = editing.recognised_places(miner, finder.lessons.marks, records)
            if withdrawn := {place for place in places if place in keys}:
                marks = finder.lessons.marks.take(
                    torch.tensor([p not in withdrawn for p in places])
                )
                changed = editing.with_marks(miner, finder, marks)
                miner.terms = [changed if other is finder else other for other in miner.terms]
                found |= withdrawn
        return found

    def _drop_if_empty(self, sentences: set[int]) -> None:
        """Forget the unmarked entities of those `sentences` that have no labelled mark left."""
        assert self._refiner and self._refiner.taught
        taught = self._refiner.taught
        empty = sentences - {mark.sentence for mark in taught.marks if mark.label}
        rows = take_rows((list(taught.marks), taught.vectors), lambda m: m.sentence not in empty)
        self._refiner.taught = replace(taught, marks=rows[0], vectors=rows[1])

    def _shown(self) -> set[str]:
        """The labels that have an example, and all their ancestors."""
        refiner, marked = find_last(self._nlp, Refiner), set(+count_marks(self._nlp))
        tree = refiner.tree if refiner else LabelTree()
        return marked | {parent for parent in tree.children if marked & tree.descendants(parent)}

    def _drop_lapsed(self, candidates: Collection[str]) -> None:
        """Drop the `candidates` that were learned only from examples, and have none left."""
        refiner, miner = find_last(self._nlp, Refiner), self._miner
        taught = refiner.taught.labels if refiner and refiner.taught else {}
        labels: dict[str, TaughtLabel | NewLabel] = {
            **taught,
            **(miner.term_labels if miner else {}),
        }
        names = [*(refiner.names if refiner else ()), *(miner.search.names if miner else ())]
        staying = {label for _, label in names} | {k for k, about in labels.items() if about.stays}
        staying |= self._shown() | set(refiner.tree.children if refiner else ())
        if lapsed := (labels.keys() & self._had_examples & set(candidates)) - staying:
            self._lapsed += lapsed
            self.drop(dict.fromkeys(sorted(lapsed), ""))
            self._drop_lapsed(candidates)

    def _check_terms(self) -> None:
        shown = self._shown() | {k for _, k in (self._miner.search.names if self._miner else ())}
        for finder in self._miner.terms if self._miner else ():
            for label in sorted(finder.labels.keys() - shown):
                if not finder.lessons.names[finder.columns.index(label)].any():
                    raise C2FError(
                        f"No example would be left of {label}, and label names are not in use. "
                        "Keep an example, or remove the label."
                    )


def _merged(into: TaughtLabel, gone: TaughtLabel, tree: LabelTree) -> TaughtLabel:
    """`into`, with the share of `gone`, and its parents under coarse labels that `into` lacks."""
    covered = {root for parent in into.parents for root in tree.roots(parent)}
    more = tuple(parent for parent in gone.parents if covered.isdisjoint(tree.roots(parent)))
    share = min(into.share + gone.share, 0.99) if into.share and gone.share else into.share
    into = into._replace(share=share)
    return into._replace(parents=into.parents + more, found_by="label file") if more else into
