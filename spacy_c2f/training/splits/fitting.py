"""One fit of c2f_refine: from examples and labels to splits and their summary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch
from spacy.language import Language
from spacy.tokens import Doc

from ...data.hierarchy import (
    KnownLabels,
    Lineage,
    descendants,
    find_lineages,
    fitting_order,
    is_covered,
)
from ...data.records import Record
from ...data.scheme import LabelScheme, LabelSpec
from ...data.shots import draw_shots
from ...data.texts import TextSource, sample_texts
from ...data.wording import count
from ...errors import C2FError
from ...models.encoder import Encoder
from ...models.mentions import LAST
from ...models.name_reader import default_sentence_model
from ...pipeline.recognizer import Recognizer
from ...progress import progress_bar
from ...prototypes.evidence import Evidence
from ...prototypes.fast import SplitFit, fit_split
from ...prototypes.memory import PROTOTYPES_PER_LABEL, Memory, Prototypes
from ...prototypes.split import Split
from ..background import Background
from ..mention_reader import MentionReader
from ..muco.tagged_text import MAX_TOKENS
from ..summary import Summary, summarise
from ..support import Support
from ..upstream import Upstream

Tree = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class FitRequest:
    """The arguments of `spacy_c2f.refine` that shape the fit."""

    examples: Sequence[Record]
    scheme: LabelScheme = field(default_factory=LabelScheme)
    parent: str | None = None
    texts: TextSource | None = None
    encoding: str = "utf-8"
    max_mentions: int = 10_000
    memory_prototypes: int = PROTOTYPES_PER_LABEL
    shots: int | None = None
    exhaustive: bool = False
    use_names: bool = True
    encoder: str | None = None
    name_model: str | None = None
    seed: int = 0
    max_tokens: int = MAX_TOKENS
    new_labels: tuple[str, ...] = ()
    """Those that the miner is about to learn."""
    tagged: Mapping[Record, Doc] = field(default_factory=dict)
    """Texts that the upstream components have tagged already."""

    def drawn_examples(self) -> Sequence[Record]:
        if self.shots is None:
            return self.examples
        return draw_shots(self.examples, self.shots, self.seed)

    def sample_texts(self) -> list[Record]:
        if self.texts is None:
            return []
        if self.max_mentions < 1:
            raise C2FError(f"--max-mentions is {self.max_mentions}. Give at least 1.")
        return sample_texts(self.texts, self.max_mentions, self.seed, self.encoding)


@dataclass(frozen=True)
class Learned:
    """All that c2f_refine saves. Each split comes after those of its parent's parents."""

    splits: list[Split]
    memory: Memory | None
    encoder: Encoder


