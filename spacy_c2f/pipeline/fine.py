"""c2f_refine with the finetune method: finds entities and gives them fine labels in one step."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import logger
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ..data.annotations import read_annotations
from ..data.scheme import read_scheme
from ..errors import C2FError
from ..evaluation.scoring import check_threshold, score_examples
from ..models.encoder import Encoder
from ..models.tagger import EntityTagger, Found
from ..training.c2fner.fine_stage import FineSettings, FineTraining, marked_target
from ..training.c2fner.finetuning import prepare_finetuning
from ..training.privacy import note_strings
from ..training.splits.fitting import FitRequest
from .loading import load
from .recognizer import Recognizer


class FineRecognizer(Recognizer):
    REMEDY = (
        'Train it with configs/finetune.cfg, or call spacy_c2f.refine with method="finetune" on '
        "a pipeline that has c2f_coarse."
    )

    def __init__(
        self, vocab: Vocab, encoder: Encoder, name: str, *, keep_labels: bool, threshold: float
    ) -> None:
        check_threshold(threshold)
        self.vocab, self.model, self.name = vocab, EntityTagger(encoder), name
        self.cfg: dict[str, Any] = {"keep_labels": keep_labels, "threshold": threshold}
        self.parents: dict[str, tuple[str, ...]] = {}
        self._training: FineTraining | None = None

    @property
    def children(self) -> dict[str, tuple[str, ...]]:
        """The fine labels by coarse label."""
        pairs = [(p, label) for label, own in self.parents.items() for p in own if p != label]
        return {parent: tuple(c for p, c in pairs if p == parent) for parent, _ in pairs}

    def adopt(self, tagger: EntityTagger, parents: Mapping[str, Sequence[str]]) -> None:
        self.model, self._training = tagger, None
        self.parents = {label: tuple(own) for label, own in parents.items()}
        for label in (*parents, *self.children):
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Found]]) -> None:
        threshold = self.cfg["threshold"]
        for doc, entities in zip(docs, found, strict=True):
            # A doubtful mention falls back on its parent, which for a new label is no entity.
            kept = [e for e in entities if e.score >= threshold or self.parents[e.label]]
            for span, entity in zip(self._set_entities(doc, kept), kept, strict=True):
                coarse = next(iter(self.parents[entity.label]), None)
                fine, score = None if entity.label == coarse else entity.label, entity.score
                if fine and score < threshold:
                    fine, score = None, 1 - score
                span._.c2f_coarse, span._.c2f_fine, span._.c2f_score = coarse, fine, score
                if coarse and (self.cfg["keep_labels"] or not fine):
                    for token in span:
                        token.ent_type_ = coarse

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
    ) -> None:
        """Take over the encoder of the `coarse` pipeline, and retrieve its prototypes."""
        if not coarse:
            raise C2FError(
                f"'{self.name}' has no coarse model to start from. Pass --paths.model, or set "
                f"`coarse` under [initialize.components.{self.name}]."
            )
        settings = FineSettings(loss, clusters, neighbours, votes, bootstrap_every)
        if nlp:
            note_strings(nlp)
        source = load(coarse, lang=self.vocab.lang)
        request = FitRequest(
            examples=read_annotations(get_examples(), source).records,
            scheme=read_scheme(label_file),
            parent=parent,
            texts=texts,
            seed=seed,
        )
        prepared = prepare_finetuning(source, request, settings, self.model.encoder)
        self.adopt(prepared.training.model, prepared.parents)
        self._training = prepared.training
        for note in prepared.notes:
            logger.warning(note)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples = list(examples)
        validate_examples(examples, "FineRecognizer.update")
        if self._training is None:
            self.encoder  # noqa: B018 - raises if there are no weights
            # Prototypes are not saved, so a loaded component goes on with the cross-entropy.
            self._training = FineTraining(self.model, [], None, FineSettings(loss=None))
        loss = self._training.backward([marked_target(e.reference) for e in examples], drop)
        return self._report(loss, sgd, losses)

    def finish_update(self, sgd: Optimizer) -> None:
        if self._training:
            self._training.optimizer.step(sgd.learn_rate, sgd.L2, sgd.grad_clip)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return score_examples(examples, self.children)

    def dump(self) -> dict[str, bytes]:
        return {**self.model.dump(), "parents.json": json.dumps(self.parents, indent=2).encode()}

    def restore(self, files: dict[str, bytes]) -> None:
        if "parents.json" not in files:
            raise C2FError(f"'{self.name}' was saved by the fast method. Set `method` to that.")
        self.model.restore(files)
        self.adopt(self.model, json.loads(files["parents.json"]))
