"""Fits c2f_refine: from examples and labels to splits and their summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.training import Example

from ...data.corpus import logger
from ...data.hierarchy import LabelTree
from ...data.scheme import LabelSpec
from ...data.wording import count
from ...errors import C2FError, with_keywords
from ...models.encoder import Encoder
from ...pipeline.component import attach
from ...pipeline.known_names import KnownNames
from ...pipeline.refine import Refiner
from ...progress import progress_bar
from ...prototypes.evidence import Evidence
from ...prototypes.fast import SplitFit, fit_split
from ...prototypes.memory import LAST, Memory, Prototypes
from ...prototypes.split import Split
from ..background import Background
from ..mention_reader import MentionReader
from ..model_choice import encoder_to_fit
from ..parent_types import TypedVotes
from ..parents import KnownLabels, Lineage, find_lineages, is_covered, tree_of
from ..privacy import note_strings
from ..request import FitInput, Request
from ..rulers import without_ruled_fine_labels
from ..summary import LabelSummary, Summary
from ..support import Support
from ..upstream import Upstream
from .name_evidence import NameEvidence, fit_with_names
from .pooled_labels import choose_pooled


class Learned(NamedTuple):
    """The arguments of `Refiner.adopt`."""

    splits: list[Split]
    memory: Memory | None
    encoder: Encoder
    pooled: dict[str, tuple[str, ...]]
    names: KnownNames


class SplitsFit:
    """Fits new splits beside those that the `refiner` has, and leaves it unchanged."""

    def __init__(self, refiner: Refiner, data: FitInput) -> None:
        self.refiner, self.data, self.request = refiner, data, data.request
        self.upstream = Upstream(refiner.nlp, refiner, tagged=data.tagged)
        self.support = Support(self.upstream, data.drawn_examples())
        self.upstream.check_spans_key([*data.examples, *data.texts])
        self.named = NameEvidence(refiner, data, self.upstream)
        self.notes: list[str] = []

    def run(self) -> tuple[Learned, Summary]:
        lineages = self.named.with_earlier_labels(self.lineages())
        new, background = tree_of(lineages), self._background
        reader, encoder = background.reader, background.reader.encoder
        splits = self._surviving_splits(new, encoder)
        tree = LabelTree.from_children({p: s.children for p, s in splits.items()} | new.children)
        order = tree.top_down()
        self.named.settle(tree, self.notes)
        background.memorise(self.upstream, self.data)
        examples = self.support.read(reader)
        labels = self._usable_labels(examples, {*new.children, *tree.descendants(*new.children)})
        fits: dict[str, SplitFit] = {}
        with progress_bar("Fitting", len(new.children), "parent") as bar:
            for parent in filter(new.children.__contains__, order):
                children, targets = new.children[parent], _targets(parent, tree, labels)
                specs = {c: self.data.scheme.labels.get(c, LabelSpec()) for c in children}
                evidence = Evidence(
                    memory=background.mentions_of(parent, splits.values()),
                    examples=examples.take(list(targets)),
                    targets=torch.tensor(list(targets.values()), dtype=torch.long),
                    names=reader.read_names(parent, specs) if self.request.use_names else None,
                    shares=[spec.share for spec in specs.values()],
                    exhaustive=self._is_exhaustive(parent, lineages),
                    sampled=torch.tensor(self.support.is_sampled, dtype=torch.bool)[list(targets)],
                    types=reader.name_reader.types if reader.name_reader else None,
                    encoder_knows_types=reader.is_one_type_model,
                )
                evidence = self.named.add_to(evidence, parent, tree, background.reader)
                self._check_evidence(parent, children, evidence)
                fit = partial(fit_split, parent, children, fingerprint=encoder.fingerprint)
                fits[parent] = fit_with_names(fit, evidence, len(targets))
                splits[parent] = fits[parent].split
                # `explain` reads types with it.
                splits[parent].settings["type_model"] = reader.type_model
                self.notes += _chance_notes(parent, fits[parent], evidence.exhaustive)
                bar.update()
        own_encoder = self.refiner.model if self.refiner.recognizer else encoder
        pooled = choose_pooled(self.refiner, self.data, tree, list(fits), self.notes)
        learned = Learned(
            [splits[parent] for parent in order],
            background.own,
            own_encoder,
            pooled,
            self.named.names,
        )
        marks = Counter(self.support.labels) - Counter(filter(None, labels))
        return learned, _summarise(
            lineages, fits, marks, self.notes + background.notes, learned.names
        )

    def lineages(self) -> dict[str, Lineage]:
        data, support, memory = self.data, self.support, self.refiner.memory
        coarse = self.upstream.declared_labels() | set(data.new_labels)
        if not self.upstream.lists_its_labels():
            seen = [*support.tagged, *next(self.upstream.tag_in_chunks(data.texts), [])]
            coarse |= {entity.label_ for doc in seen for entity in self.upstream.mentions(doc)}
            coarse |= set(memory.prototypes if memory else ())
        known = KnownLabels(coarse, self.refiner.tree)
        known = without_ruled_fine_labels(known, self.upstream, support, data)
        votes = TypedVotes(support, known.coarse, lambda: self._background.reader.name_reader)
        marked, all_votes = [*support.labels, *self.named.labels], self.named.or_votes(votes)
        lineages = find_lineages(marked, data.scheme, self.request.parent, known, all_votes)
        self.notes += [
            f"The pipeline calls some examples of {label} {' or '.join(parents)}, which does not "
            f"fit their type. If {label} should apply there, list its `parents` in the label file."
            for label, parents in votes.ignored.items()
        ]
        return lineages

    def _surviving_splits(self, new: LabelTree, encoder: Encoder) -> dict[str, Split]:
        """The earlier splits, less those of the parents split now and those below them."""
        earlier, children = self.refiner.tree, new.children
        replaced = {*children, *earlier.descendants(*children)}
        for parent in sorted(replaced & earlier.children.keys()):
            gone = [c for c in earlier.children[parent] if c not in children.get(parent, ())]
            if gone:
                self.notes.append(
                    f"The earlier split of {parent} is replaced, so it no longer gives "
                    f"{', '.join(gone)}. To keep a label, pass its examples again."
                )
        kept = {s.parent: s for s in self.refiner.splits if s.parent not in replaced}
        if stale := [p for p, split in kept.items() if split.fingerprint != encoder.fingerprint]:
            raise C2FError(
                f"The earlier splits of {', '.join(stale)} were made with another encoder. Pass "
                "their examples too, or refine the pipeline that they were added to."
            )
        alive = {*new.parents, *(child for split in kept.values() for child in split.children)}
        if orphans := sorted(children.keys() & earlier.parents.keys() - alive):
            raise C2FError(
                f"{', '.join(orphans)} cannot be split, because this fit replaces the split that "
                "gives it. List it in the label file with its own `parents`."
            )
        return kept

    @cached_property
    def _background(self) -> Background:
        refiner, coarse = self.refiner, self.refiner.recognizer
        encoder = encoder_to_fit(refiner, self.request.encoder)
        reader = MentionReader(encoder, by_sentence=coarse is None)
        background = Background(
            self.support, reader, refiner.memory, coarse.memory if coarse else None
        )
        background.load_name_reader(refiner.nlp, self.request.name_model, bool(self.data.texts))
        return background

    def _usable_labels(self, examples: Prototypes, in_play: set[str]) -> list[str | None]:
        """Each example's label, or None if the encoder cannot read it."""
        labels: list[str | None] = []
        for (index, mark), vector in zip(self.support.marks, examples.vectors, strict=True):
            readable = bool(vector[LAST].any())
            if not readable:
                self.notes.append(
                    f"{self.support.records[index].source}: the example of {mark.label} has no "
                    "character that the encoder reads, so it is left out."
                )
            labels.append(mark.label if readable else None)
        for label, number in sorted(Counter(filter(None, labels)).items()):
            if label not in in_play:
                self.notes.append(f"{count(number, 'mark')} of {label} unused: it is not split.")
        return labels

    def _is_exhaustive(self, parent: str, lineages: Mapping[str, Lineage]) -> bool:
        if parent in self.data.scheme.exhaustive:
            return True
        if not self.request.exhaustive:
            return False
        votes = self.named.or_votes(self.support.votes)
        covered = is_covered(parent, lineages, Counter(self.support.labels), votes)
        if not covered:
            self.notes.append(
                f"Few examples point to {parent}, so --exhaustive does not apply to it. If it "
                f"should, list {parent} under `exhaustive` in the label file."
            )
        return covered

    def _check_evidence(self, parent: str, children: Sequence[str], evidence: Evidence) -> None:
        shown = set(evidence.targets.tolist())
        unshown = ", ".join(child for index, child in enumerate(children) if index not in shown)
        if unshown and evidence.names is None:
            raise C2FError(
                f"There is no example of {unshown}, and label names are not in use. "
                "Add examples, or take the label out of the label file."
            )
        if unshown:
            self.notes.append(f"No example of {unshown}: learned from the name alone.")
        if evidence.exhaustive and len(children) in shown:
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