class Fit:
    def __init__(
        self,
        nlp: Language,
        name: str,
        present: Learned,
        coarse: Recognizer | None,
        request: FitRequest,
    ) -> None:
        self.present, self.coarse, self.request = present, coarse, request
        self.lang = nlp.meta["lang"]
        self.upstream = Upstream(nlp, name, tagged=request.tagged)
        self.support = Support(self.upstream, request.drawn_examples())
        self.notes: list[str] = []

    def run(self) -> tuple[Learned, Summary]:
        texts = self.request.sample_texts()
        lineages = self.lineages(texts)
        children = {
            parent: tuple(label for label in lineages if parent in lineages[label].parents)
            for lineage in lineages.values()
            for parent in lineage.parents
        }
        encoder = self._encoder()
        splits = self._surviving_splits(children, encoder)
        tree = {parent: split.children for parent, split in splits.items()} | children
        order = fitting_order(tree)
        background = self._background(encoder, texts)
        examples = self.support.read(background.reader)
        labels = self._usable_labels(examples, tree, children)
        fits: dict[str, SplitFit] = {}
        with progress_bar("Fitting", len(children), "parent") as bar:
            for parent in filter(children.__contains__, order):
                targets = _targets(parent, tree, labels)
                specs = {
                    c: self.request.scheme.labels.get(c, LabelSpec()) for c in children[parent]
                }
                evidence = Evidence(
                    memory=background.mentions_of(parent, splits.values()),
                    examples=examples.take(list(targets)),
                    targets=torch.tensor(list(targets.values()), dtype=torch.long),
                    names=background.reader.read_names(parent, specs)
                    if self.request.use_names
                    else None,
                    shares=[spec.share for spec in specs.values()],
                    exhaustive=self._is_exhaustive(parent, lineages),
                    sampled=torch.tensor(self.support.is_sampled, dtype=torch.bool)[list(targets)],
                )
                self._check_evidence(parent, children[parent], evidence)
                fits[parent] = fit_split(parent, children[parent], evidence, encoder.fingerprint)
                splits[parent] = fits[parent].split
                bar.update()
        own_encoder = self.present.encoder if self.coarse else encoder
        learned = Learned([splits[parent] for parent in order], background.own, own_encoder)
        marks = Counter(self.support.labels) - Counter(filter(None, labels))
        return learned, summarise(lineages, fits, marks, self.notes + background.notes)

    def lineages(self, texts: list[Record]) -> dict[str, Lineage]:
        coarse = self.upstream.declared_labels() | set(self.request.new_labels)
        if not self.upstream.lists_its_labels():
            seen = [*self.support.tagged, *next(self.upstream.tag_in_chunks(texts), [])]
            coarse |= {entity.label_ for doc in seen for entity in doc.ents}
            coarse |= set(self.present.memory.prototypes if self.present.memory else ())
        known = KnownLabels(coarse, {s.parent: s.children for s in self.present.splits})
        request, support = self.request, self.support
        return find_lineages(support.labels, request.scheme, request.parent, known, support.votes)

    def _encoder(self) -> Encoder:
        asked, own = self.request.encoder, self.present.encoder
        if self.coarse and asked:
            raise C2FError(
                f"The pipeline has '{self.coarse.name}', whose encoder refining shares. "
                "Leave out --encoder."
            )
        if self.coarse:
            return self.coarse.encoder
        if own.is_loaded and asked in (None, own.source):
            return own
        return own.pretrained(asked or own.source or default_sentence_model(self.lang))

    def _surviving_splits(self, children: Tree, encoder: Encoder) -> dict[str, Split]:
        """The earlier splits, less those of the parents split now and those below them."""
        earlier = {split.parent: split.children for split in self.present.splits}
        replaced = set(children).union(*(descendants(parent, earlier) for parent in children))
        for parent in sorted(replaced & earlier.keys()):
            gone = [child for child in earlier[parent] if child not in children.get(parent, ())]
            if gone:
                self.notes.append(
                    f"The earlier split of {parent} is replaced, so it no longer gives "
                    f"{', '.join(gone)}. To keep a label, pass its examples again."
                )
        kept = {s.parent: s for s in self.present.splits if s.parent not in replaced}
        if stale := [p for p, split in kept.items() if split.fingerprint != encoder.fingerprint]:
            raise C2FError(
                f"The earlier splits of {', '.join(stale)} were made with another encoder. Pass "
                "their examples too, or refine the pipeline that they were added to."
            )
        fine = {child for found in earlier.values() for child in found}
        alive = {
            c for found in [*children.values(), *(s.children for s in kept.values())] for c in found
        }
        if orphans := sorted(set(children) & fine - alive):
            raise C2FError(
                f"{', '.join(orphans)} cannot be split, because this fit replaces the split that "
                "gives it. List it in the label file with its own `parents`."
            )
        return kept

    def _background(self, encoder: Encoder, texts: list[Record]) -> Background:
        shared = self.coarse.memory if self.coarse else None
        reader = MentionReader(encoder, by_sentence=self.coarse is None)
        background = Background(self.support, reader, self.present.memory, shared)
        background.choose_reader(self.request.name_model, self.lang, has_texts=bool(texts))
        if texts:
            request = self.request
            sizes = request.max_mentions, request.memory_prototypes
            background.memorise(self.upstream, texts, *sizes, request.seed)
        return background

    def _usable_labels(self, examples: Prototypes, tree: Tree, children: Tree) -> list[str | None]:
        """Each mark's label, or None if the fit cannot use it."""
        in_play = set(children).union(*(descendants(parent, tree) for parent in children))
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
        if parent in self.request.scheme.exhaustive:
            return True
        if not self.request.exhaustive:
            return False
        covered = is_covered(parent, lineages, Counter(self.support.labels), self.support.votes)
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


def _targets(parent: str, tree: Tree, labels: Sequence[str | None]) -> dict[int, int]:
    """By row of the examples, the child that it shows. One past the last is "none of these"."""
    index_of = {parent: len(tree[parent])}
    for index, child in enumerate(tree[parent]):
        index_of |= dict.fromkeys(descendants(child, tree), index)
    index_of |= {child: index for index, child in enumerate(tree[parent])}
    return {row: index_of[label] for row, label in enumerate(labels) if label in index_of}
