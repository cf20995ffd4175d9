"""Fits c2f_refine: from examples and labels to splits and their summary."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import torch

from ...data.hierarchy import LabelTree
from ...data.scheme import LabelSpec
from ...data.wording import count
from ...errors import C2FError, option
from ...model.encoder import Encoder
from ...model.known_names import KnownNames
from ...model.memory import IN_CONTEXT, LAST, MIN_MEMORY, Memory, Prototypes, join
from ...model.split import Split
from ...pipeline.component import find_last
from ...pipeline.refine import Refiner
from ...pipeline.roles import Recognizer
from ...progress import progress_bar
from ...saved.taught import Taught
from ...training.background import Background
from ...training.mention_reader import MentionReader
from ...training.model_choice import encoder_for_splits
from ...training.parents import KnownLabels, Lineage, find_lineages, is_covered, tree_of
from ...training.request import FitInput
from ...training.rulers import without_ruled_fine_labels
from ...training.summary import LabelSummary, Summary
from ...training.support import Support
from ...training.upstream import Upstream
from .examples import Examples
from .growth import Growth
from .held_out import HeldOut, chance_notes, fall_notes, near_chance
from .lesson import Lesson
from .name_evidence import NameEvidence, hold_out_examples
from .parent_types import TypedVotes
from .pooled_labels import choose_pooled, with_marked_names
from .scorer import fit_split
from .wording import read_wording


class Learned(NamedTuple):
    """The arguments of `Refiner.adopt`."""

    splits: list[Split]
    memory: Memory | None
    encoder: Encoder
    pooled: dict[str, tuple[str, ...]]
    names: KnownNames
    taught: Taught


class SplitFit(NamedTuple):
    split: Split
    held_out: HeldOut
    shares: dict[str, float]
    """By child, the share of the memory that it gets."""


class SplitsFit:
    """Fits new splits beside those that the `refiner` has, and leaves it unchanged."""

    def __init__(self, refiner: Refiner, data: FitInput) -> None:
        self.growth = Growth(refiner, data)
        self.refiner, self.request = refiner, data.request
        self.data = replace(data, scheme=self.growth.scheme)
        self.upstream = Upstream(refiner.nlp, refiner, tagged=data.tagged)
        support = Support(self.upstream, data.drawn_examples())
        self.examples = Examples(support, self.growth.earlier, lambda: self._background.reader)
        self.upstream.check_spans_key([*data.examples, *data.texts])
        self.named = NameEvidence(refiner, data, self.upstream, self.examples.labels)
        self.notes: list[str] = []
        self._name_rows: dict[str, Prototypes] = {}

    def run(self) -> tuple[Learned, Summary]:
        lineages = self.named.with_earlier_labels(self.lineages())
        new, background, refiner = tree_of(lineages), self._background, self.refiner
        encoder, name_reader = background.reader.encoder, background.reader.name_reader
        surviving = self.growth.surviving_splits(new, encoder.fingerprint)
        splits = dict(surviving)
        tree = LabelTree.from_children({p: s.children for p, s in splits.items()} | new.children)
        order = tree.top_down()
        self.named.settle(tree, self.notes)
        roots = {root for parent in new.children for root in tree.roots(parent)}
        background.memorise(self.upstream, self.data, roots)
        labels = self._usable_labels({*new.children, *tree.descendants(*new.children)})
        fits: dict[str, SplitFit] = {}
        with progress_bar("Fitting", len(new.children), "parent") as bar:
            for parent in filter(new.children.__contains__, order):
                targets = _targets(parent, tree, labels)
                exhaustive = self._is_exhaustive(parent, lineages)
                lesson = self._lesson(parent, tree, targets, splits.values(), exhaustive)
                fits[parent] = self._fit(lesson, tree, targets)
                splits[parent] = with_marked_names(fits[parent].split, self.examples.marks, tree)
                bar.update()
        setting = self.request.one_label_per_name
        rows = self.examples.to_keep(
            any(lineage.found_by == "examples" for lineage in lineages.values())
        )
        identity = name_reader.identity if name_reader else None
        learned = Learned(
            [splits[parent] for parent in order],
            background.own,
            encoder if background.reader.by_sentence else Encoder(None, refiner.model.settings),
            choose_pooled(refiner, self.examples, setting, tree, list(fits), self.notes),
            self.named.names,
            self.growth.record(rows, lineages, self._name_rows, surviving.values(), identity),
        )
        lost = Counter(self.examples.labels) - Counter(filter(None, labels))
        summary = Summary(
            _describe(lineages, fits, lost, learned.names), self.notes + background.notes
        )
        return learned, _with_dropped(summary, self.growth.dropped(tree))

    def _lesson(
        self,
        parent: str,
        tree: LabelTree,
        targets: Mapping[int, int],
        splits: Collection[Split],
        exhaustive: bool,
    ) -> Lesson:
        background, examples, children = self._background, self.examples, tree.children[parent]
        reader = background.reader
        assert reader.name_reader
        names = self.growth.read_names(parent, children, reader)
        if names:
            self._name_rows |= {c: names.take([row]) for row, c in enumerate(children)}
        shown = set(targets.values())
        landmarks = [reader.read_names("", {word: LabelSpec()}) for word in (parent, "other")]
        return Lesson(
            parent,
            children,
            examples=examples.vectors.take(list(targets)),
            targets=torch.tensor(list(targets.values()), dtype=torch.long),
            sampled=torch.tensor([examples.marks[r].sampled for r in targets], dtype=torch.bool),
            memory=background.mentions_of(parent, splits),
            is_memory_fair=background.remembers(tree.roots(parent)),
            names=names,
            landmarks=join(landmarks).readings[:, IN_CONTEXT],
            shares=[self.data.scheme.labels.get(c, LabelSpec()).share for c in children],
            exhaustive=exhaustive,
            types=reader.name_reader.types_for_head,
            wordings={
                column: read_wording(child, parent, reader.name_reader)
                for column, child in enumerate(children)
                if names and column not in shown and not self.growth.is_described(child)
            },
        )

    def _fit(self, lesson: Lesson, tree: LabelTree, rows: Collection[int]) -> SplitFit:
        """`rows` are those of the lesson's examples among all of the fit's."""
        reader = self._background.reader
        whole = self.named.add_to(lesson, tree, reader)
        self._check_lesson(whole)
        held_out = hold_out_examples(whole, len(rows))
        weak = len(near_chance(lesson, held_out))
        is_noise = lesson.exhaustive and 2 * weak >= len(lesson.children)
        fingerprint = reader.encoder.fingerprint
        split = fit_split(whole.condensed(), fingerprint, reader.is_one_type_model, is_noise)
        # Saved so that `explain` can load the same type model.
        split.settings["type_model"] = reader.type_model
        added = torch.tensor([self.examples.is_new[row] for row in rows], dtype=torch.bool)
        self.notes += chance_notes(lesson, held_out)
        self.notes += fall_notes(lesson, held_out, added if self.growth.earlier else lesson.sampled)
        return SplitFit(split, held_out, _shares(split, whole))

    def lineages(self) -> dict[str, Lineage]:
        data, examples, memory = self.data, self.examples, self.refiner.memory
        coarse = self.upstream.declared_labels() | set(data.new_labels)
        if not self.upstream.lists_its_labels():
            seen = [*examples.support.tagged, *next(self.upstream.tag_in_chunks(data.texts), [])]
            coarse |= {entity.label_ for doc in seen for entity in self.upstream.mentions(doc)}
            coarse |= set(memory.prototypes if memory else ())
            if earlier := self.growth.earlier:
                met = {*(s.parent for s in self.refiner.splits), *(m.label for m in earlier.marks)}
                coarse |= met - {"", *self.refiner.tree.parents}
        known = KnownLabels(coarse, self.refiner.tree)
        known = without_ruled_fine_labels(known, self.upstream, examples.support, data)
        typed = TypedVotes(examples, known.coarse, lambda: self._background.reader.name_reader)
        marked, votes = [*examples.labels, *self.named.labels], self.named.or_votes(typed)
        settled = self.growth.settled(Counter(marked), votes, known.coarse)
        lineages = find_lineages(
            marked,
            data.scheme,
            self.request.parent,
            known,
            votes,
            settled=settled if self.growth.earlier else None,
        )
        self.notes += [
            f"The pipeline calls some examples of {label} {' or '.join(parents)}, which does not "
            f"fit their type. If {label} should apply there, list its `parents` in the label file."
            for label, parents in typed.ignored.items()
            if lineages[label].found_by == "examples"
        ]
        return lineages

    @cached_property
    def _background(self) -> Background:
        refiner, earlier = self.refiner, self.growth.name_model
        name_model = self.request.name_model or (earlier.source if earlier else None)
        encoder = encoder_for_splits(refiner, self.request.encoder, name_model)
        coarse = refiner.recognizer or find_last(refiner.nlp, Recognizer, enabled=True)
        reader = MentionReader(encoder, by_sentence=not coarse or coarse.encoder is not encoder)
        background = Background(
            lambda: self.examples.read_unmarked(),
            reader,
            refiner.memory,
            coarse.memory if coarse else None,
        )
        background.load_name_reader(refiner.nlp, name_model, bool(self.data.texts))
        self.growth.check_models(background.reader)
        return background

    def _usable_labels(self, in_play: set[str]) -> list[str | None]:
        """Each example's label, or None if the encoder cannot read it."""
        examples = self.examples
        readable = examples.vectors.vectors[:, LAST].any(dim=1).tolist()
        labels = [
            marked if ok else None for marked, ok in zip(examples.labels, readable, strict=True)
        ]
        self.notes += [
            f"{examples.source(row)}: the example of {label} has no character that the encoder "
            "reads, so it is left out."
            for row, label in enumerate(examples.labels)
            if examples.is_new[row] and not readable[row]
        ]
        new = (label for label, is_new in zip(labels, examples.is_new, strict=True) if is_new)
        for label, number in sorted(Counter(filter(None, new)).items()):
            if label not in in_play:
                self.notes.append(f"{count(number, 'mark')} of {label} unused: it is not split.")
        return labels

    def _is_exhaustive(self, parent: str, lineages: Mapping[str, Lineage]) -> bool:
        if parent in self.data.scheme.exhaustive or self.growth.was_exhaustive(parent):
            return True
        if not self.growth.asks_exhaustive(parent):
            return False
        votes = self.named.or_votes(self.examples.votes)
        covered = is_covered(parent, lineages, Counter(self.examples.labels), votes)
        if not covered:
            self.notes.append(
                f"Few examples point to {parent}, so {option('exhaustive')} does not apply to it. "
                f"If it should, list {parent} under `exhaustive` in the label file."
            )
        return covered

    def _check_lesson(self, lesson: Lesson) -> None:
        parent, children, shown = lesson.parent, lesson.children, set(lesson.targets.tolist())
        unshown = ", ".join(child for index, child in enumerate(children) if index not in shown)
        if unshown and lesson.names is None:
            raise C2FError(
                f"There is no example of {unshown}, and label names are not in use. "
                "Add examples, or take the label out of the label file."
            )
        if unshown:
            self.notes.append(f"No example of {unshown}: learned from the name alone.")
            if (
                not self._background.reader.is_one_type_model
                and lesson.memory.counts.sum() < MIN_MEMORY
            ):
                self.notes.append(
                    "With this encoder, a name alone teaches little until there is text. Give "
                    f"{option('texts')} with at least {MIN_MEMORY} mentions of {parent}, or add "
                    "examples."
                )
        if lesson.exhaustive and len(children) in shown:
            raise C2FError(
                f'Some examples are marked {parent}, which means "none of these", but {parent} '
                "is said to be exhaustive. Drop those marks, or do not make it exhaustive."
            )