def _chance_notes(parent: str, fit: SplitFit, exhaustive: bool) -> list[str]:
    """Names the labels whose held-out examples came out about as well as by guessing."""
    chance = 1 / max(len(fit.examples) + (not exhaustive), 2)
    right = fit.right_when_left_out
    weak = [
        label for label, n in fit.examples.items() if n > 2 and right[label] <= n * (chance + 0.1)
    ]
    if not weak:
        return []
    listed = ", ".join(f"{label} ({right[label]} of {fit.examples[label]})" for label in weak)
    return [
        f"Under {parent}, left-out examples came out little better than chance for {listed}. Do not "
        "rely on these labels yet: add examples, or give each a clearer name or a description."
    ]


def _summarise(
    lineages: Mapping[str, Lineage],
    fits: Mapping[str, SplitFit],
    lost: Mapping[str, int],
    notes: list[str],
    names: KnownNames,
) -> Summary:
    labels, known = {}, Counter(label for _, label in names)
    for label, lineage in lineages.items():
        main = fits[lineage.parents[0]]
        labels[label] = LabelSummary(
            parents=lineage.parents,
            found_by=lineage.found_by,
            examples_used=main.examples[label],
            examples_lost=lost.get(label, 0),
            shares={parent: fits[parent].shares[label] for parent in lineage.parents},
            right_when_left_out=main.right_when_left_out[label],
            known_names=known[label],
        )
    return Summary(labels, notes)


@dataclass
class SplitTrainer:
    """c2f_refine with the fast method, under `spacy train`."""

    pipe: Refiner

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        label_file: str | None = None,
        names: str | None = None,
        parent: str | None = None,
        texts: str | None = None,
        shots: int | None = None,
        exhaustive: bool = False,
        use_names: bool = True,
        name_model: str | None = None,
        seed: int = 0,
    ) -> None:
        """The whole fit, since the fast method takes no gradient steps."""
        nlp = nlp or self.pipe.nlp
        attach(nlp)
        note_strings(nlp)
        request = Request(
            get_examples(),
            labels=label_file,
            names=names,
            parent=parent,
            texts=texts,
            shots=shots,
            exhaustive=exhaustive,
            use_names=use_names,
            name_model=name_model,
            seed=seed,
        )
        learned, summary = SplitsFit(self.pipe, request.read(nlp)).run()
        self.pipe.adopt(*learned)
        for note in summary.notes:
            logger.warning(with_keywords(note))

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        return 0.0
