"""Sets up the finetune method: from a coarse pipeline and examples to a tagger ready to train."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from spacy.language import Language
from spacy.training import Example
from spacy.util import logger

from ...data.docs import make_example
from ...data.shots import draw_whole_records
from ...data.wording import count
from ...errors import C2FError, option
from ...model.encoder import Encoder
from ...model.memory import LAST, merge_prototypes
from ...model.tagger import EntityTagger
from ...pipeline.coarse import CoarseRecognizer
from ...pipeline.component import Component, find_all, find_last
from ...pipeline.fine import FineRecognizer
from ...pipeline.loading import load
from ...pipeline.roles import Follower
from ...training.background import Background
from ...training.mention_reader import MentionReader
from ...training.parents import KnownLabels, find_lineages, tree_of
from ...training.privacy import note_strings
from ...training.request import FitInput, Request
from ...training.rulers import without_ruled_fine_labels
from ...training.summary import LabelSummary, Summary
from ...training.support import Support
from ...training.upstream import Upstream
from .fine_stage import Candidates, FineSettings, FineTraining, fine_tags, marked_target

# Warn only above this share, since a coarse model always finds some false positives.
_UNMARKED_SHARE, _UNMARKED_COUNT, _UNMARKED_SHOWN = 0.25, 3, 3


@dataclass(frozen=True)
class Finetuning:
    training: FineTraining
    parents: dict[str, tuple[str, ...]]
    """Each label's coarse labels, the main one first. A label that stays coarse is its own."""
    summary: Summary
    notes: list[str]
    """Those of the summary's notes that have not been logged."""


def find_coarse(nlp: Language) -> CoarseRecognizer:
    """The component that the finetune method starts from."""
    for pipe in find_all(nlp, Component):
        is_split = pipe.labels and nlp.get_pipe_meta(pipe.name).factory == "c2f_refine"
        if is_split or (isinstance(pipe, Follower) and pipe.fingerprints and pipe.lender):
            raise C2FError(
                f"'{pipe.name}' already gives fine labels, which a changed encoder would spoil. "
                "Start from the pipeline as it was before, with the examples of all the labels, or "
                f"use {option('method', 'fast')}."
            )
    if not (found := find_last(nlp, CoarseRecognizer, enabled=True)):
        raise C2FError(
            "The finetune method trains the encoder of c2f_coarse, and the pipeline has none. "
            "Give a trained coarse model or a Hugging Face checkpoint, such as "
            f"dslim/bert-base-NER, or use {option('method', 'fast')}."
        )
    return found


def prepare_finetuning(
    nlp: Language, data: FitInput, settings: FineSettings, encoder: Encoder | None = None
) -> Finetuning:
    """`nlp` stays as it is. Its weights are copied, into `encoder` if that is given."""
    coarse, request = find_coarse(nlp), data.request
    if request.encoder:
        raise C2FError(
            f"The finetune method trains the encoder of '{coarse.name}'. Leave out "
            f"{option('encoder')}."
        )
    records = data.examples
    if request.shots is not None:
        records = draw_whole_records(records, request.shots, request.seed)
    upstream = Upstream(nlp, coarse, inclusive=True)
    support = Support(upstream, records)
    known = KnownLabels(upstream.declared_labels())
    known = without_ruled_fine_labels(known, upstream, support, data)
    lineages = find_lineages(
        support.labels, data.scheme, request.parent, known, support.votes, orphans_allowed=True
    )
    marks, tree = Counter(support.labels), tree_of(lineages)
    tree.top_down()  # refuses a cycle
    if unshown := [label for label in lineages if label not in {*marks, *tree.children}]:
        raise C2FError(
            f"There is no example of {', '.join(unshown)}, and the finetune method cannot learn "
            f"from a name. Add examples, or use {option('method', 'fast')}."
        )
    # A root that has a lineage is a new label, not a coarse one.
    parents = {
        label: tuple(root for root in tree.roots(label) if root not in lineages)
        for label in sorted(marks)
    }
    warnings = _unmarked_warnings(support)
    for warning in warnings:
        # Training takes minutes, and the user may want to stop it.
        logger.warning(warning)

    if encoder is None:
        encoder = copy.deepcopy(coarse.encoder)
    else:
        encoder.restore(coarse.encoder.dump())
    tagger = EntityTagger(encoder)
    docs = [make_example(nlp, replace(r, complete=True)).reference for r in support.records]
    tagger.start_head(fine_tags(list(parents), docs, settings.join_fragments))
    candidates = None
    if settings.loss:
        reader = MentionReader(coarse.encoder)
        unmarked = partial(support.read_unmarked, reader)
        background = Background(unmarked, reader, None, coarse.memory, with_names=False)
        background.memorise(upstream, data)
        # A guessed parent may be wrong, so such a label searches the prototypes of every label.
        guessed = {label for label, found in lineages.items() if found.found_by == "examples"}
        searched = {label: () if label in guessed else roots for label, roots in parents.items()}
        candidates = _candidates(background, sorted(known.all), searched, settings, request.seed)
    targets = [marked_target(doc) for doc in docs]
    notes = _lost_labels(coarse.labels, parents)
    summary = Summary(
        {
            label: LabelSummary(found.parents, found.found_by, marks[label], 0, {}, None)
            for label, found in lineages.items()
            if label in marks
        },
        warnings + notes,
    )
    return Finetuning(FineTraining(tagger, targets, candidates, settings), parents, summary, notes)