def _targets(parent: str, tree: LabelTree, labels: Sequence[str | None]) -> dict[int, int]:
    """By row of the examples, the index of its child. One past the last is "none of these"."""
    children = tree.children[parent]
    index_of = {parent: len(children)}
    for index, child in enumerate(children):
        index_of |= dict.fromkeys(tree.descendants(child), index)
    index_of |= {child: index for index, child in enumerate(children)}
    return {row: index_of[label] for row, label in enumerate(labels) if label in index_of}


def _shares(split: Split, lesson: Lesson) -> dict[str, float]:
    memory = lesson.memory
    seen = memory if memory.counts.sum() >= MIN_MEMORY else join([memory, lesson.examples])
    given = seen.counts @ torch.eye(len(split.children) + 1)[split(seen.vectors).argmax(dim=1)]
    return dict(zip(split.children, (given / given.sum().clamp(min=1))[:-1].tolist(), strict=True))


def _describe(
    lineages: Mapping[str, Lineage],
    fits: Mapping[str, SplitFit],
    lost: Mapping[str, int],
    names: KnownNames,
) -> dict[str, LabelSummary]:
    labels, known = {}, Counter(label for _, label in names)
    for label, lineage in lineages.items():
        main = fits[lineage.parents[0]]
        labels[label] = LabelSummary(
            parents=lineage.parents,
            found_by=lineage.found_by,
            examples_used=main.held_out.examples[label],
            examples_lost=lost.get(label, 0),
            shares={parent: fits[parent].shares[label] for parent in lineage.parents},
            right_when_left_out=main.held_out.right[label],
            known_names=known[label],
        )
    return labels


def _with_dropped(summary: Summary, dropped: Mapping[str, Sequence[str]]) -> Summary:
    if not dropped:
        return summary
    note = " ".join(
        f"The earlier split of {parent} is replaced, so it no longer gives {', '.join(gone)}."
        for parent, gone in dropped.items()
    )
    note += f" To keep the earlier labels, refine the earlier pipeline with {option('add')}."
    labels = sorted({label for gone in dropped.values() for label in gone})
    return Summary(summary.labels, [note, *summary.notes], tuple(labels))
