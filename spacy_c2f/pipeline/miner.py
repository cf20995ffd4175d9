"""c2f_miner: finds entities, and undefined classes, among the tokens that nothing has claimed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples
from thinc.api import Optimizer

from ..data.annotations import read_annotations
from ..data.docs import make_example
from ..errors import C2FError
from ..evaluation.scoring import check_threshold, score_examples
from ..models.encoder import Encoder
from ..models.finder import (
    Finder,
    Stretch,
    dump_finders,
    mining_finder,
    restore_finders,
    with_spans,
)
from ..models.tagger import is_claimed
from ..prototypes.cosine import PrototypeLoss
from ..training.muco.mining import Mining
from ..training.muco.recipe import MinerTraining, Recipe, prepare_miner
from ..training.muco.token_training import Course
from ..training.privacy import note_strings
from ..training.targets import read_target
from . import token_cache
from .recognizer import Recognizer, add_entities, add_loss
from .storage import StoredPipe

SPANS_KEY = "c2f_mined"


class Mined(NamedTuple):
    entities: list[Stretch]
    spans: list[Stretch]


class Miner(StoredPipe):
    """`model` is its own encoder, which stays empty where another component shares one.

    Each fit adds a finder, and an earlier one has the first claim on a token.
    """

    def __init__(
        self,
        nlp: Language,
        model: Encoder,
        name: str,
        *,
        upstream: str,
        threshold: float,
        loss: PrototypeLoss,
    ) -> None:
        check_threshold(threshold)
        self.vocab, self.model, self.name, self.nlp = nlp.vocab, model, name, nlp
        self.cfg: dict[str, Any] = {"upstream": upstream, "threshold": threshold}
        self.loss = loss
        self.finders: list[Finder] = []
        self._training: MinerTraining | None = None
        self._listen()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({label for finder in self.finders for label in finder.gives.values()}))

    @property
    def new_labels(self) -> tuple[str, ...]:
        """Those that lie outside every coarse label."""
        base = {label for finder in self.finders for label in finder.base}
        return tuple(label for label in self.labels if label not in base)

    @property
    def is_trained(self) -> bool:
        """By `spacy train`, and not fitted on a frozen encoder."""
        return any(not finder.fingerprint for finder in self.finders)

    @property
    def lender(self) -> Any:
        """The component whose encoder it shares."""
        return None if self.model.is_loaded else dict(self.nlp.components).get(self.cfg["upstream"])

    @property
    def encoder(self) -> Encoder | None:
        lender = self.lender
        model = (
            lender.model.encoder
            if isinstance(lender, Recognizer)
            else getattr(lender or self, "model", None)
        )
        return model if isinstance(model, Encoder) and model.is_loaded else None

    @property
    def mining_finder(self) -> Finder | None:
        return mining_finder(self.finders)

    def readers(self, encoder: Encoder) -> list[Finder]:
        return [finder for finder in self.finders if finder.fingerprint == encoder.fingerprint]

    def _listen(self) -> None:
        if isinstance(self.lender, Recognizer):
            token_cache.listen(self.lender, self)

    def _checked_encoder(self) -> Encoder:
        if not self.finders:
            raise C2FError(
                f"'{self.name}' has learned nothing yet. Give a label `parents: []` and call "
                "spacy_c2f.refine, or call spacy_c2f.mine, or train it with configs/miner.cfg."
            )
        if (encoder := self.encoder) is None:
            raise C2FError(
                f"'{self.name}' shares the encoder of '{self.cfg['upstream']}', which is not in "
                "the pipeline. Put that component back, or give its new name as `upstream` in "
                f"the config of '{self.name}', or run refine again."
            )
        if not self.is_trained and self.readers(encoder) != self.finders:
            raise C2FError(
                f"'{self.name}' was fitted with another encoder than the pipeline has now. Run "
                "refine again, with the examples of all its labels, or mine again."
            )
        return encoder

    def predict(self, docs: Iterable[Doc]) -> list[Mined]:
        docs, encoder = list(docs), self._checked_encoder()
        self._listen()
        rows = token_cache.take_rows(encoder, self.finders, docs)
        return [self._decode(doc, own) for doc, own in zip(docs, rows, strict=True)]

    def _decode(self, doc: Doc, probabilities: Sequence[np.ndarray]) -> Mined:
        claimed = np.array([is_claimed(token) for token in doc], dtype=bool)
        entities: list[Stretch] = []
        for finder, own in zip(self.finders, probabilities, strict=True):
            found = [e for e in finder.entities(own, claimed) if e.score >= self.cfg["threshold"]]
            entities, claimed = entities + found, with_spans(claimed, found)
        if (mining := self.mining_finder) is None:
            return Mined(entities, [])
        spans = mining.mined_spans(probabilities[self.finders.index(mining)], claimed)
        return Mined(entities, [span for span in spans if span.label not in mining.gives])

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Mined]) -> None:
        new = self.new_labels
        for doc, (entities, spans) in zip(docs, found, strict=True):
            for span, entity in zip(add_entities(doc, entities), entities, strict=True):
                if entity.label in new:
                    span._.c2f_coarse, span._.c2f_fine = None, entity.label
                    span._.c2f_score = entity.score
            if self.mining_finder or SPANS_KEY not in doc.spans:
                doc.spans[SPANS_KEY] = [Span(doc, s.start, s.end, s.label) for s in spans]

    def adopt(self, finders: Sequence[Finder]) -> None:
        self.finders, self._training = list(finders), None
        for label in (*self.labels, *(name for finder in finders for name in finder.mined)):
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]
        self._listen()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        base: str | None = None,
        method: str = Mining.method,
        classes: int | None = Mining.classes,
        pair_threshold: float | None = None,
        mapping_epochs: float = 3.0,
        base_epochs: float = 10.0,
        base_rate: float = 2e-5,
        batch_tokens: int = 2000,
        min_steps: int = 40,
        seed: int = 0,
    ) -> None:
        """Mine the examples and the `base` corpus together, and pre-train on that corpus."""
        nlp = nlp or self.nlp
        if not self.model.source:
            raise C2FError(
                f"The encoder of '{self.name}' has no name. Set it under "
                f"[components.{self.name}.model] in the config."
            )
        if pair_threshold is None:
            # The few tokens that it would leave plain lie near entities, and O would follow them.
            pair_threshold = Mining.pair_threshold if classes is None else 0.0
        mapping, pretraining = (
            Course(epochs, base_rate, batch_tokens, min_steps)
            for epochs in (mapping_epochs, base_epochs)
        )
        recipe = Recipe(
            Mining(method, classes, pair_threshold, seed), mapping, pretraining, self.loss
        )
        note_strings(nlp)
        records = read_annotations(base, nlp).records if base else []
        corpus = [read_target(make_example(nlp, record), seed) for record in records]
        support = [read_target(example, seed) for example in get_examples()]
        encoder = self.model.pretrained(self.model.source)
        training = prepare_miner(encoder, corpus, support, recipe)
        self.model = encoder
        self.adopt([training.finder])
        self._training = training

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """One that `refine` or `mine` has fitted takes no steps."""
        examples, encoder, loss = list(examples), self._checked_encoder(), 0.0
        validate_examples(examples, "Miner.update")
        if self.is_trained:
            self._training = self._training or MinerTraining(
                self.finders[0], encoder, self.loss, {}
            )
            loss = self._training.backward([read_target(e, 0) for e in examples], drop)
        if sgd:
            self.finish_update(sgd)
        return add_loss(losses, self.name, loss)

    def finish_update(self, sgd: Optimizer) -> None:
        if self._training:
            self._training.trainer.optimizer.step(sgd.learn_rate, sgd.L2, sgd.grad_clip)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return score_examples(examples, {}, "c2f_miner", only=self.new_labels or self.labels)

    def dump(self) -> dict[str, bytes]:
        return {**self.model.dump(), **dump_finders(self.finders)}

    def restore(self, files: dict[str, bytes]) -> None:
        self.model.restore(files)
        self.adopt(restore_finders(files))


def new_labels(nlp: Language) -> set[str]:
    """The pipeline's labels that a miner gives outside every coarse one."""
    return {label for _, p in nlp.components if isinstance(p, Miner) for label in p.new_labels}