def _candidates(
    background: Background,
    coarse: Sequence[str],
    searched: Mapping[str, Sequence[str]],
    settings: FineSettings,
    seed: int,
) -> Candidates:
    """A label searches the prototypes of its coarse labels, or with none, all of them."""
    groups = [
        merge_prototypes(background.mentions_of(label, []), LAST, settings.clusters, seed)
        for label in coarse
    ]
    owners = [label for label, group in zip(coarse, groups, strict=True) for _ in group]
    reach = {
        label: torch.tensor([not parents or owner in parents for owner in owners], dtype=torch.bool)
        for label, parents in searched.items()
    }
    return Candidates(torch.cat(groups), reach)


def _unmarked_warnings(support: Support) -> list[str]:
    warnings = []
    found, unmarked = sum(len(doc.ents) for doc in support.tagged), support.unmarked
    if len(unmarked) >= max(_UNMARKED_COUNT, _UNMARKED_SHARE * found):
        shown = "; ".join(
            f"'{entity.text}' in {record.source}" for record, entity in unmarked[:_UNMARKED_SHOWN]
        )
        warnings.append(
            f"The examples leave {len(unmarked):,} of the {found:,} entities that the coarse model "
            f"finds unmarked, such as {shown}. The finetune method learns that unmarked text is no "
            "entity. Mark every entity, with its coarse label if it has no finer one, or use "
            f"{option('method', 'fast')}."
        )
    if partial := [record for record in support.records if not record.complete]:
        warnings.append(
            f"Only part of the text is annotated in {count(len(partial), 'example')}, such as "
            f"{partial[0].source}. The finetune method takes the rest as no entity."
        )
    return warnings


def _lost_labels(coarse: Sequence[str], parents: Mapping[str, Sequence[str]]) -> list[str]:
    kept = {parent for roots in parents.values() for parent in roots}
    if lost := [label for label in coarse if label not in kept]:
        return [
            f"No example has the label {', '.join(lost)} or one below it, so the pipeline no "
            "longer finds such entities. To keep a label, mark examples of it."
        ]
    return []


@dataclass
class FineTrainer:
    """c2f_refine with the finetune method, under `spacy train`."""

    pipe: FineRecognizer

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        coarse: str | None = None,
        label_file: str | None = None,
        parent: str | None = None,
        texts: str | None = None,
        loss: Callable | None = FineSettings.loss,
        clusters: int = FineSettings.clusters,
        neighbours: int = FineSettings.neighbours,
        votes: int = FineSettings.votes,
        bootstrap_every: int = FineSettings.bootstrap_every,
        seed: int = 0,
        by_token: bool = FineSettings.by_token,
        join_fragments: bool = FineSettings.join_fragments,
    ) -> None:
        """Take over the encoder of the `coarse` pipeline, and retrieve its prototypes."""
        if not coarse:
            raise C2FError(
                f"'{self.pipe.name}' has no coarse model to start from. Pass --paths.model, or set "
                f"`coarse` under [initialize.components.{self.pipe.name}]."
            )
        settings = FineSettings(
            loss, clusters, neighbours, votes, bootstrap_every, by_token, join_fragments
        )
        if nlp:
            note_strings(nlp)
        source = load(coarse, lang=self.pipe.vocab.lang)
        request = Request(get_examples(), labels=label_file, parent=parent, texts=texts, seed=seed)
        prepared = prepare_finetuning(source, request.read(source), settings, self.pipe.own_encoder)
        self.pipe.adopt(prepared.training.model, prepared.parents)
        self.pipe.training = prepared.training
        for note in prepared.notes:
            logger.warning(note)

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        pipe = self.pipe
        if pipe.training is None:
            pipe.encoder  # noqa: B018 - raises if there are no weights
            # Prototypes are not saved, so a loaded component goes on with the cross-entropy.
            pipe.training = FineTraining(pipe.model, [], None, FineSettings(loss=None))
        return pipe.training.backward([marked_target(e.reference) for e in examples], dropout)
